#include <doctest/doctest.h>

#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/all.hpp"
#include "support/notation.hpp"

namespace opkit::test::registries {

struct Passthrough {
  void describe(Schema& s) {
    const TypeVar t = s.type(dtypes::numbers);
    s.input("x", t);
    s.output("y", t);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, ctx.input(0).dims); }
};

struct MyRelu final : Passthrough {
  static constexpr std::string_view name = "Relu";
};

struct IntegerRelu final : Passthrough {
  static constexpr std::string_view name = "Relu";
  static bool claims(const SourceNode&, const NodeView& node) { return is_integral(node.input(0).dtype); }
};

struct VendorRelu final : Passthrough {
  static constexpr std::string_view name = "Relu";
  static constexpr Domain domain{"vendor", 2};
};

template <class Ops>
OpId resolved(std::string_view text) {
  const auto model = analyze<Ops>(parse_graph(text));
  REQUIRE(model.ok());
  return model->nodes()[0]->op ? model->nodes()[0]->op.def->id : nullptr;
}

TEST_CASE("the first layer that claims a node gets it") {
  CHECK(resolved<registry<MyRelu, registry<ops::Relu>>>("Relu(f32[2])") == op_id<MyRelu>);
  CHECK(resolved<registry<registry<ops::Relu>, MyRelu>>("Relu(f32[2])") == op_id<ops::Relu>);

  using Narrowed = registry<VendorRelu, IntegerRelu, ops::Relu>;
  CHECK(resolved<Narrowed>("Relu(i8[2])") == op_id<IntegerRelu>);
  CHECK(resolved<Narrowed>("Relu(f32[2])") == op_id<ops::Relu>);
  CHECK(resolved<Narrowed>("ai.onnx.Relu(f32[2])") == op_id<ops::Relu>);
  CHECK(resolved<Narrowed>("vendor.Relu(f32[2])") == op_id<VendorRelu>);
  CHECK(resolved<Narrowed>("other.Relu(f32[2])") == nullptr);
  CHECK(resolved<Narrowed>("Tanh(f32[2])") == nullptr);
}

TEST_CASE("names are looked up in a table that exists at compile time") {
  using Ops = registry<ops::Add, registry<ops::Relu, ops::Concat>>;
  constexpr auto any = [](const OpDef&) { return true; };
  static_assert(Ops::table().find("Concat", any) == 2);
  static_assert(Ops::table().find("Conv", any) == -1);
  static_assert(Ops::contains<ops::Relu> && !Ops::contains<ops::Conv>);
  CHECK(registry<>::table().find("Add", any) == -1);
}

}  // namespace opkit::test::registries
