// What the delegate's kernels compute. They read weights from the graph, in its own order.
#pragma once

#include <algorithm>

#include "device.hpp"

namespace gpu::shaders {

/// A sum in the precision of the options.
struct Accumulator {
  Precision precision;
  float total = 0;

  void add(float term) { total = round_to(precision, total + term); }
};

/// Of a list that is empty, has one number for all channels, or has one for each.
inline float for_channel(const std::vector<float>& numbers, Index channel) {
  return numbers.empty() ? 0 : numbers[opkit::to_size(channel) % numbers.size()];
}

inline float weight(const Weights& w, Index o, HW tap, Index i) {
  return w.data[opkit::to_size(((o * w.h + tap.h) * w.w + tap.w) * w.i + i)];
}

/// Adds the products of one pixel's channels with one tap of filter `o`.
inline void add_pixel(Accumulator& sum, const Image& image, BHWC pixel, const Weights& w, Index o, HW tap) {
  for (pixel.c = 0; pixel.c < w.i; ++pixel.c) sum.add(image[pixel] * weight(w, o, tap, pixel.c));
}

inline void for_each_tap(const Weights& w, const auto& action) {
  for (Index k = 0; k < w.h * w.w; ++k) action(HW{k / w.w, k % w.w});
}

inline BHWC under_tap(const ConvolutionAttributes& a, BHWC at, HW tap) {
  return {at.b, at.h * a.strides.h + tap.h * a.dilations.h - a.padding.prepended.h,
          at.w * a.strides.w + tap.w * a.dilations.w - a.padding.prepended.w, at.c / a.weights.o};
}

inline Shader convolution(const ConvolutionAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    for_each_tap(a.weights,
                 [&](HW tap) { add_pixel(sum, *in[0], under_tap(a, at, tap), a.weights, at.c, tap); });
    return sum.total;
  };
}

inline Shader pointwise(const ConvolutionAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    add_pixel(sum, *in[0], at, a.weights, at.c, {0, 0});
    return sum.total;
  };
}

inline Shader depthwise(const ConvolutionAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    for_each_tap(a.weights, [&](HW tap) {
      const BHWC cell = under_tap(a, at, tap);
      sum.add((*in[0])[cell] * weight(a.weights, at.c % a.weights.o, tap, cell.c));
    });
    return sum.total;
  };
}

/// With the rows' steps and the window's size built in, and no multiplier.
template <Index RowStride>
Shader depthwise_3x3(const ConvolutionAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    const HW corner{at.h * RowStride - a.padding.prepended.h, at.w * a.strides.w - a.padding.prepended.w};
    for (const Index y : {0, 1, 2}) {
      for (const Index x : {0, 1, 2}) {
        const BHWC cell{at.b, corner.h + y, corner.w + x * a.dilations.w, at.c};
        sum.add((*in[0])[cell] * weight(a.weights, 0, {y, x}, at.c));
      }
    }
    return sum.total;
  };
}

inline Shader transposed(const TransposedAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    for_each_tap(a.weights, [&](HW tap) {
      const HW spread{at.h + a.padding.prepended.h - tap.h, at.w + a.padding.prepended.w - tap.w};
      if (spread.h % a.stride.h == 0 && spread.w % a.stride.w == 0)
        add_pixel(sum, *in[0], {at.b, spread.h / a.stride.h, spread.w / a.stride.w}, a.weights, at.c, tap);
    });
    return sum.total;
  };
}

inline Shader fully_connected(const FullyConnectedAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.bias, at.c)};
    for_each_tap(a.weights,
                 [&](HW tap) { add_pixel(sum, *in[0], {at.b, tap.h, tap.w}, a.weights, at.c, tap); });
    return sum.total;
  };
}

inline Shader add(const AddAttributes& a, Precision precision) {
  return [&a, precision](const Inputs& in, BHWC at) {
    Accumulator sum{precision, for_channel(a.param, at.c)};
    for (const Image* term : in) sum.add((*term)[at]);
    return sum.total;
  };
}

inline Shader concat(Index BHWC::* axis) {
  return [axis](const Inputs& in, BHWC at) {
    auto part = in.begin();
    while (at.*axis >= (*part)->shape.*axis) at.*axis -= (*part++)->shape.*axis;
    return (**part)[at];
  };
}

inline float hard_swish(const Inputs& in, BHWC at) {
  const float x = (*in[0])[at];
  return x * std::clamp(x / 6 + 0.5F, 0.0F, 1.0F);
}

/// Looks at each window that covers the cell. Where they overlap, the last one counts.
inline Shader unpooling(const UnpoolingAttributes& a, BHWC shape) {
  return [&a, output = Image{shape, {}}](const Inputs& in, BHWC at) {
    for (Index k = 0; k < a.kernel.h * a.kernel.w; ++k) {
      const BHWC window{at.b, (at.h + a.padding.prepended.h - k / a.kernel.w) / a.strides.h,
                        (at.w + a.padding.prepended.w - k % a.kernel.w) / a.strides.w, at.c};
      if (in[1]->has(window) && static_cast<Index>((*in[1])[window]) == output.offset(at))
        return (*in[0])[window];
    }
    return 0.0F;
  };
}

}  // namespace gpu::shaders
