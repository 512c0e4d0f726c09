// Convolution and its transpose in plain loops: each weight in turn adds its share to whole rows of a plane.
// Integers are passed as unsigned, so that their sums wrap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/window.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct PlainConv {
  PlainWindow window{};
  bool transposed = false;
  std::int64_t groups = 1;
  std::int64_t group_channels = 1;
  std::int64_t group_filters = 1;

  constexpr ImageStrides x() const { return window.strides(groups * group_channels, window.input_pixels()); }
  constexpr ImageStrides y() const { return window.strides(groups * group_filters, window.output_pixels()); }
};

/// The pixels that one tap joins on one axis: `count` of them, each a step after the last.
struct TapLinks {
  std::int64_t count;
  std::int64_t x, x_step;
  std::int64_t y, y_step;

  static constexpr TapLinks of(const ImageAxis& axis, std::int64_t tap, bool transposed) {
    // The windows that this tap belongs to are the taps of an axis with stride and dilation exchanged.
    const ImageAxis across{.input = transposed ? axis.output : axis.input,
                           .kernel = transposed ? axis.input : axis.output,
                           .stride = axis.dilation,
                           .dilation = axis.stride,
                           .pad_before = axis.pad_before};
    const TapRange windows = across.taps_inside(tap);
    const std::int64_t first = axis.position(windows.begin, tap);
    if (transposed) return {windows.count(), windows.begin, 1, first, axis.stride};
    return {windows.count(), first, axis.stride, windows.begin, 1};
  }
};

/// Adds what one plane of the input gives to one plane of the output.
template <class T>
struct PlaneConvolution {
  const PlainConv& conv;
  const T* x;
  std::int64_t x_stride;
  const T* w;
  T* y;
  std::int64_t y_stride;

  /// The other arguments are positions on the axes before `k`.
  void add(std::size_t k = 0, std::int64_t taps = 0, std::int64_t x_at = 0, std::int64_t y_at = 0) const {
    const ImageAxis& axis = conv.window.axes[k];
    for (std::int64_t tap = 0; tap < axis.kernel; ++tap) {
      const TapLinks links = TapLinks::of(axis, tap, conv.transposed);
      if (links.count == 0) continue;
      const std::int64_t weight = taps * axis.kernel + tap;
      const std::int64_t from = x_at * axis.input + links.x;
      const std::int64_t to = y_at * axis.output + links.y;
      if (k + 1 == conv.window.rank) {
        add_row(links, w[weight], x + from * x_stride, y + to * y_stride);
        continue;
      }
      for (std::int64_t i = 0; i < links.count; ++i)
        add(k + 1, weight, from + i * links.x_step, to + i * links.y_step);
    }
  }

  void add_row(TapLinks links, T weight, const T* from, T* to) const {
    const std::int64_t from_step = links.x_step * x_stride;
    const std::int64_t to_step = links.y_step * y_stride;
    for (std::int64_t i = 0; i < links.count; ++i) to[i * to_step] += weight * from[i * from_step];
  }
};

/// `bias` may be null.
template <class T>
void plain_conv(const PlainConv& conv, const T* x, const T* w, const T* bias, T* y, Executor& executor) {
  const ImageStrides in = conv.x();
  const ImageStrides out = conv.y();
  const std::int64_t filters = conv.groups * conv.group_filters;
  const std::int64_t pixels = conv.window.output_pixels();
  const std::int64_t taps = conv.window.taps();

  const auto make_plane = [&](std::int64_t image, std::int64_t filter) {
    T* plane = y + out.plane(image, filter);
    for (std::int64_t pixel = 0; pixel < pixels; ++pixel) plane[pixel * out.pixel] = bias ? bias[filter] : T{0};
    for (std::int64_t k = 0; in.image > 0 && k < conv.group_channels; ++k) {
      const std::int64_t channel = filter / conv.group_filters * conv.group_channels + k;
      const std::int64_t slice = conv.transposed ? channel * conv.group_filters + filter % conv.group_filters
                                                 : filter * conv.group_channels + k;
      PlaneConvolution<T>{conv, x + in.plane(image, channel), in.pixel, w + slice * taps, plane, out.pixel}
          .add();
    }
  };
  const std::int64_t cost = checked_multiply(pixels, conv.group_channels * taps).value_or(INT64_MAX);
  for_ranges(executor, conv.window.images * filters, cost, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t plane = begin; plane < end; ++plane) make_plane(plane / filters, plane % filters);
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
