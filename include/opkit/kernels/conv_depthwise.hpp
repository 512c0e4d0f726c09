// Depthwise convolution: a channel to a lane, and a strip of neighbouring outputs in registers.
// Groups so small that a vector holds several run here too: a permutation brings each lane the inputs of its
// group.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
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
  std::int64_t group_inputs;
  std::int64_t group_outputs;
};

constexpr bool mixes_groups(simd::Target target) { return simd::lanes_of(target) > 4; }

/// Whether the inputs of every vector of outputs lie within one vector.
constexpr bool suits_depthwise(const ConvParams& conv) {
  const std::int64_t outputs = conv.group_outputs();
  const int lanes = simd::lanes_of(conv.target);
  if (conv.groups == 1 || conv.group_inputs() == 0 || conv.group_inputs() > outputs) return false;
  return outputs == 1 || (mixes_groups(conv.target) && outputs < lanes && lanes % outputs == 0);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/conv_depthwise.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct DepthwiseConv {
  static constexpr std::int64_t packed_size(const ConvParams& conv) {
    return conv.taps() * conv.group_inputs() * conv.output_channels;
  }

  /// As [tap, input of a group, output channel].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    const std::int64_t taps = conv.taps();
    const std::int64_t inputs = conv.group_inputs();
    for (std::int64_t k = 0; k < taps * inputs; ++k) {
      const float* first = weights + k % inputs * taps + k / inputs;
      for (std::int64_t c = 0; c < conv.output_channels; ++c)
        *packed++ = simd::portable::load_one(first + c * inputs * taps);
    }
  }

  static constexpr std::int64_t scratch_size(const ConvParams& /*conv*/, int /*workers*/) { return 0; }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    const std::int64_t line_cost = conv.x.output * ceil_divide(packed_size(conv), 4);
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
          .input = operands.input + input_line * conv.x.input * conv.input_channels,
          .weights = operands.packed_weights + rows.begin * conv.x.kernel * conv.group_inputs() * channels,
          .tap_rows = rows.count(),
          .first_pixel = index * conv.x.output};
    }
    OPKIT_DISPATCH(conv.target, depthwise_band)(
        conv, {Span<DepthwiseLine>(lines).first(count), operands.bias, operands.residual, operands.output,
               conv.group_inputs(), conv.group_outputs()});
    finish_activation(conv.target, conv.activation,
                      operands.output + lines[0].first_pixel * conv.output_stride(), count * conv.x.output,
                      channels, conv.output_stride());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
