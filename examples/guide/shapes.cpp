// Infers the shapes, conditions and costs of a model, and then of one node. See docs/shapes.md.
#include <cstdio>
#include <vector>

#include "opkit/analysis/analyze.hpp"
#include "opkit/analysis/cost.hpp"
#include "opkit/analysis/infer_node.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/reshape.hpp"

using namespace opkit;

void print(std::string_view pattern, const auto&... arguments) {
  std::puts(format(pattern, arguments...).c_str());
}

/// Cuts a signal into frames of 4, and projects each.
Graph framing_graph() {
  Graph graph;
  graph.add_input("x", {DType::f32, {"batch", "samples"}});
  graph.add_initializer("framed", Tensor::vector<std::int64_t>({0, -1, 4}));
  graph.add_initializer("weights", Tensor::of<float>({4, 8}, std::vector<float>(32)));
  graph.add_node("Reshape", {"x", "framed"}, {"frames"});
  graph.add_node("MatMul", {"frames", "weights"}, {"y"});
  graph.add_output("y");
  return graph;
}

Status show_model(const Graph& graph) {
  using Ops = registry<ops::Reshape, ops::MatMul>;  // or ops::all
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(graph, {.facts = {"batch <= 8"}}));
  print("{}", model.type("y"));  // f32[batch, samples // 4, 8]
  for (const ModelCondition& condition : model.conditions()) {
    if (condition.node != nullptr) print("{} needs {}", *condition.node, condition);
  }

  const ModelCost cost = cost_of(model);
  print("{} multiply-adds, {} bytes at the peak", cost.multiply_adds, cost.peak_bytes);
  return {};
}

Status show_node() {
  DimPool pool;
  const Type x(DType::f32, {pool.symbol("batch"), 6});
  const Tensor target = Tensor::vector<std::int64_t>({-1, 3});
  OPKIT_TRY_ASSIGN(const InferredNode node, infer_node(ops::Reshape{}, {x, target}));
  print("{}", node.outputs[0].type);  // f32[2 * batch, 3]
  return {};
}

int main() {
  Status outcome = show_model(framing_graph());
  if (outcome) outcome = show_node();
  if (!outcome) std::fputs(format("{}\n", outcome.message()).c_str(), stderr);
  return outcome ? 0 : 1;
}
