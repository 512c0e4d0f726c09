// The SIMD kernels of layer, RMS, batch, instance and group normalization.
#pragma once

#include <algorithm>
#include <type_traits>

#include "opkit/cpu/tuned/image_norm.hpp"
#include "opkit/kernels/image_norm.hpp"
#include "opkit/kernels/normalize.hpp"
#include "opkit/ops/normalization.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdLayerNormKernel {
  using Ops = registry<ops::LayerNormalization, ops::RMSNormalization>;
  static constexpr std::string_view name = "layer_norm.simd";
  static constexpr InputTypes types{f32, f32};

  static Status accepts(const auto& op, const NodeView& node, const KernelOptions&) {
    return check(op.axis, node);
  }

  template <class Op>
  static Result<kernels::LayerNormParams> prepare(const Op& op, PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    const std::int64_t axis = ops::wrap_axis(op.axis, shape.size());
    return kernels::LayerNormParams{ctx.target(), std::is_same_v<Op, ops::LayerNormalization>, op.epsilon,
                                    element_count(shape.first(axis)), element_count(shape.from(axis))};
  }

  static void run(const kernels::LayerNormParams& params, RunContext& ctx) {
    kernels::layer_norm(params, ctx.in<float>(0), ctx.in<float>(1), ctx.in<float>(2), ctx.out<float>(0),
                        ctx.executor());
  }

 private:
  static Status check(std::int64_t axis, const NodeView& node) {
    if (node.has_output(1) || node.has_output(2)) return unsupported("its statistics are wanted");
    const Type& x = node.input(0);
    if (!x.has_rank) return unsupported("the rank is not known");
    const Span<Dim> row = x.dims.from(ops::wrap_axis(axis, x.rank()));
    for (const std::int64_t k : {1, 2}) {
      if (node.has_input(k) && !spans_row(node.input(k), row))
        return unsupported("input {} may not have an element for each one of a row", k);
    }
    return {};
  }

  /// The parameter is known to broadcast to the input, so a size other than 1 must be the input's.
  static bool spans_row(const Type& parameter, Span<Dim> row) {
    const std::int64_t extra = parameter.rank() - row.size();
    if (!parameter.has_rank || extra < 0 || product(parameter.dims.first(extra)) != 1) return false;
    return std::equal(row.begin(), row.end(), parameter.dims.begin() + extra,
                      [](Dim wanted, Dim size) { return size == wanted || provably_different(size, 1); });
  }
};

struct SimdGroupNormKernel {
  using Ops = registry<ops::InstanceNormalization, ops::GroupNormalization>;
  static constexpr std::string_view name = "group_norm.simd";
  static constexpr InputTypes types{f32};

  static Result<kernels::GroupNormParams> prepare(const ops::InstanceNormalization& op, PrepareContext& ctx) {
    return plan(op.epsilon, ctx.input(0).shape[1], ctx);
  }

  static Result<kernels::GroupNormParams> prepare(const ops::GroupNormalization& op, PrepareContext& ctx) {
    return plan(op.epsilon, op.num_groups, ctx);
  }

  static void run(const kernels::GroupNormParams& params, RunContext& ctx) {
    kernels::group_norm(params, ctx.in<float>(0), ctx.in<float>(1), ctx.in<float>(2), ctx.out<float>(0),
                        ctx.executor());
  }

 private:
  static kernels::GroupNormParams plan(float epsilon, std::int64_t groups, const PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    return {ctx.target(), epsilon, shape[0], groups, shape[1] / groups, element_count(shape.from(2))};
  }
};

struct SimdImageNormKernel {
  using Ops = registry<ImageNorm>;
  static constexpr std::string_view name = "image_norm.simd";

  struct Params {
    kernels::GroupNormParams norm;
    ops::Layout layout;
  };

  static Result<Params> prepare(const ImageNorm& op, PrepareContext& ctx) {
    const Tensor& x = ctx.input(0);
    const std::int64_t channels = ctx.input(1).size();
    const kernels::GroupNormParams norm{ctx.target(), op.epsilon,           x.shape[0],
                                        op.groups,    channels / op.groups, x.size() / x.shape[0] / channels};
    if (op.layout == ops::Layout::channels_last)
      ctx.request_scratch<float>(kernels::ImageNormRun::scratch_size(norm));
    return Params{norm, op.layout};
  }

  static void run(const Params& params, RunContext& ctx) {
    if (params.layout == ops::Layout::channels_first) return SimdGroupNormKernel::run(params.norm, ctx);
    kernels::ImageNormRun(params.norm, ctx.in<float>(1), ctx.in<float>(2), ctx.scratch<float>())
        .run(ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }
};

struct SimdBatchNormKernel {
  using Ops = registry<ops::BatchNormalization>;
  static constexpr std::string_view name = "batch_norm.simd";
  static constexpr InputTypes types{f32, f32, f32, f32, f32};

  static Status accepts(const ops::BatchNormalization& op, const NodeView& node, const KernelOptions&) {
    if (op.training_mode) return unsupported("it is training");
    return op.spatial && node.input(0).rank() > 2 ? Status() : unsupported("a channel may have one element");
  }

  static Result<kernels::BatchNormParams> prepare(const ops::BatchNormalization& op, PrepareContext& ctx) {
    const Ints& shape = ctx.input(0).shape;
    return kernels::BatchNormParams{ctx.target(), op.epsilon, shape[0], shape[1], element_count(shape.from(2))};
  }

  static void run(const kernels::BatchNormParams& params, RunContext& ctx) {
    kernels::batch_norm(params, ctx.in<float>(0),
                        {ctx.in<float>(1), ctx.in<float>(2), ctx.in<float>(3), ctx.in<float>(4)},
                        ctx.out<float>(0), ctx.executor());
  }
};

using simd_normalization_kernels =
    backend<SimdLayerNormKernel, SimdBatchNormKernel, SimdGroupNormKernel, SimdImageNormKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
