// A GPU delegate on opkit: lowers its own graph to its own tasks, says why each variant was chosen, runs the
// tasks, and compares the results with those of opkit's CPU back end. See docs/back-ends.md.
#include <cmath>
#include <cstdio>
#include <random>
#include <string>

#include "compiled/compiled.hpp"
#include "opkit/analysis/analyze.hpp"
#include "variants.hpp"

namespace gpu {

using opkit::Result;
using Model = opkit::GraphModel<Graph>;
using Lowered = std::vector<opkit::Lowered<Tasks>>;

/// An application's own variant, which is tried before the built-in ones.
struct CustomConcat : Standard {
  using Ops = opkit::registry<ops::Concat>;
  static constexpr std::string_view name = "custom";

  static Status accepts(const ops::Concat& concat, const NodeView&, const Options&) {
    return concat.axis == 3 ? Status() : unsupported("joins only channels");
  }
};

Result<Lowered> compile(const Model& model, const Options& options) {
  if (options.storage == Precision::f32 && options.accumulator == Precision::f16)
    return opkit::invalid("f32 storage needs an f32 accumulator");
  return opkit::lower<Tasks, opkit::backend<CustomConcat, BuiltIn>>(model, options);
}

void print(const std::string& line) { std::puts(line.c_str()); }

class Random {
 public:
  std::vector<float> numbers(Index count, float limit = 1) {
    std::vector<float> all(opkit::to_size(count));
    for (float& number : all) number = limit * (static_cast<float>(engine_() % 2001) / 1000 - 1);
    return all;
  }

  /// Scaled so that activations keep their size.
  Weights weights(Index o, Index h, Index w, Index i) {
    return {o, h, w, i, numbers(o * h * w * i, std::sqrt(3 / static_cast<float>(h * w * i)))};
  }

