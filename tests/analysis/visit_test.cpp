#include "opkit/analysis/visit.hpp"

#include <doctest/doctest.h>

#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/all.hpp"
#include "support/notation.hpp"

namespace opkit::test::visiting {

using Ops = registry<ops::Conv, ops::Relu, ops::Tanh, ops::Unsqueeze, ops::If>;

Model<Ops, Graph> model_of(std::string_view text) {
  auto model = analyze<Ops>(parse_graph(text));
  REQUIRE(model.status().message() == "");
  return *std::move(model);
}

TEST_CASE("each node goes to the first handler that takes its op") {
  std::string log;
  const Status outcome = visit(
      model_of("Mystery(Tanh(Relu(Conv<strides=[2]>(f32[1, 2, 9], f32[4, 2, 3]))))"),
      [&](const ops::Conv& conv, auto node) {
        log += format("conv {} {} {};", conv.strides, conv.group, node.output(0));
      },
      [&](const ops::Relu&, auto) { log += "relu;"; },
      [&](const ops::Unary auto& op, auto) { log += format("unary {};", op.name); },
      otherwise([&](auto node) { log += format("other {}", node.handle()->op); }));
  CHECK(outcome.ok());
  CHECK(log == "conv [2] 1 f32[1, 4, 4];relu;unary Tanh;other Mystery");
}

TEST_CASE("an op has one form at every opset") {
  for (const char* text : {"Unsqueeze@9<axes=[1]>(f32[2])", "Unsqueeze@21(f32[2], i64[1]{1})"}) {
    std::optional<Ints> axes;
    const Status outcome = visit(
        model_of(text), [&](const ops::Unsqueeze& op, auto node) { axes = node.ints(op.axes); },
        [](const auto&, auto) {});
    CHECK(outcome.ok());
    CHECK(axes == Ints{1});
  }
}

TEST_CASE("an error ends the visit and names the node") {
  int visited = 0;
  const auto refuse = [&](const auto&, auto) {
    ++visited;
    return unsupported("not here");
  };
  CHECK(visit(model_of("Tanh(Relu@14(f32[2]))"), refuse).message() == "node 0 (Relu, opset 14): not here");
  CHECK(visited == 1);
  CHECK(visit(model_of("Mystery(f32[2])"), refuse).message() ==
        "node 0 (Mystery): the registry has no op Mystery");
}

TEST_CASE("a handler can visit a subgraph") {
  const auto model = model_of(
      "(c: bool[], x: f32[2]) { return If<then_branch={return Relu(x)}, else_branch={return Tanh(x)}>(c) }");
  std::string inside;
  const auto visit_else = [&](const ops::If& op, auto node) {
    return visit(model, *node.bodies[op.else_branch.index],
                 [&](const auto& inner, auto) { inside += inner.name; });
  };
  CHECK(visit(model, visit_else, otherwise([](auto) {})).ok());
  CHECK(inside == "Tanh");
}

}  // namespace opkit::test::visiting
