// A float32 convolution on channels-last images, with the ops that were fused into it, and its kernel.
#pragma once

#include <algorithm>
#include <optional>

#include "opkit/cpu/tuned/channel_slice.hpp"
#include "opkit/cpu/tuned/finite_weights.hpp"
#include "opkit/cpu/window.hpp"
#include "opkit/kernels/conv_volume.hpp"
#include "opkit/ops/conv.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// `activation(conv(X, W, B) + Z)`, in up to three spatial axes. W has a static shape.
struct FusedConv final {
  static constexpr std::string_view name = "FusedConv";
  enum Input : std::uint8_t { X, W, B, Z };

  ops::Conv forward{};
  ops::ConvTranspose transposed{};  ///< In place of `forward`, if that is the algorithm.
  kernels::ConvAlgorithm algorithm = kernels::ConvAlgorithm::direct;
  simd::Activation activation{};
  std::optional<ChannelSlice> slice{};  ///< If set, Z is not added: it holds the other channels of the output.
  bool only_scales = false;  ///< It stands for a normalization, so it takes an image with no pixels too.

  bool is_transposed() const { return algorithm == kernels::ConvAlgorithm::transposed; }

  ops::WindowAxes axes(Span<Dim> x, Span<Dim> w) const {
    return is_transposed() ? transposed.axes(x, w) : forward.axes(x, w);
  }

  void describe(Schema& s) {
    const TypeVar t = s.type(f32);
    for (const char* input : {"X", "W"}) s.input(input, t);
    for (const char* input : {"B", "Z"}) s.input(input, t).optional();
    s.output("Y", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(only_scales ? infer_scaling(ctx) : is_transposed() ? transposed.infer(ctx) : forward.infer(ctx));
    return slice && ctx.has_output(0) ? slice->infer(ctx, ctx.output(0).dims, Z) : Status();
  }

  Status infer_scaling(InferContext& ctx) const {
    Dims shape = ctx.input(X).dims;
    OPKIT_TRY_ASSIGN(shape.back(), ctx.match(shape.back(), forward.group, "the number of channels"));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const {
    const Dims& image = is_transposed() ? node.input(X).dims : node.output(0).dims;
    return product(image.first(image.size() - 1)) * node.input(W).size();
  }

  /// For an input of this shape; of three spatial axes, the last two.
  kernels::ConvParams params(simd::Target target, Span<std::int64_t> x, Span<std::int64_t> w) const {
    const std::int64_t groups = is_transposed() ? transposed.group : forward.group;
    const ImageAxes window = image_axes(axes(to_dims(x), to_dims(w)));
    const std::int64_t filters = is_transposed() ? w[1] * groups : w[0];
    return {.target = target,
            .algorithm = algorithm,
            .images = x.front(),
            .y = window.size() >= 2 ? window[window.size() - 2] : kernels::ImageAxis{},
            .x = window.back(),
            .groups = groups,
            .input_channels = is_transposed() ? w[0] : w[1] * groups,
            .output_channels = filters,
            .output_gap = slice ? slice->total - filters : 0,
            .activation = activation};
  }

  /// For choices that are made once per program. Sizes that are still open are taken to be ordinary.
  kernels::ConvParams typical_params(simd::Target target, const NodeView& node) const {
    constexpr std::int64_t typical_side = 48;
    Ints x;
    for (const Dim dim : node.input(X).dims) x.push_back(dim.known().value_or(x.empty() ? 1 : typical_side));
    kernels::ConvParams typical = params(target, x, *node.input(W).static_shape());
    for (kernels::ImageAxis* axis : {&typical.y, &typical.x})
      axis->output = std::max<std::int64_t>(axis->output, 1);
    return typical;
  }
};

inline kernels::ConvOperands conv_operands(const RunContext& ctx) {
  return {ctx.in<float>(FusedConv::X), ctx.packed<float>(0), ctx.in<float>(FusedConv::B),
          ctx.in<float>(FusedConv::Z), ctx.out<float>(0),    ctx.scratch<float>(),
          has_finite_weights(ctx)};
}

struct FusedConvKernel {
  using Ops = registry<FusedConv>;
  static constexpr std::string_view name = "conv.simd";
  static constexpr KernelTraits traits{.in_place_of = FusedConv::Z};

  struct Params {
    kernels::ConvParams conv;
    std::optional<ChannelSlice> slice;
    std::int64_t weights_scratch;  ///< Where weights that are not constant are packed in each run.
  };

  static Status accepts(const FusedConv& /*op*/, const NodeView& node, const KernelOptions& /*options*/) {
    return node.input(FusedConv::W).rank() < 5 ? Status() : unsupported("needs one or two spatial axes");
  }

  static Status pack(const FusedConv& op, PackContext& ctx) {
    const Tensor* weights = ctx.constant(FusedConv::W);
    if (weights == nullptr) return {};
    const kernels::ConvParams conv = op.typical_params(ctx.options.target, ctx);
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(packed_conv_weights_size(conv)));
    OPKIT_TRY(note_if_finite(ctx, *weights));
    pack_conv_weights(conv, weights->data, packed);
    ctx.release(FusedConv::W);
    return {};
  }

  static Result<Params> prepare(const FusedConv& op, PrepareContext& ctx) {
    const kernels::ConvParams conv =
        op.params(ctx.target(), ctx.input(FusedConv::X).shape, ctx.input(FusedConv::W).shape);
    ctx.request_scratch<float>(conv_scratch_size(conv, ctx.workers()));
    const bool is_packed = ctx.packed<float>(0) != nullptr;
    return Params{conv, op.slice, ctx.request_scratch<float>(is_packed ? 0 : packed_conv_weights_size(conv))};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::ConvOperands operands = conv_operands(ctx);
    if (operands.packed_weights == nullptr) {
      auto* packed = ctx.scratch<float>(params.weights_scratch);
      pack_conv_weights(params.conv, ctx.in<float>(FusedConv::W), packed);
      operands.packed_weights = packed;
    }
    if (params.slice) {
      operands.output = params.slice->open(ctx, FusedConv::Z);
      operands.residual = nullptr;
    }
    kernels::conv(params.conv, operands, ctx.executor());
  }
};

/// Takes what `FusedConvKernel` leaves: three spatial axes, with constant weights and no slice.
struct VolumeConvKernel {
  using Ops = registry<FusedConv>;
  static constexpr std::string_view name = "conv_volume.simd";

  static Status pack(const FusedConv& op, PackContext& ctx) {
    const Tensor& weights = *ctx.constant(FusedConv::W);
    const kernels::VolumeConvParams params{op.typical_params(ctx.options.target, ctx),
                                           {.kernel = weights.shape[2]}};
    OPKIT_TRY_ASSIGN(Tensor spare, Tensor::allocate(f32, {params.plane_weights()}));
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(params.packed_size()));
    pack_volume_weights(params, weights.data, spare.writable<float>(), packed);
    ctx.release(FusedConv::W);
    return {};
  }

  static Result<kernels::VolumeConvParams> prepare(const FusedConv& op, PrepareContext& ctx) {
    const Ints& x = ctx.input(FusedConv::X).shape;
    const Ints& w = ctx.input(FusedConv::W).shape;
    const kernels::VolumeConvParams params{op.params(ctx.target(), x, w),
                                           image_axes(op.axes(to_dims(x), to_dims(w))).front()};
    ctx.request_scratch<float>(conv_scratch_size(params.plane, ctx.workers()));
    return params;
  }

  static void run(const kernels::VolumeConvParams& params, RunContext& ctx) {
    conv_volume(params, conv_operands(ctx), ctx.executor());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
