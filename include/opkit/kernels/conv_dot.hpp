// Convolution with so few filters that they would leave a vector empty, as in a network's last layer or a
// filter of a signal. The lanes run along the window instead, and each output is a dot product.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/conv_direct.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Where the inputs of one output lie, in an image whose lines are that far apart.
constexpr RowPattern window_pattern(const ConvParams& conv, std::int64_t line_floats) {
  const std::int64_t joined = conv.x.dilation == 1 ? conv.x.kernel : 1;
  return {joined * conv.input_channels, conv.x.kernel / joined, conv.x.dilation * conv.input_channels,
          conv.y.kernel, conv.y.dilation * line_floats};
}

/// Neighbouring outputs, whose windows start `step` floats apart.
struct DotStrip {
  static constexpr int capacity = 8;

  const float* input;
  std::int64_t step;
  std::int64_t count;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/conv_dot.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// For one group.
struct DotConv {
  static constexpr std::int64_t packed_size(const ConvParams& conv) {
    return conv.output_channels * conv.taps() * conv.input_channels;
  }

  /// As [filter, tap, channel].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    const std::int64_t taps = conv.taps();
    const std::int64_t channels = conv.input_channels;
    for (std::int64_t k = 0; k < conv.output_channels * taps; ++k) {
      for (std::int64_t c = 0; c < channels; ++c)
        *packed++ = simd::portable::load_one(weights + (k / taps * channels + c) * taps + k % taps);
    }
  }

  static constexpr std::int64_t scratch_size(const ConvParams& conv, int /*workers*/) {
    return bordered_input(conv).scratch_size();
  }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    // Lines are cut into stretches, so that threads can share a signal.
    constexpr std::int64_t stretch = 32 * std::int64_t{DotStrip::capacity};
    const BorderedImages images = bordered_input(conv);
    const float* input = images.make(operands.input, operands.scratch, executor);
    const RowPattern pattern = window_pattern(conv, images.line_floats());
    const std::int64_t stretches = ceil_divide(conv.x.output, stretch);
    const std::int64_t cost = std::min(stretch, conv.x.output) * packed_size(conv) / 2;
    for_ranges(executor, conv.images * conv.y.output * stretches, cost,
               [&](std::int64_t begin, std::int64_t end, int) {
                 for (std::int64_t item = begin; item < end; ++item) {
                   const std::int64_t line = item / stretches;
                   const std::int64_t x = item % stretches * stretch;
                   const float* first =
                       input + line / conv.y.output * images.image_floats() +
                       images.offset(conv.y.position(line % conv.y.output), conv.x.position(x));
                   run_stretch(conv, operands, pattern, first, line * conv.x.output + x,
                               std::min(stretch, conv.x.output - x));
                 }
               });
  }

 private:
  static void run_stretch(const ConvParams& conv, const ConvOperands& operands, const RowPattern& pattern,
                          const float* input, std::int64_t first_pixel, std::int64_t pixels) {
    const auto multiply = OPKIT_DISPATCH(conv.target, dot_strip);
    const std::int64_t filters = conv.output_channels;
    const std::int64_t step = conv.x.stride * conv.input_channels;
    const std::int64_t stride = conv.output_stride();
    float* output = operands.output + first_pixel * stride;
    for (std::int64_t done = 0; done < pixels; done += DotStrip::capacity) {
      const DotStrip strip{input + done * step, step,
                           std::min<std::int64_t>(DotStrip::capacity, pixels - done)};
      for (std::int64_t filter = 0; filter < filters; ++filter) {
        const std::array sums = multiply(pattern, strip, operands.packed_weights + filter * pattern.depth());
        const float bias = operands.bias != nullptr ? operands.bias[filter] : 0;
        for (std::int64_t i = done; i < done + strip.count; ++i) {
          const float residual =
              operands.residual != nullptr ? operands.residual[(first_pixel + i) * filters + filter] : 0;
          output[i * stride + filter] = sums[to_size(i - done)] + bias + residual;
        }
      }
    }
    activate_results(conv.target, conv.activation, output, pixels, filters, stride);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