 private:
  std::minstd_rand engine_;
};

Graph make_graph() {
  Random r;
  const Padding same{{1, 1}, {1, 1}};
  using Conv = ConvolutionAttributes;
  return {
      .input_shapes = {{2, 8, 16, 3}, {2, 3, 3, 4}},
      .nodes =
          {{0, "convolution_2d", {0}, {2}, Conv{{}, {}, same, r.weights(4, 3, 3, 3), r.numbers(4)}},
           {1, "hard_swish", {2}, {3}},
           {2, "depthwise_convolution", {3}, {4}, Conv{{}, {}, same, r.weights(1, 3, 3, 4)}},
           {3, "convolution_2d", {4}, {5}, Conv{.weights = r.weights(4, 1, 1, 4)}},
           {4, "add", {3, 5}, {6}, AddAttributes{r.numbers(4)}},
           {5, "depthwise_convolution", {6}, {7}, Conv{{2, 3}, {1, 2}, {}, r.weights(1, 3, 3, 4)}},
           {6, "depthwise_convolution", {7}, {8}, Conv{.weights = r.weights(2, 1, 2, 4), .bias = r.numbers(8)}},
           {7, "convolution_2d", {8}, {9}, Conv{.weights = r.weights(4, 1, 1, 8)}},
           {8, "max_unpooling", {9, 1}, {10}, UnpoolingAttributes{{2, 2}, {2, 2}}},
           {9,
            "convolution_transposed",
            {9},
            {11},
            TransposedAttributes{{2, 2}, {1, 1}, same, r.weights(3, 3, 3, 4), r.numbers(3)}},
           {10, "concat", {10, 11}, {12}, ConcatAttributes{3}},
           {11, "convolution_2d", {12}, {13}, Conv{{}, {}, {{1, 0}, {3, 0}}, r.weights(2, 2, 2, 7)}},
           {12, "convolution_2d", {13}, {14}, Conv{.weights = r.weights(2, 1, 1, 2)}},
           {13, "fully_connected", {14}, {15}, FullyConnectedAttributes{r.weights(5, 9, 5, 2), r.numbers(5)}}},
      .outputs = {12, 15},
  };
}

/// A picture, and for the unpooling a corner of each window.
std::vector<Image> make_inputs(const Graph& graph) {
  Image picture{graph.input_shapes[0]};
  picture.cells = Random().numbers(std::ssize(picture.cells));
  Image offsets{graph.input_shapes[1]};
  const auto [batch, height, width, channels] = offsets.shape;
  const Image unpooled{{batch, 2 * height, 2 * width, channels}};
  for (Index k = 0; k < std::ssize(offsets.cells); ++k) {
    const Index pixel = k / channels;
    const BHWC corner{pixel / width / height, pixel / width % height * 2 + k % 2, pixel % width * 2 + k / 2 % 2,
                      k % channels};
    offsets.cells[opkit::to_size(k)] = static_cast<float>(unpooled.offset(corner));
  }
  return {picture, offsets};
}

Result<std::vector<opkit::Data>> run_on_cpu(const Model& model, const std::vector<Image>& images) {
  std::vector<opkit::Data> inputs;
  for (const auto& [shape, cells] : images)
    inputs.emplace_back(opkit::Tensor(opkit::TensorView(cells.data(), {shape.b, shape.h, shape.w, shape.c})));
  OPKIT_TRY_ASSIGN(const opkit::Program program, compiled::compile(model));
  return program.runner().run(inputs);
}

Status compare_with_cpu(const Graph& graph, const Model& model, const Lowered& lowered, float tolerance) {
  const std::vector<Image> inputs = make_inputs(graph);
  std::map<int, Image> memory{{0, inputs[0]}, {1, inputs[1]}};
  for (const auto& step : lowered) {
    for (const Task& task : step.task) run(task, memory);
  }

  OPKIT_TRY_ASSIGN(const auto expected, run_on_cpu(model, inputs));
  for (std::size_t output = 0; output < expected.size(); ++output) {
    const std::vector<float>& cells = memory.at(graph.outputs[output]).cells;
    const opkit::Tensor& wanted = expected[output].tensor();
    for (Index k = 0; k < wanted.size(); ++k) {
      const float cell = cells.at(opkit::to_size(k));
      if (!(std::abs(cell - wanted.at<float>(k)) <= tolerance))
        return opkit::invalid("cell {} of output {} is {}, expected {}", k, output, cell, wanted.at<float>(k));
    }
    print(opkit::format("  {} is within {} of the CPU's", wanted, tolerance));
  }
  return {};
}

void explain(const Lowered& lowered) {
  for (const auto& [node, variant, passed_over, tasks] : lowered) {
    if (tasks.empty()) continue;
    print(opkit::format("  {}: {}", *node->source, variant));
    if (!passed_over.empty()) print(opkit::format("      passed over {}", passed_over));
  }
}

Status run_example() {
  // The adapter hands over op structs, so there are no names to look up.
  using Ops = opkit::registry<>;
  const Graph graph = make_graph();
  OPKIT_TRY_ASSIGN(const auto model, opkit::analyze<Ops>(graph));

  for (const Options options : {Options{12}, Options{10}, Options{12, Precision::f16, Precision::f16}}) {
    const bool is_half = options.storage == Precision::f16;
    print(opkit::format("A{}, {}", options.generation, is_half ? "f16" : "f32"));
    OPKIT_TRY_ASSIGN(const Lowered lowered, compile(model, options));
    if (!is_half) explain(lowered);
    OPKIT_TRY(compare_with_cpu(graph, model, lowered, is_half ? 1e-2F : 1e-5F));
  }

  print("Unimplemented");
  for (const Node& node : {Node{0, "concat", {0, 0}, {1}, ConcatAttributes{0}}, Node{0, "lstm", {0}, {1}}}) {
    OPKIT_TRY_ASSIGN(const auto refused, opkit::analyze<Ops>(Graph{{BHWC{}}, {node}, {1}}));
    print(opkit::format("  {}", compile(refused, {}).status().message()));
  }
  return {};
}

}  // namespace gpu

int main() {
  const opkit::Status outcome = gpu::run_example();
  if (!outcome) gpu::print(std::string(outcome.message()));
  return outcome ? 0 : 1;
}
