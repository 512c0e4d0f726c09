// Kernels of the reductions and of the running sums and products. The other reductions decompose into these.
#pragma once

#include "opkit/cpu/reference/arithmetic.hpp"
#include "opkit/kernels/reference/reduce.hpp"
#include "opkit/ops/cumulative.hpp"
#include "opkit/ops/reduce.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

template <class Op, class Fold, class Types = WideNumbers>
struct FoldKernel {
  using Ops = registry<Op>;
  using Params = kernels::reference::FoldParams;
  static constexpr std::string_view name = "fold";
  static constexpr InputTypes types{Types::set};

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const Tensor& x = ctx.input(0);
    OPKIT_TRY_ASSIGN(const Ints listed, ctx.ints(1));
    OPKIT_TRY_ASSIGN(const Ints axes, ops::reduced_axes(listed, x.rank(), op.mode()));
    if (const auto params = kernels::reference::plan_fold(x.shape, axes)) return *params;
    return unsupported("{} is reduced along too many separate axes", x);
  }

  static void run(const Params& params, RunContext& ctx) {
    using namespace kernels::reference;
    Types::select(ctx.input(0).dtype,
                  [&]<class T>() { fold_elements<Fold>(params, ctx.in<Stored<T>>(0), ctx.out<T>(0)); });
  }
};

template <class Op, class Fold>
struct RunningFoldKernel {
  using Ops = registry<Op>;
  using Params = kernels::reference::RunningParams;
  static constexpr std::string_view name = "fold.running";
  static constexpr InputTypes types{WideNumbers::set};
  static constexpr KernelTraits traits{.in_place = true};

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const Ints given, ctx.ints(1));
    OPKIT_TRY_ASSIGN(const std::int64_t axis, ops::resolve_axis(given.front(), ctx.input(0).rank()));
    return Params{split_at(ctx.input(0), axis), op.exclusive, op.reverse};
  }

  static void run(const Params& params, RunContext& ctx) {
    WideNumbers::select(ctx.input(0).dtype, [&]<class T>() {
      kernels::reference::fold_running<Fold>(params, ctx.in<T>(0), ctx.out<T>(0));
    });
  }
};

/// The extreme of no elements is the end of the type's range, which a narrowing cast of a signed type would
/// lose.
using Bounded = Elements<float, double, std::int8_t, std::int32_t, std::int64_t, std::uint64_t, bool>;

using reduce_kernels = backend<FoldKernel<ops::ReduceSum, kernels::reference::Summing>,
                               FoldKernel<ops::ReduceMean, kernels::reference::Averaging>,
                               FoldKernel<ops::ReduceProd, kernels::reference::Multiplying>,
                               FoldKernel<ops::ReduceMin, kernels::reference::Minimizing, Bounded>,
                               FoldKernel<ops::ReduceMax, kernels::reference::Maximizing, Bounded>,
                               RunningFoldKernel<ops::CumSum, kernels::reference::Summing>,
                               RunningFoldKernel<ops::CumProd, kernels::reference::Multiplying>>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
