// Linear quantization in plain loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "opkit/core/integer.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Which scale and zero point each element of an [outer, length, inner] tensor has. With a `block`, they are
/// [outer, blocks, inner], and otherwise [length].
struct ScaleGrid {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;
  std::int64_t block = 0;

  /// Calls `visit(begin, end, scale)` for each run of elements that share a scale, in ascending order.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    const std::int64_t blocks = block > 0 ? ceil_divide(length, block) : 0;
    for (std::int64_t line = 0; line < outer; ++line) {
      for (std::int64_t k = 0; k < length;) {
        const std::int64_t first = (line * length + k) * inner;
        const std::int64_t positions = block > 0 && inner == 1 ? std::min(block, length - k) : 1;
        if (block == 0) {
          visit(first, first + inner, k);
        } else {
          const std::int64_t scales = (line * blocks + k / block) * inner;
          for (std::int64_t i = 0; i < inner; ++i) visit(first + i, first + i + positions, scales + i);
        }
        k += positions;
      }
    }
  }
};

/// Rounds to nearest, ties to even, then adds the zero point and saturates. NaN gives `low`.
template <class Real>
std::int32_t round_to_level(Real quotient, std::int32_t zero_point, std::int32_t low, std::int32_t high) {
  const auto least = static_cast<Real>(low - zero_point);
  const auto most = static_cast<Real>(high - zero_point);
  return static_cast<std::int32_t>(std::nearbyint(quotient > least ? std::min(quotient, most) : least)) +
         zero_point;
}

/// `zero_points` may be null.
template <class Level>
void plain_quantize(const ScaleGrid& grid, const float* x, const float* scales, const Level* zero_points,
                    Level* y) {
  using Limits = std::numeric_limits<Level>;
  grid.for_each_run([&](std::int64_t begin, std::int64_t end, std::int64_t index) {
    const float scale = scales[index];
    const std::int32_t zero_point = zero_points != nullptr ? zero_points[index] : 0;
    for (std::int64_t k = begin; k < end; ++k)
      y[k] = static_cast<Level>(round_to_level(x[k] / scale, zero_point, Limits::min(), Limits::max()));
  });
}

/// For levels of at most 16 bits. `zero_points` may be null.
template <class Level>
void plain_dequantize(const ScaleGrid& grid, const Level* x, const float* scales, const Level* zero_points,
                      float* y) {
  grid.for_each_run([&](std::int64_t begin, std::int64_t end, std::int64_t index) {
    const float scale = scales[index];
    const std::int32_t zero_point = zero_points != nullptr ? zero_points[index] : 0;
    for (std::int64_t k = begin; k < end; ++k) y[k] = static_cast<float>(x[k] - zero_point) * scale;
  });
}

/// The quantization to `u8` that covers some numbers and 0.
struct DynamicRange {
  static constexpr std::int32_t top_level = 255;

  float scale;
  std::uint8_t zero_point;

  static DynamicRange between(float low, float high) {
    const float scale = low == high ? 1 : (high - low) / top_level;
    return {scale, static_cast<std::uint8_t>(round_to_level(-low / scale, 0, 0, top_level))};
  }

  static DynamicRange of(const float* x, std::int64_t count) {
    float low = 0;
    float high = 0;
    for (std::int64_t k = 0; k < count; ++k) {
      low = std::min(low, x[k]);
      high = std::max(high, x[k]);
    }
    return between(low, high);
  }

  /// The number that `x` stands for once it is quantized.
  float rounded(float x) const {
    return static_cast<float>(round_to_level(x / scale, zero_point, 0, top_level) - zero_point) * scale;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
