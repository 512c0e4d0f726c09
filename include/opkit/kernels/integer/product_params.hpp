// What describes a convolution of bytes. A matrix product is one of a single tap, with a pixel for each row.
//
//   sums   = convolution(input - input zero point, weights - their zero points) + bias     exact; wraps at 32
//   bits floats = activation(sums * multiplier * input scale + shift + residual) levels = sums * multiplier,
//   rounded; then, with a residual, their weighted sum, rounded again
//
// Sums and levels are the same on every target, and floats are to rounding.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include "opkit/kernels/image_window.hpp"
#include "opkit/kernels/integer/levels.hpp"
#include "opkit/simd/activation.hpp"
#include "opkit/simd/target.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The sum of two quantized tensors. Each weight is the ratio of a term's scale to that of the result.
struct LevelSum {
  float own_weight = 0;
  float residual_weight = 0;
  Levels residual{};
  Levels result{};

  /// Up to this, `weight` moves a result by a fraction of a step.
  static constexpr float largest_weight = 32;

  /// Rounds to 15 bits. Products with levels are then exact, so a fused multiply-add changes no result.
  static constexpr float weight(float ratio) {
    constexpr std::uint32_t last_place = 1U << 9;
    return std::bit_cast<float>((std::bit_cast<std::uint32_t>(ratio) + last_place / 2) & ~(last_place - 1));
  }
};

struct IntegerEpilogue {
  enum class Result : std::uint8_t { sums, floats, levels };

  Result result = Result::sums;
  simd::Activation activation{};  ///< for floats
  Levels levels{};                ///< for levels, where |sums * multiplier| must be below 2^31
  LevelSum sum{};                 ///< for levels with a residual
};

/// On channels-last images.
struct IntegerProductParams {
  simd::Target target = simd::Target::portable;  ///< from `integer_target`
  bool uses_optional_dot = false;                ///< only where `has_optional_dot`
  std::int64_t images = 1;
  ImageAxis y{};
  ImageAxis x{};
  std::int64_t groups = 1;
  std::int64_t input_channels = 0;   ///< of all groups; at least one
  std::int64_t output_channels = 0;  ///< of all groups
  Flip input_flip = unsigned_flip;
  bool has_wide_weights = false;  ///< Some zero point is not the middle of the weights' range.
  IntegerEpilogue epilogue{};

  constexpr std::int64_t taps() const { return y.kernel * x.kernel; }
  constexpr std::int64_t group_inputs() const { return input_channels / groups; }
  constexpr std::int64_t group_outputs() const { return output_channels / groups; }
  constexpr std::int64_t output_pixels() const { return images * y.output * x.output; }
  constexpr bool is_depthwise() const {
    return groups > 1 && groups == input_channels && groups == output_channels;
  }
};

struct IntegerOperands {
  const std::uint8_t* input = nullptr;
  const std::byte* packed_weights = nullptr;  ///< from `pack_integer_weights`
  std::uint8_t input_zero_point = 0;          ///< as it is stored
  float input_scale = 1;
  const void* residual = nullptr;  ///< optional; of the output's size, and may be the output
  void* output = nullptr;
  std::byte* scratch = nullptr;  ///< `integer_scratch_size` bytes, best on a cache line
};

/// The input's zero point as a level.
constexpr std::uint8_t zero_level(const IntegerProductParams& params, const IntegerOperands& operands) {
  return static_cast<std::uint8_t>(operands.input_zero_point ^ params.input_flip);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
