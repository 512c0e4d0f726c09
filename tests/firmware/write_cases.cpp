// Writes programs that run embedded models and check their outputs. cmake/check_firmware.cmake builds them.
//
//   firmware_cases FOLDER        FOLDER/main.cpp checks every model of models.hpp against the reference kernels
//   firmware_cases FOLDER CASE   it checks the model of a case in ONNX's test-data layout against its outputs
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <vector>

#include "compiled/compiled.hpp"
#include "firmware/models.hpp"
#include "opkit/io/data_file.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/runtime/embed.hpp"
#include "support/notation.hpp"

namespace opkit::test::firmware {
namespace {

/// Parts of the largest output: for rounding in f32, and for steps of 8 bits that add up through a network.
constexpr double float_tolerance = 1e-5;
constexpr double network_tolerance = 0.02;

struct Sample {
  std::vector<Data> inputs;
  std::vector<Data> outputs;
};

class ProgramWriter {
 public:
  explicit ProgramWriter(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The samples are runs of one stream.
  Status add(const AnyModel& model, const CompileOptions& options, Span<Sample> samples, double tolerance) {
    OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model, options, compiled::firmware_kernels()));
    const std::string name = format("case{}", count_++);
    OPKIT_TRY_ASSIGN(const Firmware embedded, embed(program, {name}));
    OPKIT_TRY(write_file(folder_ / (name + ".hpp"), {embedded.header}));

    includes_ += format("#include \"{}.hpp\"\n", name);
    body_ += format("{\nusing namespace {};\nstatic Arena arena;\n", embedded.name_space);
    if (!options.state.empty()) body_ += "static State state;\n";
    for (const Sample& sample : samples)
      add_run(name, options.state.empty() ? "arena" : "arena, state", sample, tolerance);
    body_ += "}\n";
    return {};
  }

  Status finish() const {
    return write_file(folder_ / "main.cpp",
                      {"#include \"firmware/agrees.hpp\"\n", includes_, "int main() {\nbool is_right = true;\n",
                       body_, "return is_right ? 0 : 1;\n}\n"});
  }

 private:
  /// Not const, so that it counts as data and not as code.
  std::string add_array(const Tensor& tensor, bool is_filled) {
    std::string name = format("array{}", arrays_++);
    body_ += format("static std::array<{}, {}> {}{};\n", cpp_type_of(tensor.dtype), tensor.size(), name,
                    is_filled ? detail::spell_elements(tensor) : "{}");
    return name;
  }

  static float allowed_error(const Tensor& expected, double tolerance) {
    if (!is_float(expected.dtype)) return size_of(expected.dtype) == 1 ? 1 : 0;
    double largest = 0;
    for (std::int64_t k = 0; k < expected.size(); ++k)
      largest = std::max(largest, std::abs(read_real(expected, k)));
    return static_cast<float>(largest * tolerance);
  }

  void add_run(std::string_view name, std::string arguments, const Sample& sample, double tolerance) {
    std::string checks;
    for (const Data& input : sample.inputs) arguments += ", " + add_array(input.tensor(), true);
    for (std::size_t k = 0; k < sample.outputs.size(); ++k) {
      const Tensor& expected = sample.outputs[k].tensor();
      const std::string got = add_array(expected, false);
      arguments += ", " + got;
      checks += format("is_right &= agrees(\"{} has a wrong output {}\", {}, {}, {});\n", name, k, got,
                       add_array(expected, true), spell(allowed_error(expected, tolerance)));
    }
    body_ += format("run({});\n{}", arguments, checks);
  }

  std::filesystem::path folder_;
  std::string includes_;
  std::string body_;
  int count_ = 0;
  int arrays_ = 0;
};

/// Bytes take their whole range.
Tensor noise(const Type& type, unsigned seed) {
  Tensor tensor = random_tensor(type.dtype, to_ints(type.dims).value_or(Ints()), seed);
  std::mt19937 random(seed);
  if (size_of(type.dtype) == 1)
    std::generate_n(tensor.writable<std::uint8_t>(), tensor.size(),
                    [&] { return static_cast<std::uint8_t>(random()); });
  return tensor;
}

Status add_written(ProgramWriter& writer, std::string_view text, const CompileOptions& options = {},
                   int runs = 1) {
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(std::make_shared<Graph>(parse_graph(text))));
  OPKIT_TRY_ASSIGN(const Program reference, compiled::compile(model, options, compiled::reference_kernels()));
  Runner runner = reference.runner();
  std::vector<Sample> samples(to_size(runs));
  unsigned seed = 0;
  for (Sample& sample : samples) {
    for (const Value* input : reference.inputs()) sample.inputs.emplace_back(noise(input->type, ++seed));
    OPKIT_TRY_ASSIGN(sample.outputs, runner.run(sample.inputs));
  }
  return writer.add(model, options, samples, float_tolerance);
}

Status add_all_written(ProgramWriter& writer) {
  for (const char* text : float_models) OPKIT_TRY(add_written(writer, text));
  for (const char* text : byte_models) OPKIT_TRY(add_written(writer, text));
  const Tensor start = Tensor::vector<float>({1, -2, 3});
  return add_written(writer, streaming_model,
                     {.state = {{"sum", "total"}, {"next_p", "p", start}, {"next_q", "q"}, {"kept", "last"}}},
                     3);
}

Status add_case(ProgramWriter& writer, const std::filesystem::path& folder) {
  const auto read = [&](std::string_view role) {
    std::vector<Data> all;
    while (const auto data = read_data(folder / "test_data_set_0" / format("{}_{}.pb", role, all.size())))
      all.push_back(*data);
    return all;
  };
  const Sample sample{read("input"), read("output")};
  OPKIT_TRY_ASSIGN(Graph read_graph, read_onnx(folder / "model.onnx"));
  const auto graph = std::make_shared<Graph>(std::move(read_graph));
  OPKIT_TRY_ASSIGN(const auto open, compiled::analyze(graph));
  if (std::ssize(sample.inputs) != open.inputs().size()) return invalid("the case lacks inputs");

  AnalysisOptions sizes;
  for (const Value* input : open.inputs())
    sizes.shapes.push_back({std::string(input->name), sample.inputs[sizes.shapes.size()].tensor().shape});
  OPKIT_TRY_ASSIGN(const auto model, compiled::analyze(graph, sizes));
  return writer.add(model, {}, {sample}, network_tolerance);
}

Status write_cases(Span<char*> arguments) {
  if (arguments.empty()) return invalid("usage: firmware_cases FOLDER [CASE]");
  ProgramWriter writer(arguments[0]);
  OPKIT_TRY(arguments.size() > 1 ? add_case(writer, arguments[1]) : add_all_written(writer));
  return writer.finish();
}

}  // namespace
}  // namespace opkit::test::firmware

int main(int argc, char** argv) {
  const opkit::Status outcome = opkit::test::firmware::write_cases(opkit::Span<char*>::of(argv + 1, argc - 1));
  if (!outcome) std::fputs(opkit::format("{}\n", outcome.message()).c_str(), stderr);
  return outcome ? 0 : 1;
}
