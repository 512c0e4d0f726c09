// Convolutions, in any number of spatial axes.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"
#include "opkit/ops/rules/window.hpp"

namespace opkit::ops {

/// What the float and the quantized convolutions share. Their image is input 0.
struct Convolution : Window {
  std::int64_t group = 1;

  /// For the shapes of an image and of weights that the rule has accepted.
  WindowAxes axes(Span<Dim> x, Span<Dim> w) const { return slide(x, w.from(2), false); }

 protected:
  static void describe_operands(Schema& s) {
    const TypeVar t = float_types(s, 22);
    s.input("X", t);
    s.input("W", t);
    s.input("B", t).optional();
    s.output("Y", t);
  }

  void describe_window(Schema& s) {
    describe_taps(s);
    describe_auto_pad(s);
  }

  void describe_taps(Schema& s) {
    describe_steps(s);
    s.attribute("kernel_shape", kernel_shape);
    s.attribute("dilations", dilations);
    s.attribute("group", group);
  }

  /// Returns the number of the image's channels.
  Result<Dim> check_window(InferContext& ctx, std::int64_t weights) const {
    const Type& x = ctx.input(0);
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 3));
    OPKIT_TRY(expect_rank(ctx, weights, x.rank()));
    OPKIT_TRY(check_lists(x.rank() - 2));
    if (group < 1 || group > max_entry)
      return invalid("attribute group is {}, expected 1 to {}", group, max_entry);

    const Type& w = ctx.input(weights);
    OPKIT_TRY(ctx.require(equals(modulo(w.dim(0), group), 0), "the weights {} do not split into {} groups", w,
                          group));
    for (std::int64_t k = 0; k < x.rank() - 2; ++k) {
      const Dim taps = w.dim(k + 2);
      if (provably_less(taps, 1) || provably_less(max_entry, taps))
        return invalid("the weights are {}, expected 1 to {} taps on each axis", w, max_entry);
      if (kernel_shape.empty()) continue;
      OPKIT_TRY(ctx.require(equals(taps, kernel_shape[k]),
                            "attribute kernel_shape is {}, but the weights are {}", kernel_shape, w));
    }
    return x.dim(channel_axis(layout, x.rank()));
  }

  static Status check_bias(InferContext& ctx, std::int64_t bias, Dim filters) {
    if (!ctx.has_input(bias)) return {};
    OPKIT_TRY(expect_rank(ctx, bias, 1));
    return ctx.match(ctx.input(bias).dim(0), filters, "the length of the bias").status();
  }

  /// The weights are [filters, channels / group, taps...].
  Status infer_forward(InferContext& ctx, std::int64_t weights) const {
    OPKIT_TRY_ASSIGN(const Dim channels, check_window(ctx, weights));
    const Type& w = ctx.input(weights);
    OPKIT_TRY(ctx.require(equals(channels, w.dim(1) * group),
                          "input 0 has {} channels, but the weights {} expect {} in each of {} groups",
                          channels, w, w.dim(1), group));
    return set_image(ctx, w.dim(0), axes(ctx.input(0).dims, w.dims), 1);
  }

  /// For decompositions: that of the image and of the weights.
  static Result<std::int64_t> known_rank(const NodeView& node, std::int64_t weights) {
    const Type& ranked = node.input(node.input(0).has_rank ? 0 : weights);
    if (ranked.rank() < 3)
      return unsupported("neither the image nor the weights have a known rank of 3 or more");
    return ranked.rank();
  }

  /// Each element of `image` meets one slice of the weights.
  static Dim count_products(const Type& image, const Type& w) {
    return image.has_rank && w.has_rank ? image.size() * product(w.dims.from(1)) : Dim::invalid();
  }

  static Dim count_forward(const NodeView& node, std::int64_t weights) {
    return node.has_output(0) ? count_products(node.output(0), node.input(weights)) : 0;
  }
};

struct Conv final : Convolution {
  static constexpr std::string_view name = "Conv";
  enum Input : std::uint8_t { X, W, B };

  void describe(Schema& s) {
    describe_operands(s);
    describe_window(s);
  }

  /// PyTorch's exporter may share one long bias among layers, and ONNX Runtime reads as much as it needs.
  Status upgrade(const SourceNode& /*written*/, Builder& b) {
    const Tensor* bias = b.constant(B);
    if (bias == nullptr || bias->rank() != 1 || !b.has_input(W) || b.input(W).rank() == 0) return {};
    const std::optional<std::int64_t> filters = b.input(W).dim(0).known();
    if (filters && *filters < bias->size())
      b.set_input(B, b.add_constant(Tensor(TensorView(bias->dtype, {*filters}, bias->data), bias->owner())));
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_forward(ctx, W));
    const Dim filters = ctx.input(W).dim(0);
    // `upgrade` can shorten a bias only if the number of filters is known.
    if (ctx.constant(B) != nullptr) ctx.assume(at_least(filters, ctx.input(B).size()));
    return check_bias(ctx, B, filters);
  }

  Dim multiply_adds(const NodeView& node) const { return count_forward(node, W); }
};

