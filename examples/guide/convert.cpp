// Converts a graph to an older opset, with constant folding and an adapter of its own. See docs/conversion.md.
#include "opkit/rewrite/convert.hpp"

#include <cstdio>

#include "opkit/cpu/all.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/graph/graph_rewriter.hpp"
#include "opkit/ops/all.hpp"
#include "opkit/runtime/constant_folder.hpp"

using namespace opkit;

Status skip_negation(const ops::Abs& op, Builder& b, OpsetChange) {
  if (made_by<ops::Neg>(b.operand(0)) == nullptr) return {};
  return b.replace(b.add(op, b.operand(0)->producer->inputs));
}

Status bring_down(Graph& graph) {
  const Backend kernels = cpu::reference::table_for<registry<ops::Mul>>();
  ConstantFolder folder(kernels);
  OPKIT_TRY_ASSIGN(const Conversion conversion,
                   convert<ops::all>(graph, 10, {.adapters = {adapter<skip_negation>}, .evaluator = &folder}));
  for (const Blocker& blocker : conversion.blockers)
    std::puts(format("{}: {}", blocker.node, blocker.reason).c_str());
  return {};
}

int main() {
  Graph graph;
  graph.opsets = {{"", 13}};
  graph.add_input("x", {DType::f32, {"batch", 4}});
  graph.add_initializer("two", Tensor::scalar(2.0F));
  graph.add_node("Neg", {"x"}, {"negated"});
  graph.add_node("Abs", {"negated"}, {"size"});
  graph.add_node("Mul", {"two", "two"}, {"four"});
  graph.add_node("Clip", {"size", "two", "four"}, {"y"});
  graph.add_output("y");

  if (const Status outcome = bring_down(graph); !outcome) {
    std::puts(format("{}", outcome.message()).c_str());
    return 1;
  }
  for (const Graph::Node& node : graph.nodes)
    std::puts(format("{} of {}, with {} attributes", node.op, node.inputs, node.attributes.size()).c_str());
}
