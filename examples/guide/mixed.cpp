// An accelerator takes the parts that its profile accepts, opkit's CPU kernels take the rest, and one `run`
// gives the result. See docs/back-ends.md.
#include <algorithm>
#include <cstdio>
#include <map>
#include <vector>

#include "opkit/analysis/analyze.hpp"
#include "opkit/cpu/elementwise_kernels.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/runtime/compile.hpp"
#include "opkit/runtime/offload.hpp"
#include "opkit/support/rules.hpp"

using namespace opkit;

void print(const std::string& line) { std::puts(line.c_str()); }

/// The accelerator's program for one part. It uploads the inputs, computes, and downloads the outputs.
struct NpuProgram {
  const Block* part;

  Status run(RunContext& ctx) const {
    std::map<const Value*, std::vector<float>> memory;
    for (std::int64_t k = 0; k < ctx.input_count(); ++k)
      memory[part->inputs[k]].assign(ctx.in<float>(k), ctx.in<float>(k) + ctx.input(k).size());
    for (const Node* node : part->nodes) {
      std::vector<float>& cells = memory[node->outputs[0]] = memory[node->inputs[0]];
      for (std::size_t k = 0; k < cells.size(); ++k)
        cells[k] = node->as<ops::Relu>() ? std::max(cells[k], 0.0F) : cells[k] + memory[node->inputs[1]][k];
    }
    for (std::int64_t k = 0; k < ctx.output_count(); ++k) {
      const std::vector<float>& cells = memory[part->outputs[k]];
      std::copy(cells.begin(), cells.end(), ctx.out<float>(k));
    }
    return {};
  }
};

Result<NpuProgram> compile_for_npu(const Block& part, int /*backend*/) {
  std::vector<std::string_view> names;
  for (const Node* node : part.nodes) names.push_back(node->op_name());
  print(format("the NPU takes {}", names));
  return NpuProgram{&part};
}

Result<Program> compile_mixed(const Graph& graph) {
  using namespace rules;
  const Profile npu =
      profile(accept<ops::Relu>(dtype_in(DType::f32), !constant(0)),
              accept<ops::Add>(dtype_in(DType::f32), shape(0) == shape(1), !constant(0), !constant(1)));

  using Ops = registry<ops::Relu, ops::Add, ops::Neg>;
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(graph));
  OPKIT_TRY_ASSIGN(const auto report, check(model, npu));
  OPKIT_TRY_ASSIGN(const auto mixed, offload(model, partition(model, report), compile_for_npu));
  return compile<backend<OffloadKernel, cpu::elementwise_kernels>>(mixed);
}

Status run_example() {
  Graph graph;
  graph.add_input("x", {DType::f32, {"n"}});
  graph.add_initializer("ten", Tensor::scalar(10.0F));
  graph.add_node("Relu", {"x"}, {"a"});
  graph.add_node("Add", {"a", "x"}, {"b"});
  graph.add_node("Neg", {"b"}, {"c"});
  graph.add_node("Add", {"c", "ten"}, {"d"});
  graph.add_node("Relu", {"d"}, {"e"});
  graph.add_node("Add", {"e", "a"}, {"y"});
  graph.add_output("y");

  OPKIT_TRY_ASSIGN(const Program program, compile_mixed(graph));
  Runner runner = program.runner();
  for (const Tensor& x : {Tensor::vector<float>({-2, 1, 7}), Tensor::vector<float>({3})}) {
    OPKIT_TRY_ASSIGN(const auto outputs, runner.run({x}));
    const Tensor& y = outputs[0].tensor();
    print(format("y = {}", Span<float>::of(y.as<float>(), y.size())));
  }
  for (const StepInfo& step : runner.steps()) print(format("{} by {}", step.node->op_name(), step.kernel));
  return {};
}

int main() {
  const Status outcome = run_example();
  if (!outcome) print(std::string(outcome.message()));
  return outcome ? 0 : 1;
}