/// The weights are [channels, filters / group, taps...].
struct ConvTranspose final : Convolution {
  static constexpr std::string_view name = "ConvTranspose";
  enum Input : std::uint8_t { X, W, B };

  Ints output_padding{};
  Ints output_shape{};  ///< It overrides `pads`. Some exporters put the batch and the channels in front.

  void describe(Schema& s) {
    describe_operands(s);
    describe_window(s);
    s.attribute("output_padding", output_padding);
    s.attribute("output_shape", output_shape);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Dim channels, check_window(ctx, W));
    const Type& w = ctx.input(W);
    const std::int64_t axis_count = w.rank() - 2;
    OPKIT_TRY(check_list("output_padding", output_padding, axis_count, 0));
    const Ints sizes = output_shape.size() == w.rank() ? output_shape.from(2) : output_shape.span();
    OPKIT_TRY(check_list("output_shape", sizes, axis_count, 1));
    OPKIT_TRY(ctx.match(channels, w.dim(0), "the number of channels").status());
    OPKIT_TRY(check_bias(ctx, B, w.dim(1) * group));

    const WindowAxes spread = axes(ctx.input(X).dims, w.dims);
    for (const WindowAxis& axis : spread) {
      const bool overflows = axis.input.is_known() && axis.kernel.is_known() && !axis.pad_after.is_valid();
      if (overflows)
        return invalid("input 0 is {}, which is too long for a stride of {}", ctx.input(X), axis.stride);
    }
    return set_image(ctx, w.dim(1) * group, spread, 0);
  }

  /// The pads are what is cut off the full result. `output_padding` is a part of `pad_after`, which is negative
  /// where the output reaches beyond the last tap.
  WindowAxes axes(Span<Dim> x, Span<Dim> w) const {
    WindowAxes result = stated_axes(x, w.from(2));
    for (std::int64_t k = 0; k < result.size(); ++k) {
      WindowAxis& axis = result[k];
      const Dim full = axis.reach() + (output_padding.empty() ? 0 : output_padding[k]);
      if (output_shape.empty() && !keeps_size()) {
        axis.output = full - axis.pad_before - axis.pad_after;
      } else {
        axis.output = output_shape.empty() ? axis.input * axis.stride : output_shape.last(result.size())[k];
        axis.share_padding(max(full - axis.output, 0), auto_pad);
      }
      axis.pad_after = axis.reach() - axis.pad_before - axis.output;
    }
    return result;
  }

  Dim multiply_adds(const NodeView& node) const { return count_products(node.input(X), node.input(W)); }
};

/// Each tap of each output is moved by an offset of its own, and sampled by linear interpolation.
struct DeformConv final : Convolution {
  static constexpr std::string_view name = "DeformConv";
  enum Input : std::uint8_t { X, W, offset, B, mask };

  std::int64_t offset_group = 1;

  void describe(Schema& s) {
    s.since(19);
    const TypeVar t = float_types(s, 22);
    s.input("X", t);
    s.input("W", t);
    s.input("offset", t);
    s.input("B", t).optional();
    s.input("mask", t).optional();
    s.output("Y", t);
    describe_taps(s);
    s.attribute("offset_group", offset_group);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_forward(ctx, W));
    const Type& w = ctx.input(W);
    OPKIT_TRY(check_bias(ctx, B, w.dim(0)));
    if (offset_group < 1 || offset_group > max_entry)
      return invalid("attribute offset_group is {}, expected 1 to {}", offset_group, max_entry);
    OPKIT_TRY(ctx.require(equals(modulo(w.dim(1) * group, offset_group), 0),
                          "the channels of {} do not split into {} offset groups", ctx.input(X), offset_group));

    ImageShape field{ctx.input(X).dim(0), product(w.dims.from(2)) * offset_group,
                     output_sizes(axes(ctx.input(X).dims, w.dims))};
    if (field.channels == Dim::invalid()) return invalid("the weights {} have too many taps", w);
    OPKIT_TRY(expect_shape(ctx, mask, field.in(layout)));
    field.channels *= field.spatial.size();
    return expect_shape(ctx, offset, field.in(layout));
  }

  Dim multiply_adds(const NodeView& node) const { return count_forward(node, W); }
};

using convolutions = registry<Conv, ConvTranspose, DeformConv>;

}  // namespace opkit::ops
