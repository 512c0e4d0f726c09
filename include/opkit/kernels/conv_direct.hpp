// Any convolution as one matrix product: pixels by (tap, channel) times (tap, channel) by filters.
#pragma once

#include <cstdint>

#include "opkit/kernels/conv_params.hpp"
#include "opkit/kernels/gemm_driver.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The product that fills all of a convolution's output. How it reads the input is left to the caller.
constexpr PixelProduct output_product(const ConvParams& conv) {
  const auto steps = [&](std::int64_t pixel) {
    return PixelSteps{pixel, conv.x.output * pixel, conv.y.output * conv.x.output * pixel};
  };
  return {.target = conv.target,
          .images = conv.images,
          .height = conv.y.output,
          .width = conv.x.output,
          .c_steps = steps(conv.output_stride()),
          .residual_steps = steps(conv.output_channels),
          .groups = conv.groups,
          .columns = conv.group_outputs(),
          .activation = conv.activation};
}

/// The input, with as much border as the windows reach into.
constexpr BorderedImages bordered_input(const ConvParams& conv) {
  const auto cover = [](const ImageAxis& axis) {
    return BorderedAxis::covering(axis.input, axis.position(0),
                                  axis.position(axis.output - 1, axis.kernel - 1));
  };
  return {conv.images, cover(conv.y), cover(conv.x), conv.input_channels};
}

struct DirectConv {
  static constexpr std::int64_t packed_size(const ConvParams& conv) {
    return conv.groups *
           packed_matrix_size(conv.target, conv.taps() * conv.group_inputs(), conv.group_outputs());
  }

  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    const std::int64_t depth = conv.taps() * conv.group_inputs();
    const MatrixSource filters{depth, conv.group_outputs(), depth, true, conv.taps()};
    const std::int64_t group_size = packed_size(conv) / conv.groups;
    for (std::int64_t group = 0; group < conv.groups; ++group) {
      pack_matrix(conv.target, filters, weights + group * filters.columns * depth, packed + group * group_size);
    }
  }

  static constexpr std::int64_t scratch_size(const ConvParams& conv, int /*workers*/) {
    return bordered_input(conv).scratch_size();
  }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    const BorderedImages input = bordered_input(conv);
    PixelProduct product = output_product(conv);
    product.a_steps = {conv.x.stride * input.channels, conv.y.stride * input.line_floats(),
                       input.image_floats()};
    product.pattern = {conv.group_inputs(), conv.x.kernel, conv.x.dilation * input.channels, conv.y.kernel,
                       conv.y.dilation * input.line_floats()};
    const float* a = input.make(operands.input, operands.scratch, executor) +
                     input.offset(conv.y.position(0), conv.x.position(0));
    multiply_pixels(simplified(product),
                    {a, operands.packed_weights, operands.bias, operands.residual, operands.output,
                     operands.has_finite_weights},
                    executor);
  }

 private:
  /// Joins runs and lines that follow each other in memory, which makes the inner loops longer.
  static constexpr PixelProduct simplified(PixelProduct product) {
    RowPattern& pattern = product.pattern;
    if (product.groups == 1 && pattern.step_across == pattern.run) {
      pattern.run *= pattern.runs_across;
      pattern.runs_across = 1;
    }
    const PixelSteps& steps = product.a_steps;
    if (steps.y == product.width * steps.x && steps.image == product.height * steps.y) {
      product.width *= product.height * product.images;
      product.height = product.images = 1;
    }
    return product;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
