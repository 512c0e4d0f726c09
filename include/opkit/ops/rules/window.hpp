// A window that slides over any number of spatial axes: the attributes and the arithmetic that convolution and
// pooling share. Every window op has `axes(...)`, which settles defaults and automatic padding:
//
//   for (const ops::WindowAxis& axis : conv.axes(x.dims, w.dims)) emit(axis.stride, axis.pad_before);
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "opkit/ops/rules/layout.hpp"
#include "opkit/registry/infer_context.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::ops {

enum class AutoPad : std::uint8_t { notset, same_upper, same_lower, valid };

/// Tap t of output o lies at input `o * stride + t * dilation - pad_before`. In a transposed convolution, it is
/// tap t of input i that lies at that output.
struct WindowAxis {
  Dim input{};
  Dim output{};
  Dim kernel{};
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  Dim pad_before{};
  Dim pad_after{};  ///< In `ceil_mode`, the last window may reach beyond it.

  /// How many cells lie from the first tap to the last.
  Dim extent() const { return (kernel - 1) * dilation + 1; }

  /// Of a transposed window: how many cells lie from the first tap of all to the last.
  Dim reach() const { return (input - 1) * stride + extent(); }

  /// Splits the padding evenly. An odd cell goes last for `same_upper`, and otherwise first.
  void share_padding(Dim total, AutoPad mode) {
    pad_before = mode == AutoPad::same_upper ? floor_divide(total, 2) : ceil_divide(total, 2);
    pad_after = total - pad_before;
  }
};

using WindowAxes = SmallVector<WindowAxis, 3>;

inline Dims output_sizes(const WindowAxes& axes) {
  Dims sizes;
  for (const WindowAxis& axis : axes) sizes.push_back(axis.output);
  return sizes;
}

/// An empty list stands for its default on every axis.
struct Window {
  /// Low enough that no position overflows.
  static constexpr std::int64_t max_entry = INT32_MAX;
  static constexpr std::array<std::string_view, 4> auto_pads{"NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID"};

  Ints kernel_shape{};
  Ints strides{};
  Ints dilations{};
  Ints pads{};  ///< Before each axis, then after each. Ignored unless `auto_pad` is `notset`.
  AutoPad auto_pad = AutoPad::notset;
  Layout layout = Layout::channels_first;

 protected:
  void describe_steps(Schema& s) {
    s.attribute("strides", strides);
    s.attribute("pads", pads);
  }

  void describe_auto_pad(Schema& s) { s.choice("auto_pad", auto_pad, auto_pads); }

  static Status check_list(std::string_view name, const Ints& list, std::int64_t length, std::int64_t least) {
    if (!list.empty() && list.size() != length)
      return invalid("attribute {} is {}, expected {} entries", name, list, length);
    for (const std::int64_t entry : list) {
      if (entry < least || entry > max_entry)
        return invalid("attribute {} is {}, expected entries from {} to {}", name, list, least, max_entry);
    }
    return {};
  }

  Status check_lists(std::int64_t axis_count) const {
    OPKIT_TRY(check_list("kernel_shape", kernel_shape, axis_count, 1));
    OPKIT_TRY(check_list("strides", strides, axis_count, 1));
    OPKIT_TRY(check_list("dilations", dilations, axis_count, 1));
    return check_list("pads", pads, 2 * axis_count, 0);
  }

  bool keeps_size() const { return auto_pad == AutoPad::same_upper || auto_pad == AutoPad::same_lower; }

  /// What the attributes state outright: no output sizes yet, and no automatic padding.
  WindowAxes stated_axes(Span<Dim> x, Span<Dim> kernel) const {
    const Dims sizes = ImageShape::of(x, layout).spatial;
    WindowAxes axes(sizes.size(), {});
    for (std::int64_t k = 0; k < axes.size(); ++k) {
      axes[k].input = sizes[k];
      axes[k].kernel = kernel_shape.empty() ? kernel[k] : kernel_shape[k];
      if (!strides.empty()) axes[k].stride = strides[k];
      if (!dilations.empty()) axes[k].dilation = dilations[k];
      if (pads.empty() || auto_pad != AutoPad::notset) continue;
      axes[k].pad_before = pads[k];
      axes[k].pad_after = pads[k + axes.size()];
    }
    return axes;
  }

  /// With `round_up`, a last window may hang over the padding, as long as it starts before that.
  WindowAxes slide(Span<Dim> x, Span<Dim> kernel, bool round_up) const {
    WindowAxes axes = stated_axes(x, kernel);
    for (WindowAxis& axis : axes) {
      if (keeps_size()) {
        axis.output = ceil_divide(axis.input, axis.stride);
        axis.share_padding(max((axis.output - 1) * axis.stride + axis.extent() - axis.input, 0), auto_pad);
        continue;
      }
      Dim last_start = axis.pad_after - axis.extent();  // counted from the end of the input
      if (round_up) last_start = min(last_start + (axis.stride - 1), -1);
      axis.output = floor_divide(axis.pad_before + axis.input + last_start, axis.stride) + 1;
    }
    return axes;
  }

  /// Gives output 0 its shape, once each axis is found to have at least `least` outputs.
  Status set_image(InferContext& ctx, Dim channels, const WindowAxes& axes, std::int64_t least) const {
    for (std::int64_t k = 0; k < axes.size(); ++k) {
      OPKIT_TRY(ctx.require(at_least(axes[k].output, least),
                            "spatial axis {} of {} is too short for a window of {} with pads {} and {}", k,
                            ctx.input(0), axes[k].extent(), axes[k].pad_before, axes[k].pad_after));
    }
    return ctx.set_shape(0, ImageShape{ctx.input(0).dim(0), channels, output_sizes(axes)}.in(layout));
  }
};

}  // namespace opkit::ops
