// Transposed convolution, with no multiplications by inserted zeros and no scattering.
//
// Outputs that are a stride apart use the same taps. Each such phase is an ordinary convolution with those
// taps, whose results are interleaved with the other phases'.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "opkit/kernels/conv_direct.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct TransposedConv {
  /// Every tap belongs to one phase.
  static constexpr std::int64_t packed_size(const ConvParams& conv) { return DirectConv::packed_size(conv); }

  /// `weights` is [input channel, output channel of its group, y, x].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    const Panels panels(conv.target, conv.group_outputs());
    const std::int64_t group_size = conv.group_inputs() * conv.group_outputs() * conv.taps();
    for (std::int64_t phase = 0; phase < conv.y.stride * conv.x.stride; ++phase) {
      const Phase y(conv.y, phase / conv.x.stride);
      const Phase x(conv.x, phase % conv.x.stride);
      for (std::int64_t group = 0; group < conv.groups; ++group) {
        for (std::int64_t index = 0; index < panels.count(); ++index) {
          packed = pack_panel(conv, y, x, panels[index], weights + group * group_size, packed);
        }
      }
    }
  }

  static constexpr std::int64_t scratch_size(const ConvParams& conv, int /*workers*/) {
    return bordered(conv).scratch_size();
  }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    const BorderedImages input = bordered(conv);
    GemmOperands all{input.make(operands.input, operands.scratch, executor),
                     operands.packed_weights,
                     operands.bias,
                     operands.residual,
                     operands.output,
                     operands.has_finite_weights};
    const std::int64_t tap_size = packed_size(conv) / conv.taps();
    for (std::int64_t phase = 0; phase < conv.y.stride * conv.x.stride; ++phase) {
      const Phase y(conv.y, phase / conv.x.stride);
      const Phase x(conv.x, phase % conv.x.stride);
      if (y.outputs > 0 && x.outputs > 0) run_phase(conv, input, y, x, all, executor);
      all.packed_b += y.taps * x.taps * tap_size;
    }
  }

 private:
  /// Along one axis, the outputs o and the taps t for which o + pad_before and t * dilation leave one
  /// remainder.
  struct Phase {
    std::int64_t first_tap = 0;
    std::int64_t tap_step = 0;
    std::int64_t taps = 0;
    std::int64_t first_output = 0;
    std::int64_t outputs = 0;
    std::int64_t first_input = 0;  ///< that the first tap of the first output reads
    std::int64_t input_step = 0;   ///< from tap to tap

    constexpr Phase(const ImageAxis& axis, std::int64_t remainder) {
      const std::int64_t common = std::gcd(axis.stride, axis.dilation);
      tap_step = axis.stride / common;
      input_step = -axis.dilation / common;
      const std::int64_t candidates = std::min(axis.kernel, tap_step);
      while (first_tap < candidates && first_tap * axis.dilation % axis.stride != remainder) ++first_tap;
      taps = first_tap < candidates ? ceil_divide(axis.kernel - first_tap, tap_step) : 0;

      const std::int64_t cropped = -floor_divide(remainder - axis.pad_before, axis.stride);
      first_output = cropped * axis.stride + remainder - axis.pad_before;
      outputs = first_output < axis.output ? ceil_divide(axis.output - first_output, axis.stride) : 0;
      first_input = taps > 0 ? cropped - first_tap * axis.dilation / axis.stride : cropped;
    }
  };

  static constexpr BorderedImages bordered(const ConvParams& conv) {
    const auto cover = [](const ImageAxis& axis) {
      const std::int64_t reach = (axis.kernel - 1) * axis.dilation / axis.stride;
      return BorderedAxis::covering(axis.input, floor_divide(axis.pad_before, axis.stride) - reach,
                                    floor_divide(axis.output - 1 + axis.pad_before, axis.stride));
    };
    return {conv.images, cover(conv.y), cover(conv.x), conv.input_channels};
  }

  /// Returns the end of the packed panel.
  static float* pack_panel(const ConvParams& conv, const Phase& y, const Phase& x, const Panel& panel,
                           const float* weights, float* packed) {
    for (std::int64_t index = 0; index < y.taps * x.taps; ++index) {
      const std::int64_t tap = (y.first_tap + index / x.taps * y.tap_step) * conv.x.kernel + x.first_tap +
                               index % x.taps * x.tap_step;
      for (std::int64_t channel = 0; channel < conv.group_inputs(); ++channel) {
        const float* from = weights + (channel * conv.group_outputs() + panel.first_column) * conv.taps() + tap;
        for (std::int64_t i = 0; i < panel.padded_columns; ++i) {
          *packed++ = i < panel.columns ? simd::portable::load_one(from + i * conv.taps()) : 0;
        }
      }
    }
    return packed;
  }

  static void run_phase(const ConvParams& conv, const BorderedImages& input, const Phase& y, const Phase& x,
                        GemmOperands operands, Executor& executor) {
    PixelProduct product = output_product(conv);
    product.height = y.outputs;
    product.width = x.outputs;
    product.a_steps = {input.channels, input.line_floats(), input.image_floats()};
    product.pattern = {conv.group_inputs(), x.taps, x.input_step * input.channels, y.taps,
                       y.input_step * input.line_floats()};
    for (PixelSteps* steps : {&product.c_steps, &product.residual_steps}) {
      steps->x *= conv.x.stride;
      steps->y *= conv.y.stride;
    }
    const std::int64_t first_pixel = y.first_output * conv.x.output + x.first_output;
    operands.a += input.offset(y.first_input, x.first_input);
    operands.c += first_pixel * conv.output_stride();
    if (operands.residual != nullptr) operands.residual += first_pixel * conv.output_channels;
    multiply_pixels(product, operands, executor);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
