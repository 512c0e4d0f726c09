// What describes a convolution to every algorithm that computes it.
#pragma once

#include <cstdint>

#include "opkit/kernels/image_window.hpp"
#include "opkit/simd/activation.hpp"
#include "opkit/simd/target.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

enum class ConvAlgorithm : std::uint8_t {
  direct,         ///< any convolution, as a matrix product that reads the image in place
  depthwise,      ///< one channel in each group, or a few, where `suits_depthwise`
  winograd_4x4,   ///< on patches of 4 x 4 inputs, where `suits_winograd`
  winograd_6x6,   ///< on patches of 6 x 6: fewer multiplications still, but larger weights
  winograd_line,  ///< on patches of 6 inputs in a line, where `suits_line_winograd`
  dot,            ///< one group, with a dot product for each output: for very few filters
  transposed,  ///< ConvTranspose: tap t of *input* i lies at *output* `i * stride + t * dilation - pad_before`
};

/// output = activation(convolution + bias + residual), on channels-last images.
struct ConvParams {
  simd::Target target = simd::Target::portable;
  ConvAlgorithm algorithm = ConvAlgorithm::direct;
  std::int64_t images = 1;
  ImageAxis y{};
  ImageAxis x{};
  std::int64_t groups = 1;
  std::int64_t input_channels = 0;   ///< of all groups
  std::int64_t output_channels = 0;  ///< of all groups
  /// Floats to skip after each output pixel, so that the output can be a slice of a concatenation.
  std::int64_t output_gap = 0;
  simd::Activation activation{};

  constexpr std::int64_t taps() const { return y.kernel * x.kernel; }
  constexpr std::int64_t group_inputs() const { return input_channels / groups; }
  constexpr std::int64_t group_outputs() const { return output_channels / groups; }
  constexpr std::int64_t output_stride() const { return output_channels + output_gap; }
  constexpr std::int64_t output_pixels() const { return images * y.output * x.output; }
};

struct ConvOperands {
  const float* input = nullptr;
  const float* packed_weights = nullptr;  ///< from `pack_conv_weights`
  const float* bias = nullptr;            ///< optional
  const float* residual = nullptr;        ///< optional; has no gaps, and may be an output that has none
  float* output = nullptr;
  float* scratch = nullptr;  ///< `conv_scratch_size` floats, best on a cache line
  /// Lets products pass over zeros in the input, which is faster after a ReLU.
  bool has_finite_weights = false;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
