// Floats narrower than 32 bits, converted by integer arithmetic so that no compiler flag changes a result.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>

#include "opkit/core/dtype.hpp"

namespace opkit::inline OPKIT_FLAGS {

/// A sign, an exponent and a mantissa, with subnormals.
class Minifloat {
 public:
  enum class Specials : std::uint8_t {
    ieee,            ///< The top exponent holds the infinities and NaNs.
    nan_on_top,      ///< No infinity; all ones is NaN ("fn").
    nan_at_minus_0,  ///< No infinity and no negative zero, whose code is NaN ("fnuz").
    none,
  };

  constexpr Minifloat(int exponent_bits, int mantissa_bits, int bias, Specials specials)
      : mantissa_bits_(mantissa_bits),
        bias_(bias),
        sign_(1U << (exponent_bits + mantissa_bits)),
        specials_(specials) {}

  /// For any of `dtypes::all_floats` but f32, f64 and f8e8m0, which has no sign and no mantissa.
  static constexpr Minifloat of(DType dtype) {
    switch (dtype) {
      case DType::bf16: return {8, 7, 127, Specials::ieee};
      case DType::f8e4m3fn: return {4, 3, 7, Specials::nan_on_top};
      case DType::f8e4m3fnuz: return {4, 3, 8, Specials::nan_at_minus_0};
      case DType::f8e5m2: return {5, 2, 15, Specials::ieee};
      case DType::f8e5m2fnuz: return {5, 2, 16, Specials::nan_at_minus_0};
      case DType::f4e2m1: return {2, 1, 1, Specials::none};
      default: return {5, 10, 15, Specials::ieee};
    }
  }

  constexpr double decode(std::uint32_t code) const {
    using Limits = std::numeric_limits<double>;
    if (specials_ == Specials::nan_at_minus_0 && code == sign_) return Limits::quiet_NaN();
    const std::uint32_t magnitude = code & (sign_ - 1);
    const double sign = (code & sign_) != 0 ? -1 : 1;
    if (magnitude > largest()) {
      return specials_ == Specials::ieee && magnitude == largest() + 1 ? sign * Limits::infinity()
                                                                       : Limits::quiet_NaN();
    }
    const int exponent = static_cast<int>(magnitude >> mantissa_bits_);
    const std::uint32_t fraction = magnitude & (implicit_one() - 1);
    if (exponent == 0) return sign * fraction * power_of_two(1 - bias_ - mantissa_bits_);
    return sign * (implicit_one() + fraction) * power_of_two(exponent - bias_ - mantissa_bits_);
  }

  /// Rounds to nearest, ties to even. What is too large becomes the largest number if `saturate`, and otherwise
  /// infinity, or NaN where there is none.
  constexpr std::uint32_t encode(double number, bool saturate = false) const {
    const auto bits = std::bit_cast<std::uint64_t>(number);
    const std::uint32_t sign = (bits >> 63) != 0 ? sign_ : 0;
    const std::uint64_t absolute = bits & (~std::uint64_t{0} >> 1);
    if (absolute > std::bit_cast<std::uint64_t>(std::numeric_limits<double>::infinity())) return nan(sign);

    const std::uint64_t magnitude = round_magnitude(absolute);
    if (magnitude == 0 && specials_ == Specials::nan_at_minus_0) return 0;
    if (magnitude <= largest()) return sign | static_cast<std::uint32_t>(magnitude);
    if (saturate || specials_ == Specials::none) return sign | largest();
    return specials_ == Specials::ieee ? sign | (largest() + 1) : nan(sign);
  }

  static constexpr double power_of_two(int exponent) {
    return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + double_bias) << double_mantissa_bits);
  }

 private:
  static constexpr int double_mantissa_bits = 52;
  static constexpr int double_bias = 1023;

  constexpr std::uint32_t implicit_one() const { return 1U << mantissa_bits_; }

  constexpr std::uint32_t largest() const {
    if (specials_ == Specials::ieee) return sign_ - implicit_one() - 1;
    return specials_ == Specials::nan_on_top ? sign_ - 2 : sign_ - 1;
  }

  constexpr std::uint32_t nan(std::uint32_t sign) const {
    if (specials_ == Specials::ieee) return sign | (largest() + 1) | (implicit_one() >> 1);
    return specials_ == Specials::nan_on_top ? sign | (sign_ - 1) : sign_;
  }

  constexpr std::uint64_t round_magnitude(std::uint64_t absolute) const {
    constexpr std::uint64_t one = std::uint64_t{1} << double_mantissa_bits;
    const int exponent = static_cast<int>(absolute >> double_mantissa_bits) - double_bias + bias_;
    const int stored_exponent = exponent < 1 ? 1 : exponent;
    const int dropped_bits = double_mantissa_bits - mantissa_bits_ + (stored_exponent - exponent);
    if (dropped_bits > double_mantissa_bits + 1) return 0;

    const std::uint64_t mantissa = (absolute & (one - 1)) | one;
    const std::uint64_t below_half = (std::uint64_t{1} << (dropped_bits - 1)) - 1;
    const std::uint64_t rounded = (mantissa + below_half + ((mantissa >> dropped_bits) & 1)) >> dropped_bits;
    // The implicit one, and any carry from rounding, spill into the exponent.
    return (static_cast<std::uint64_t>(stored_exponent - 1) << mantissa_bits_) + rounded;
  }

  int mantissa_bits_;
  int bias_;
  std::uint32_t sign_;
  Specials specials_;
};

}  // namespace opkit::inline OPKIT_FLAGS
