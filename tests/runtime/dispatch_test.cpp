#include "opkit/ops/all.hpp"
#include "runtime/programs.hpp"
#include "support/difference.hpp"

namespace opkit::test::dispatching {

/// Wrong on purpose, so that the results show who ran.
struct VectorsOnly {
  using Ops = registry<ops::Relu, ops::Mul>;
  static constexpr std::string_view name = "mine";
  static constexpr InputTypes types{DType::f32};

  static Status accepts(const auto&, const NodeView& node, const KernelOptions&) {
    return node.input(0).rank() == 1 ? Status() : unsupported("rank is {}, needs 1", node.input(0).rank());
  }

  static void run(const auto&, RunContext& ctx) { std::fill_n(ctx.out<float>(0), ctx.output(0).size(), 42.0F); }
};

struct Square final {
  static constexpr std::string_view name = "Square";
  using Parts = registry<ops::Mul>;

  void describe(Schema&) {}
  Status infer(InferContext&) const { return {}; }
};

struct SquareTanh {
  using Ops = registry<ops::Tanh>;
  using Parts = registry<Square>;

  Status rewrite(const Node&, Builder&, const KernelOptions&) { return {}; }
};

TEST_CASE("a user's kernel outranks the built-in ones, and says why it was passed over") {
  const Backend kernels = backend<VectorsOnly>::table().append(compiled::reference_kernels());
  Runner runner =
      program_of("(v: f32[1], m: f32[1, 1], d: f64[1]) { return Relu(v), Relu(m), Mul(d, d) }", kernels)
          .runner();
  const auto results = runner.run(parse_data("f32[1]{1}; f32[1, 1]{2}; f64[1]{3}"));
  CHECK(difference(*results, parse_data("f32[1]{42}; f32[1, 1]{2}; f64[1]{9}")) == "");

  const std::vector<StepInfo> steps = runner.steps();
  CHECK(steps[0].kernel == "mine");
  CHECK(steps[1].passed_over == "mine: rank is 2, needs 1");
  CHECK(steps[2].passed_over == "mine: input 0 is f64, needs f32");
}

TEST_CASE("a node that no kernel takes is refused with every reason") {
  const auto refusal = [](std::string_view text) {
    const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph(text)));
    return std::string(compiled::compile(*model, {}, backend<VectorsOnly>::table()).status().message());
  };
  CHECK(refusal("Mul(f32[1, 1], f32[1])") == "node 0 (Mul): no kernel takes it (mine: rank is 2, needs 1)");
  CHECK(refusal("Exp(f32[1])") == "node 0 (Exp): the back end has no kernel for it");
}

TEST_CASE("only the kernels and passes that a registry can reach are instantiated") {
  using Kernels = backend<SquareTanh, VectorsOnly>;
  CHECK(Kernels::table().kernels.size() == 2);
  CHECK(Kernels::table_for<registry<ops::Exp>>().kernels.empty());
  CHECK(Kernels::table_for<registry<ops::Exp>>().passes.empty());

  const Backend for_tanh = Kernels::table_for<registry<ops::Tanh>>();
  CHECK(for_tanh.passes.size() == 1);
  REQUIRE(for_tanh.kernels.size() == 1);
  CHECK(for_tanh.kernels[0]->op == op_id<ops::Mul>);
}

}  // namespace opkit::test::dispatching
