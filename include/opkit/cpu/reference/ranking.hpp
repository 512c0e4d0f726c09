// Kernels that find the largest or the smallest elements along an axis.
#pragma once

#include "opkit/cpu/reference/arithmetic.hpp"
#include "opkit/kernels/reference/ranking.hpp"
#include "opkit/ops/ranking.hpp"
#include "opkit/ops/softmax.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ArgExtremeKernel {
  using Ops = registry<ops::ArgMax, ops::ArgMin>;
  using Params = kernels::reference::ExtremeParams;
  static constexpr std::string_view name = "extreme";
  static constexpr InputTypes types{WideNumbers::set};

  template <bool Largest>
  static Result<Params> prepare(const ops::ArgExtreme<Largest>& op, PrepareContext& ctx) {
    return Params{split_at(ctx.input(0), op.axis), Largest, op.select_last_index};
  }

  static void run(const Params& params, RunContext& ctx) {
    WideNumbers::select(ctx.input(0).dtype, [&]<class T>() {
      kernels::reference::find_extremes(params, ctx.in<T>(0), ctx.out<std::int64_t>(0));
    });
  }
};

struct HardmaxKernel {
  using Ops = registry<ops::Hardmax>;
  using Params = kernels::reference::ExtremeParams;
  static constexpr std::string_view name = "hardmax";
  static constexpr InputTypes types{Reals::set};
  static constexpr KernelTraits traits{.in_place = true};

  static Result<Params> prepare(const ops::Hardmax& op, PrepareContext& ctx) {
    return Params{split_at(ctx.input(0), op.axis)};
  }

  static void run(const Params& params, RunContext& ctx) {
    Reals::select(ctx.input(0).dtype,
                  [&]<class T>() { kernels::reference::mark_extremes(params, ctx.in<T>(0), ctx.out<T>(0)); });
  }
};

struct TopKKernel {
  using Ops = registry<ops::TopK>;
  using Params = kernels::reference::TopParams;
  using Ranked = kernels::reference::Ranked;
  static constexpr std::string_view name = "top_k";
  static constexpr InputTypes types{WideNumbers::set};

  static Result<Params> prepare(const ops::TopK& op, PrepareContext& ctx) {
    const kernels::AxisSplit split = split_at(ctx.input(0), op.axis);
    ctx.request_scratch<Ranked>(split.length);
    return Params{split, split_at(ctx.output(0), op.axis).length, op.largest};
  }

  static void run(const Params& params, RunContext& ctx) {
    WideNumbers::select(ctx.input(0).dtype, [&]<class T>() {
      kernels::reference::find_top(params, ctx.in<T>(0), ctx.out<T>(0), ctx.out<std::int64_t>(1),
                                   ctx.scratch<Ranked>());
    });
  }
};

using ranking_kernels = backend<ArgExtremeKernel, HardmaxKernel, TopKKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
