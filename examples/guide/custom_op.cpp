// Adds an op with its kernel, another that is a composition of existing ops, and a kernel that outranks a
// built-in one. See docs/adding-an-op.md.
#include <cstdio>

#include "opkit/analysis/analyze.hpp"
#include "opkit/cpu/elementwise_kernels.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/elementwise_ops.hpp"
#include "opkit/runtime/compile.hpp"

using namespace opkit;

/// Keeps every `step`-th element of a vector.
struct Decimate final {
  static constexpr std::string_view name = "Decimate";
  static constexpr Domain domain{"com.example", 1};
  std::int64_t step = 2;

  void describe(Schema& s) {
    const TypeVar t = s.type(dtypes::floats);
    s.input("signal", t);
    s.output("kept", t);
    s.attribute("step", step);
  }

  Status infer(InferContext& ctx) const {
    if (step < 1) return invalid("step is {}, expected 1 or more", step);
    OPKIT_TRY(ops::expect_rank(ctx, 0, 1));
    return ctx.set_shape(0, {ceil_divide(ctx.input(0).dim(0), step)});
  }
};

struct DecimateKernel {
  using Ops = registry<Decimate>;
  static constexpr std::string_view name = "decimate";
  static constexpr InputTypes types{DType::f32};

  static void run(const Decimate& op, RunContext& ctx) {
    const std::int64_t count = ctx.output(0).size();
    for (std::int64_t k = 0; k < count; ++k) ctx.out<float>(0)[k] = ctx.in<float>(0)[k * op.step];
  }
};

struct Square final {
  static constexpr std::string_view name = "Square";
  static constexpr Domain domain{"com.example", 1};
  using Parts = registry<ops::Mul>;

  void describe(Schema& s) {
    const TypeVar t = s.type(dtypes::numbers);
    s.input("x", t);
    s.output("y", t);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape(0, ctx.input(0).dims); }
  Status decompose(Builder& b) const { return b.replace(b.add(ops::Mul{}, {b.operand(0), b.operand(0)})); }
};

/// Reads one stream where the built-in kernel reads two.
struct SquaringKernel {
  using Ops = registry<ops::Mul>;
  static constexpr std::string_view name = "squaring";
  static constexpr InputTypes types{DType::f32};

  static Status accepts(const ops::Mul&, const NodeView& node, const KernelOptions&) {
    return node.operand(0) == node.operand(1) ? Status() : unsupported("its factors differ");
  }

  static void run(const ops::Mul&, RunContext& ctx) {
    const float* x = ctx.in<float>(0);
    for (std::int64_t k = 0, count = ctx.output(0).size(); k < count; ++k) ctx.out<float>(0)[k] = x[k] * x[k];
  }
};

Status run_example() {
  Graph graph;
  graph.add_input("x", {DType::f32, {"samples"}});
  graph.add_node("Decimate", {"x"}, {"kept"}, {{"step", 3}}).domain = "com.example";
  graph.add_node("Square", {"kept"}, {"squares"}).domain = "com.example";
  graph.add_node("Mul", {"squares", "kept"}, {"y"});
  graph.add_output("y");

  using Ops = registry<Decimate, Square, ops::Mul>;
  using Kernels = backend<DecimateKernel, SquaringKernel, cpu::elementwise_kernels>;
  OPKIT_TRY_ASSIGN(const auto model, analyze<Ops>(graph));
  OPKIT_TRY_ASSIGN(const Program program, compile<Kernels>(model));
  Runner runner = program.runner();
  OPKIT_TRY_ASSIGN(const auto outputs, runner.run({Tensor::vector<float>({1, 2, 3, 4, 5})}));

  const Tensor& y = outputs[0].tensor();
  std::puts(format("{} = {}", model.type("y"), Span<float>::of(y.as<float>(), y.size())).c_str());
  for (const StepInfo& step : runner.steps())
    std::puts(format("{}: {} ({})", *step.node->source, step.kernel,
                     step.passed_over.empty() ? "ranks first" : step.passed_over)
                  .c_str());
  return {};
}

int main() {
  const Status outcome = run_example();
  if (!outcome) std::fputs(format("{}\n", outcome.message()).c_str(), stderr);
  return outcome ? 0 : 1;
}
