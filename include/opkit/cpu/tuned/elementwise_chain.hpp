// A formula of float elementwise ops as one op, and its kernel.
#pragma once

#include <array>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/elementwise_chain.hpp"
#include "opkit/ops/rules/broadcast.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ElementwiseChain final {
  static constexpr std::string_view name = "ElementwiseChain";

  SmallVector<kernels::FormulaStep, kernels::FormulaTerm::max_steps> steps;

  void describe(Schema& s) {
    s.input("X", f32).variadic();
    s.output("Y", f32);
  }

  Status infer(InferContext& ctx) const { return ops::infer_broadcast(ctx); }
};

struct ElementwiseChainKernel {
  using Ops = registry<ElementwiseChain>;
  static constexpr std::string_view name = "elementwise_chain.simd";
  static constexpr KernelTraits traits{.in_place = true};

  static Result<kernels::FormulaParams> prepare(const ElementwiseChain& op, PrepareContext& ctx) {
    SmallVector<Span<std::int64_t>, kernels::FormulaTerm::max_inputs> shapes;
    for (std::int64_t k = 0; k < ctx.input_count(); ++k) shapes.push_back(ctx.input(k).shape);
    const kernels::FormulaParams params =
        *kernels::plan_formula(ctx.target(), op.steps, shapes, ctx.output(0).shape);
    ctx.request_scratch<float>(ctx.workers() * params.scratch_size());
    return params;
  }

  static void run(const kernels::FormulaParams& params, RunContext& ctx) {
    std::array<const float*, kernels::FormulaTerm::max_inputs> inputs{};
    for (std::int64_t k = 0; k < params.input_count; ++k) inputs[to_size(k)] = ctx.in<float>(k);
    kernels::apply_formula(params, inputs.data(), ctx.out<float>(0), ctx.scratch<float>(), ctx.executor());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
