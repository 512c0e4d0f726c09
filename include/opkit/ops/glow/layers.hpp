// Glow's quantized layers, and its adaptive pool. Images are NHWC, and filters [O, KH, KW, C / group].
#pragma once

#include "opkit/ops/conv.hpp"
#include "opkit/ops/glow/common.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/pool.hpp"

namespace opkit::glow {

/// Conv, MaxPool and AveragePool are Glow's only with an integer image and both of these attributes, which no
/// standard node has.
inline bool is_quantized_layer(const SourceNode& written, const NodeView& node) {
  return node.has_input(0) && quantized_types.contains(node.input(0).dtype) &&
         written.attribute("out_scale") != nullptr && written.attribute("out_offset") != nullptr;
}

/// Sums products of integers, and adds a bias in the same unit. The sums are taken in f64, where they are exact
/// even for offsets that no 8-bit zero point could hold.
struct QuantizedProduct : TypedOp {
  using Parts = registry<basic_parts, ops::Conv, ops::MatMul>;
  ElementType result{Kind::i8};

 protected:
  /// The value of one step of a sum: a scalar, or one for each output channel.
  Term unit(Term weight_scales) const { return cast(weight_scales, f64) * type_of(0).scale; }

  static Term in_steps(Term real_bias, Term step) {
    return rounded(cast(real_bias, f64) / step, Ties::away_from_zero);
  }

  Status replace_by(Term sums, Term bias_steps, Term step) const {
    return replace(sums.builder(), {stored((sums + bias_steps) * step, result, Ties::away_from_zero)});
  }

  void describe_result(Schema& s) {
    describe_alike(s, i8, {"X"});
    s.attribute("out_scale", result.scale).required();
    s.attribute("out_offset", result.offset).required();
  }
};

struct QuantizedConvolution : QuantizedProduct, ops::Convolution {
  enum Input : std::uint8_t { X, W, B, Scales, Offsets, BiasScales, BiasOffsets };

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Dims shape, result_shape(ctx));
    return result.set_output(ctx, 0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return count_forward(node, W); }

 protected:
  void describe_geometry(Schema& s) {
    s.attribute("kernel_shape", kernel_shape).required();
    describe_steps(s);
    s.attribute("group", group);
  }

  static void describe_channelwise(Schema& s) {
    s.input("W", i8 | f32);
    s.input("B", f32 | i8 | i32);
    s.input("Scales", f32);
    s.input("Offsets", i32);
  }

  /// Every input after the filters has one element for each of them.
  Result<Dims> result_shape(InferContext& ctx) const {
    for (const Input k : {X, W}) OPKIT_TRY(ops::expect_rank(ctx, k, 4));
    OPKIT_TRY(check_lists(2));
    if (kernel_shape.empty()) return invalid("the kernel's shape is missing");
    if (group < 1) return invalid("the number of groups is {}, expected 1 or more", group);
    const Dim filters = ctx.input(W).dim(0);
    ops::ImageShape image = ops::ImageShape::of(ctx.input(X).dims, ops::Layout::channels_last);
    for (const Dim channels : {image.channels, filters})
      OPKIT_TRY(ctx.require(equals(modulo(channels, group), 0), "{} channels do not split into {} groups",
                            channels, group));
    OPKIT_TRY(ops::expect_shape(
        ctx, W, {filters, kernel_shape[0], kernel_shape[1], floor_divide(image.channels, group)}));
    for (std::int64_t k = B; k < ctx.inputs.size(); ++k) OPKIT_TRY(ops::expect_shape(ctx, k, {filters}));

    image.spatial = output_sizes(slide(image.in(layout), {}, false));
    image.channels = filters;
    for (const Dim size : image.spatial)
      OPKIT_TRY(
          ctx.require(at_least(size, 1), "{} is too small for a kernel of {}", ctx.input(X), kernel_shape));
    return image.in(ops::Layout::channels_last);
  }

  /// The filters have lost their offsets.
  Term sums(Term filters) const {
    const Ints channels_first{0, 3, 1, 2};
    const Term image = transpose(centred(filters.builder(), X, f64), channels_first);
    return transpose(image.then(ops::Conv{*this}, {transpose(filters, channels_first)}), {0, 2, 3, 1});
  }

  /// For filters with a scale and an offset each. Real ones are quantized with those.
  Term channelwise_sums(Builder& b) const {
    const auto per_filter = [&](Input k, DType dtype) {
      return reshape(cast(Term(b, k), dtype), {-1, 1, 1, 1});
    };
    Term filters(b, W);
    if (filters.dtype() == f32)
      filters =
          saturated(rounded(filters / per_filter(Scales, f32) + per_filter(Offsets, f32), Ties::to_even), i8);
    return sums(cast(filters, f64) - per_filter(Offsets, f64));
  }
};

struct QuantizedConv final : QuantizedConvolution {
  static constexpr std::string_view name = "Conv";

  static bool claims(const SourceNode& written, const NodeView& node) {
    return is_quantized_layer(written, node);
  }

  void describe(Schema& s) {
    describe_result(s);
    s.input("W", i8);
    s.input("B", i8 | i32);
    describe_geometry(s);
  }

  Status decompose(Builder& b) const {
    const Term step = unit(scalar(b, f64, type_of(W).scale));
    return replace_by(sums(centred(b, W, f64)), in_steps(real(b, B, f64), step), step);
  }
};

