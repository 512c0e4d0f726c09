// The SIMD kernels of the float ops that work along axes: softmax, reductions and transposition.
#pragma once

#include <algorithm>
#include <limits>
#include <type_traits>

#include "opkit/cpu/tuned/elementwise.hpp"
#include "opkit/kernels/arg_extreme.hpp"
#include "opkit/kernels/reduce.hpp"
#include "opkit/kernels/softmax.hpp"
#include "opkit/kernels/transpose.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/ranking.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdSoftmaxKernel {
  using Ops = registry<ops::Softmax, ops::LogSoftmax>;
  static constexpr std::string_view name = "softmax.simd";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  template <class Op>
  static Result<kernels::SoftmaxParams> prepare(const Op& op, PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    const std::int64_t axis = ops::wrap_axis(op.axis, shape.size());
    return kernels::SoftmaxParams{ctx.target(), std::is_same_v<Op, ops::LogSoftmax>,
                                  kernels::AxisSplit::of(shape, axis, axis + 1)};
  }

  static void run(const kernels::SoftmaxParams& params, RunContext& ctx) {
    kernels::apply_softmax(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

struct SimdReduceKernel {
  using Ops = registry<ops::ReduceSum, ops::ReduceMean, ops::ReduceMin, ops::ReduceMax>;
  static constexpr std::string_view name = "reduce.simd";
  static constexpr InputTypes types{f32};

  /// A stage for each group of neighbouring axes. All but the last leave their results in scratch.
  struct Stage {
    kernels::ReduceParams params;
    std::int64_t scratch = 0;
  };
  using Stages = SmallVector<Stage, 2>;

  static Status accepts(const auto& op, const NodeView& node, const KernelOptions&) {
    const std::optional<Ints> axes = ops::reduced_axes(node, op.mode());
    return axes && !axes->empty() ? Status() : unsupported("it has no constant axes");
  }

  static Result<Stages> prepare(const auto& op, PrepareContext& ctx) {
    return plan(function_of(op), op.mode(), ctx);
  }

  static void run(const Stages& stages, RunContext& ctx) {
    const float* x = ctx.in<float>(0);
    for (const Stage& stage : stages) {
      float* y = &stage == &stages.back() ? ctx.out<float>(0) : ctx.scratch<float>(stage.scratch);
      kernels::apply_reduction(stage.params, x, y, ctx.executor());
      x = y;
    }
  }

 private:
  using Function = kernels::ReduceFunction;
  static Function function_of(const ops::ReduceSum&) { return Function::sum; }
  static Function function_of(const ops::ReduceMean&) { return Function::mean; }
  static Function function_of(const ops::ReduceMin&) { return Function::min; }
  static Function function_of(const ops::ReduceMax&) { return Function::max; }

  /// The outermost axes go first, since those have the longest runs to fill vectors with.
  static Result<Stages> plan(Function function, ops::ReductionMode mode, PrepareContext& ctx) {
    Ints shape = ctx.input(0).shape;
    OPKIT_TRY_ASSIGN(const Ints listed, ctx.ints(1));
    OPKIT_TRY_ASSIGN(const Ints axes, ops::reduced_axes(listed, shape.size(), mode));
    Stages stages;
    for (std::int64_t first = 0; first < shape.size(); ++first) {
      if (!axes.contains(first) || axes.contains(first - 1)) continue;
      std::int64_t end = first + 1;
      while (axes.contains(end)) ++end;
      if (!stages.empty()) stages.back().scratch = ctx.request_scratch<float>(element_count(shape));
      stages.push_back({{ctx.target(), function, kernels::AxisSplit::of(shape, first, end)}});
      std::fill(shape.begin() + first, shape.begin() + end, 1);
    }
    return stages;
  }
};

struct SimdGlobalPoolKernel {
  using Ops = registry<ops::GlobalAveragePool, ops::GlobalMaxPool>;
  static constexpr std::string_view name = "global_pool.simd";
  static constexpr InputTypes types{f32};

  static Status accepts(const ops::GlobalPool& op, const NodeView&, const KernelOptions&) {
    return op.layout == ops::Layout::channels_first ? Status() : unsupported("its channels are last");
  }

  template <class Op>
  static Result<kernels::ReduceParams> prepare(const Op&, PrepareContext& ctx) {
    using kernels::ReduceFunction;
    const Ints& shape = ctx.input(0).shape;
    return kernels::ReduceParams{
        ctx.target(), std::is_same_v<Op, ops::GlobalMaxPool> ? ReduceFunction::max : ReduceFunction::mean,
        kernels::AxisSplit::of(shape, 2, shape.size())};
  }

  /// Pooling no pixels gives other numbers than reducing none.
  static void run(const kernels::ReduceParams& params, RunContext& ctx) {
    if (params.split.length > 0)
      return kernels::apply_reduction(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
    const bool is_max = params.function == kernels::ReduceFunction::max;
    std::fill_n(ctx.out<float>(0), ctx.output(0).size(), is_max ? std::numeric_limits<float>::lowest() : 0);
  }
};

struct SimdArgExtremeKernel {
  using Ops = registry<ops::ArgMax, ops::ArgMin>;
  static constexpr std::string_view name = "extreme.simd";
  static constexpr InputTypes types{f32};

  static Status accepts(const auto& op, const NodeView&, const KernelOptions&) {
    return op.select_last_index ? unsupported("it prefers the last of equal elements") : Status();
  }

  template <bool Largest>
  static Result<kernels::ArgExtremeParams> prepare(const ops::ArgExtreme<Largest>& op, PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    const std::int64_t axis = ops::wrap_axis(op.axis, shape.size());
    return kernels::ArgExtremeParams{ctx.target(), Largest, kernels::AxisSplit::of(shape, axis, axis + 1)};
  }

  static void run(const kernels::ArgExtremeParams& params, RunContext& ctx) {
    kernels::find_arg_extremes(params, ctx.in<float>(0), ctx.out<std::int64_t>(0), ctx.executor());
  }
};

struct SimdTransposeKernel {
  using Ops = registry<ops::Transpose>;
  static constexpr std::string_view name = "transpose.simd";
  static constexpr InputTypes types{f32};

  static Status accepts(const ops::Transpose& op, const NodeView& node, const KernelOptions&) {
    const Type& x = node.input(0);
    OPKIT_TRY(expect_nestable(x));
    const bool moves_pairs = x.rank() > 2 && x.dim(-1) == 2 && op.permutation(x.rank()).back() == x.rank() - 1;
    return moves_pairs ? unsupported("it moves pairs, such as complex numbers") : Status();
  }

  static Result<kernels::TransposeParams> prepare(const ops::Transpose& op, PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    return *kernels::plan_transpose(ctx.target(), shape, op.permutation(shape.size()));
  }

  static void run(const kernels::TransposeParams& params, RunContext& ctx) {
    kernels::apply_transpose(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

using simd_axis_kernels = backend<SimdSoftmaxKernel, SimdReduceKernel, SimdGlobalPoolKernel,
                                  SimdArgExtremeKernel, SimdTransposeKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
