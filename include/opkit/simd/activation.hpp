// The activations that kernels apply to their results, as plain data. simd/activation.inl computes them.
#pragma once

#include <cstdint>
#include <limits>

#include "opkit/core/config.hpp"

namespace opkit::inline OPKIT_FLAGS::simd {

/// Every kind turns NaN into NaN.
struct Activation {
  enum class Kind : std::uint8_t {
    none,
    clamp,         ///< min(max(x, alpha), beta)
    leaky_relu,    ///< x < 0 ? alpha x : x
    elu,           ///< x < 0 ? alpha (exp(x) - 1) : x
    sigmoid,       ///< 1 / (1 + exp(-x))
    tanh,          ///< tanh(x)
    silu,          ///< x sigmoid(alpha x)
    hard_sigmoid,  ///< min(max(alpha x + beta, 0), 1)
    hard_swish,    ///< x hard_sigmoid(x)
    gelu,          ///< x (1 + erf(x / sqrt(2))) / 2
    gelu_tanh,     ///< x (1 + tanh(sqrt(2 / pi) (x + 0.044715 x^3))) / 2
  };

  Kind kind = Kind::none;
  float alpha = 0;
  float beta = 0;

  static constexpr Activation clamp(float low, float high) { return {Kind::clamp, low, high}; }
  static constexpr Activation relu() { return clamp(0, std::numeric_limits<float>::infinity()); }
  static constexpr Activation silu(float slope = 1) { return {Kind::silu, slope}; }
  static constexpr Activation hard_swish() { return {Kind::hard_swish, 1.0F / 6, 0.5F}; }

  friend constexpr bool operator==(const Activation&, const Activation&) = default;
};

}  // namespace opkit::inline OPKIT_FLAGS::simd
