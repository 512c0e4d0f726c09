// Adapts a graph type from outside, infers its shapes and visits its nodes. See docs/your-graph.md.
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "opkit/analysis/analyze.hpp"
#include "opkit/analysis/visit.hpp"
#include "opkit/ops/all.hpp"

struct MyTensor {
  std::vector<opkit::DeclaredDim> shape;
  std::vector<float> weights{};
};

struct MyLayer {
  std::string type;
  std::vector<int> inputs, outputs;
  std::map<std::string, std::vector<int>> options{};
};

struct MyGraph {
  std::vector<MyTensor> tensors;
  std::vector<MyLayer> layers;
  std::vector<int> inputs, outputs;
};

template <>
struct opkit::graph_traits<MyGraph> {
  using Node = const MyLayer*;
  using Value = int;

  static std::vector<Node> nodes(const MyGraph& graph) {
    std::vector<Node> all(graph.layers.size());
    std::iota(all.begin(), all.end(), graph.layers.data());
    return all;
  }

  static const auto& inputs(const MyGraph& graph) { return graph.inputs; }
  static const auto& outputs(const MyGraph& graph) { return graph.outputs; }
  static const auto& node_inputs(const MyGraph&, Node layer) { return layer->inputs; }
  static const auto& node_outputs(const MyGraph&, Node layer) { return layer->outputs; }
  static std::string_view op_name(const MyGraph&, Node layer) { return layer->type; }

  static void attributes(const MyGraph&, Node layer, auto& out) {
    for (const auto& [name, numbers] : layer->options) out.add(name, numbers);
  }

  static DeclaredType type(const MyGraph& graph, Value id) {
    return {DType::f32, graph.tensors[to_size(id)].shape};
  }

  static std::optional<TensorView> constant(const MyGraph& graph, Value id) {
    const MyTensor& tensor = graph.tensors[to_size(id)];
    if (tensor.weights.empty()) return std::nullopt;
    Ints shape;
    for (const DeclaredDim& dim : tensor.shape) shape.push_back(dim.size);
    return TensorView(tensor.weights.data(), shape);
  }
};

using namespace opkit;

void print(const std::string& line) { std::puts(line.c_str()); }

Status lower(const MyGraph& graph) {
  using Ops = registry<ops::Conv, ops::Relu, ops::Tanh, ops::Flatten>;
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(graph));
  print(format("result: {}", model.type(graph.outputs[0])));

  return visit(
      model,
      [](const ops::Conv& conv, auto node) { print(format("conv by {}: {}", conv.strides, node.output(0))); },
      [](const ops::Unary auto& op, auto node) { print(format("{} of {}", op.name, *node.input_handle(0))); },
      otherwise([](auto node) { print("left to the CPU: " + node.handle()->type); }));
}

int main() {
  const MyGraph graph{
      .tensors = {{{"batch", 3, "height", 32}}, {{8, 3, 3, 3}, std::vector<float>(216)}, {}, {}, {}},
      .layers = {{"Conv", {0, 1}, {2}, {{"strides", {2, 2}}, {"pads", {1, 1, 1, 1}}}},
                 {"Relu", {2}, {3}},
                 {"Flatten", {3}, {4}}},
      .inputs = {0},
      .outputs = {4},
  };
  const Status outcome = lower(graph);
  if (!outcome) print(std::string(outcome.message()));
  return outcome ? 0 : 1;
}
