// A toy compiler's front end as one visitor, which serves a model at any opset. See docs/back-ends.md.
#include <cstdio>
#include <string>

#include "opkit/analysis/analyze.hpp"
#include "opkit/analysis/visit.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/slice.hpp"

using namespace opkit;

/// An op that only this compiler has.
struct Dither final {
  static constexpr std::string_view name = "Dither";
  static constexpr Domain domain{"toy", 1};
  std::int64_t bits = 8;

  void describe(Schema& s) {
    const TypeVar t = s.type(DType::f32);
    s.input("x", t);
    s.output("y", t);
    s.attribute("bits", bits);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, ctx.input(0).dims); }
};

/// Returns the model in the compiler's own language.
Result<std::string> import_model(const Graph& graph) {
  using Ops = registry<Dither, ops::Pad, ops::Slice, ops::Relu, ops::Tanh, ops::ReduceSum>;
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(graph));

  std::string code;
  const auto emit = [&](const Node& node, std::string_view instruction, const auto&... immediates) {
    code +=
        format("  {}: {} = {} {}", node.outputs[0]->name, node.output(0), instruction, node.inputs[0]->name);
    ((code += format(", {}", immediates)), ...);
    code += '\n';
  };
  const auto emit_lists = [&](const Node& node, std::string_view instruction, auto... operands) -> Status {
    if (!(node.ints(operands) && ...)) return unsupported("the toy compiler needs constant operands");
    emit(node, instruction, *node.ints(operands)...);
    return {};
  };

  // The first handler that takes an op gets it: custom ops, common ones, families, and then the rest.
  OPKIT_TRY(visit(
      model, [&](const Dither& op, auto node) { emit(node, "dither", op.bits); },
      [&](const ops::Pad& op, auto node) {
        if (op.mode != Border::edge || node.has_input(op.axes))
          return unsupported("the toy compiler can only extend edges");
        return emit_lists(node, "extend", op.pads);
      },
      [&](const ops::Slice& op, auto node) {
        if (node.has_input(op.steps)) return unsupported("the toy compiler cannot take steps");
        return emit_lists(node, "slice", op.starts, op.ends, op.axes);
      },
      [&](const ops::Reduction auto& op, auto node) { return emit_lists(node, op.name, op.axes); },
      [&](const ops::Unary auto& op, auto node) { emit(node, op.name); },
      otherwise([](auto node) { return unsupported("the toy compiler has no {}", node.op_name()); })));
  return code;
}

/// As an exporter would write it: lists are attributes at opset 9, and inputs at opset 21.
Graph export_model(int opset) {
  Graph graph;
  graph.set_opset(opset);
  graph.add_input("x", {DType::f32, {"batch", 8}});
  const auto add = [&](const char* op, const char* from, const char* to,
                       const std::vector<std::pair<std::string, Ints>>& lists) -> auto& {
    Graph::Node& node = graph.add_node(op, {from}, {to});
    for (const auto& [name, list] : lists) {
      if (opset == 9) {
        node.attributes.push_back({name, list});
      } else {
        graph.add_initializer(node.inputs.emplace_back(to + name), Tensor::vector<std::int64_t>(list));
      }
    }
    return node;
  };
  add("Pad", "x", "padded", {{"pads", {0, 1, 0, 2}}}).attributes.push_back({"mode", "edge"});
  add("Dither", "padded", "noisy", {}).domain = "toy";
  add("Slice", "noisy", "part", {{"starts", {2}}, {"ends", {-1}}, {"axes", {1}}});
  add("Tanh", "part", "squashed", {});
  add("ReduceSum", "squashed", "y", {{"axes", {1}}});
  graph.add_output("y");
  return graph;
}

int main() {
  Graph too_rich = export_model(21);
  too_rich.add_node("Einsum", {"y"}, {"z"}).name = "mix";
  for (const Graph& graph : {export_model(9), export_model(21), too_rich}) {
    const Result<std::string> code = import_model(graph);
    const std::string text = code ? *code : format("  {}\n", code.status().message());
    std::printf("opset %d\n%s", graph.opsets[0].version, text.c_str());
  }
}