/// A bias of integers is in the unit of the sums already.
struct ChannelwiseQuantizedConvolution final : QuantizedConvolution {
  static constexpr std::string_view name = "ChannelwiseQuantizedConvolution";

  void describe(Schema& s) {
    describe_result(s);
    describe_channelwise(s);
    describe_geometry(s);
    s.attribute("dilations", dilations);
  }

  Status decompose(Builder& b) const {
    const Term bias(b, B);
    const Term step = unit(Term(b, Scales));
    return replace_by(channelwise_sums(b), bias.dtype() == f32 ? in_steps(bias, step) : cast(bias, f64), step);
  }
};

/// W is [N, K], with a scale and an offset for each row.
struct RowwiseQuantizedFullyConnected final : QuantizedProduct {
  static constexpr std::string_view name = "RowwiseQuantizedFullyConnected";
  enum Input : std::uint8_t { X, W, Scales, Offsets, B };

  void describe(Schema& s) {
    describe_result(s);
    s.input("W", i8);
    s.input("Scales", f32);
    s.input("Offsets", i32);
    s.input("B", i8 | i32);
  }

  Status infer(InferContext& ctx) const {
    for (const Input k : {X, W}) OPKIT_TRY(ops::expect_rank(ctx, k, 2));
    const Type& x = ctx.input(X);
    const Type& w = ctx.input(W);
    OPKIT_TRY(ops::expect_same_depth(ctx, x, x.dim(1), w, w.dim(1)));
    for (const Input k : {Scales, Offsets, B}) OPKIT_TRY(ops::expect_shape(ctx, k, {w.dim(0)}));
    return result.set_output(ctx, 0, {x.dim(0), w.dim(0)});
  }

  Dim multiply_adds(const NodeView& node) const { return ops::matmul_multiply_adds(node); }

  Status decompose(Builder& b) const {
    const Term weights = transpose(cast(Term(b, W), f64), {1, 0}) - cast(Term(b, Offsets), f64);
    const Term step = unit(Term(b, Scales));
    return replace_by(centred(b, X, f64).then(ops::MatMul{}, {weights}), in_steps(real(b, B, f64), step), step);
  }
};

/// The result keeps the scale and the offset of the image. A window that is all padding gives the offset.
struct QuantizedPool : TypedOp, ops::SlidingPool {
  static bool claims(const SourceNode& written, const NodeView& node) {
    return is_quantized_layer(written, node);
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    layout = ops::Layout::channels_last;
    return TypedOp::upgrade(written, b);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_quantized(0));
    OPKIT_TRY(ops::expect_rank(ctx, 0, 4));
    OPKIT_TRY(SlidingPool::infer(ctx));
    const Type pooled = ctx.output(0);
    OPKIT_TRY(ctx.set_shape(1, pooled.dims));
    const bool is_widened = pooled.dtype != storage_of(type_of(0).kind);  // for a kernel
    return is_widened ? Status() : type_of(0).set_output(ctx, 0, pooled.dims);
  }

 protected:
  void describe_pool(Schema& s) {
    describe_alike(s, quantized_types, {"X"});
    s.attribute("kernel_shape", kernel_shape).required();
    describe_steps(s);
    describe_auto_pad(s);
  }
};

/// Output 1 holds the flat position of the last maximum of each window.
struct QuantizedMaxPool final : QuantizedPool {
  static constexpr std::string_view name = "MaxPool";

  void describe(Schema& s) {
    describe_pool(s);
    s.output("Indices", i64).optional();
  }
};

struct QuantizedAveragePool final : QuantizedPool {
  static constexpr std::string_view name = "AveragePool";
  bool count_include_pad = false;

  void describe(Schema& s) {
    describe_pool(s);
    s.attribute("count_include_pad", count_include_pad);
  }
};

/// Means over windows that cover the image as evenly as they can.
struct AdaptiveAvgPool final : TypedOp {
  static constexpr std::string_view name = "AdaptiveAvgPool";
  Ints output_size{};

  void describe(Schema& s) {
    describe_alike(s, real_types | i8, {"X"});
    s.attribute("output_size", output_size).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 0, 4));
    const Type& x = ctx.input(0);
    constexpr std::string_view misfit = "attribute output_size is {}, expected a height and a width within {}";
    if (output_size.size() != 2) return invalid(misfit, output_size, x);
    for (const std::int64_t k : {0, 1}) {
      if (output_size[k] < 1 || output_size[k] > ops::Window::max_entry) return invalid(misfit, output_size, x);
      OPKIT_TRY(ctx.require(at_most(output_size[k], x.dim(k + 1)), misfit, output_size, x));
    }
    const Dims shape{x.dim(0), output_size[0], output_size[1], x.dim(3)};
    return x.dtype == i8 ? type_of(0).set_output(ctx, 0, shape) : ctx.set_shape(0, shape);
  }

  /// Only for integers: the mean of what is stored is the stored mean.
  Status decompose(Builder& b) const {
    if (b.input(0).dtype != i8) return {};
    return replace(b, {cast(rounded(cast(Term(b, 0), f64).then(*this), Ties::away_from_zero), i8)});
  }
};

using layer_ops = registry<QuantizedConv, ChannelwiseQuantizedConvolution, RowwiseQuantizedFullyConnected,
                           QuantizedMaxPool, QuantizedAveragePool, AdaptiveAvgPool>;

}  // namespace opkit::glow
