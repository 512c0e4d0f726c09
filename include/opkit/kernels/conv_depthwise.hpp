// Depthwise convolution: a channel to a lane, and a strip of neighbouring outputs in registers.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/core/span.hpp"
#include "opkit/kernels/conv_epilogue.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// One line of outputs. Rows of taps that fall outside the image are already left out.
struct DepthwiseLine {
  const float* input;    ///< the line under the first row of taps
  const float* weights;  ///< the first row of taps
  std::int64_t tap_rows;
  std::int64_t first_pixel;
};

/// Neighbouring lines. A strip goes down all of them, and so finds most of its inputs in the level-1 cache.
struct DepthwiseBand {
  Span<DepthwiseLine> lines;
  const float* bias;
  const float* residual;
  float* output;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/conv_depthwise.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/conv_depthwise.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/conv_depthwise.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/conv_depthwise.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::kernels {

struct DepthwiseConv {
  static constexpr std::int64_t packed_size(const ConvParams& conv) {
    return conv.taps() * conv.output_channels;
  }

  /// As [tap, channel].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    const std::int64_t taps = conv.taps();
    const std::int64_t channels = conv.output_channels;
    for (std::int64_t tap = 0; tap < taps; ++tap) {
      for (std::int64_t c = 0; c < channels; ++c)
        *packed++ = simd::portable::load_one(weights + c * taps + tap);
    }
  }

  static constexpr std::int64_t scratch_size(const ConvParams& /*conv*/, int /*workers*/) { return 0; }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    const std::int64_t line_cost = conv.x.output * conv.output_channels * ceil_divide(conv.taps(), 4);
    for_ranges(executor, conv.images * conv.y.output, line_cost,
               [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                 for (std::int64_t line = begin; line < end; line += max_band)
                   run_band(conv, operands, line, std::min(max_band, end - line));
               });
  }

 private:
  static constexpr std::int64_t max_band = 8;

  static void run_band(const ConvParams& conv, const ConvOperands& operands, std::int64_t first,
                       std::int64_t count) {
    const std::int64_t channels = conv.output_channels;
    std::array<DepthwiseLine, max_band> lines;
    for (std::int64_t index = first; index < first + count; ++index) {
      const std::int64_t y = index % conv.y.output;
      const TapRange rows = conv.y.taps_inside(y);
      const std::int64_t input_line =
          rows.count() > 0 ? index / conv.y.output * conv.y.input + conv.y.position(y, rows.begin) : 0;
      lines[to_size(index - first)] = {
          .input = operands.input + input_line * conv.x.input * channels,
          .weights = operands.packed_weights + rows.begin * conv.x.kernel * channels,
          .tap_rows = rows.count(),
          .first_pixel = index * conv.x.output};
    }
    OPKIT_DISPATCH(conv.target, depthwise_band)(
        conv, {Span<DepthwiseLine>(lines).first(count), operands.bias, operands.residual, operands.output});
    finish_activation(conv.target, conv.activation,
                      operands.output + lines[0].first_pixel * conv.output_stride(), count * conv.x.output,
                      channels, conv.output_stride());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
