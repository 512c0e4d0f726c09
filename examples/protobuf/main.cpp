// Infers, checks, runs and converts models as protobuf holds them, and compares each answer with the one for
// opkit's own `Graph`. See docs/your-graph.md.
//
//   protobuf_graph FOLDER      FOLDER holds cases in the layout of ONNX's test data
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "adapter.hpp"
#include "compiled/compiled.hpp"
#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_rewriter.hpp"
#include "opkit/io/data_file.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/rewrite/convert.hpp"
#include "opkit/support/builtin_profiles.hpp"
#include "opkit/support/check.hpp"

using namespace opkit;
namespace fs = std::filesystem;

/// What opkit says of a graph, a line for each fact.
using Answers = std::vector<std::string>;

Status add_verdicts(const AnyModel& model, Answers& answers) {
  OPKIT_TRY_ASSIGN(const Profile profile, builtin_profile("openvino"));
  OPKIT_TRY_ASSIGN(const AnyReport report, check(model, profile));
  for (const NodeVerdict& node : report.nodes())
    answers.push_back(format("{} is {}: {}", *node.node, node.verdict, node.reasons));
  return {};
}

Status add_results(const AnyModel& model, const fs::path& folder, Answers& answers) {
  std::vector<Data> inputs;
  for (const Value* input : model.inputs()) {
    const fs::path file = folder / "test_data_set_0" / format("input_{}.pb", inputs.size());
    OPKIT_TRY_ASSIGN(inputs.emplace_back(), read_data(file, input->type.container));
  }
  OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model));
  OPKIT_TRY_ASSIGN(const auto outputs, program.runner().run(inputs));
  for (const Data& output : outputs) {
    const Tensor& result = output.tensor();
    const std::string_view bytes(result.as<char>(), to_size(result.bytes()));
    answers.push_back(format("result {} with hash {}", result, hash_of(bytes)));
  }
  return {};
}

template <class G>
Status add_answers(const G& graph, const fs::path& folder, Answers& answers) {
  const std::shared_ptr<const G> borrowed(std::shared_ptr<const G>(), &graph);
  OPKIT_TRY_ASSIGN(const auto model, analyze(compiled::all_ops(), borrowed));
  for (const Node* node : model.nodes()) {
    for (const Value* output : node->outputs) {
      if (output != nullptr) answers.push_back(format("{}: {} is {}", *node, output->name, output->type));
    }
  }
  OPKIT_TRY(add_verdicts(model, answers));
  return add_results(model, folder, answers);
}

/// As it is written, and after conversion down and up again.
template <class G>
Result<Answers> answers_for(G& graph, const fs::path& folder) {
  Answers answers;
  OPKIT_TRY(add_answers(graph, folder, answers));
  for (const int opset : {11, 21}) {
    OPKIT_TRY_ASSIGN(const Conversion conversion, convert(compiled::all_ops(), graph, opset));
    for (const Blocker& blocker : conversion.blockers) answers.push_back(blocker.node + ": " + blocker.reason);
    if (conversion.is_done()) OPKIT_TRY(add_answers(graph, folder, answers));
  }
  return answers;
}

Status compare(const fs::path& folder) {
  onnx::ModelProto model;
  std::ifstream file(folder / "model.onnx", std::ios::binary);
  if (!model.ParseFromIstream(&file)) return invalid("protobuf cannot read the model");
  OPKIT_TRY_ASSIGN(ProtoGraph graph, ProtoGraph::of(*model.mutable_graph(), model));
  OPKIT_TRY_ASSIGN(const Answers found, answers_for(graph, folder));

  OPKIT_TRY_ASSIGN(Graph built_in, read_onnx(folder / "model.onnx"));
  OPKIT_TRY_ASSIGN(const Answers expected, answers_for(built_in, folder));
  if (found.size() != expected.size()) return invalid("{} answers, expected {}", found.size(), expected.size());
  const auto [a, b] = std::mismatch(found.begin(), found.end(), expected.begin());
  if (a != found.end()) return invalid("{}, expected {}", *a, *b);
  std::puts(format("{}: {} answers agree, and it ends at opset {}", folder.filename().string(), found.size(),
                   graph_traits<ProtoGraph>::opset(graph, ""))
                .c_str());
  return {};
}

int main(int count, char** arguments) {
  if (count != 2) {
    std::fputs("usage: protobuf_graph FOLDER\n", stderr);
    return 2;
  }
  int failures = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(arguments[1])) {
    const Status outcome = entry.is_directory() ? compare(entry.path()) : Status();
    if (outcome) continue;
    std::fputs(format("{}: {}\n", entry.path().string(), outcome.message()).c_str(), stderr);
    ++failures;
  }
  return failures == 0 ? 0 : 1;
}
