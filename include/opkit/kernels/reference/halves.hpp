// f16 and bf16 to and from f32.
//
// The results are those of `Minifloat`. These versions have no branches, so compilers vectorise them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "opkit/core/integer.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

/// Each function takes and gives bits.
namespace halves {

inline constexpr std::uint32_t f32_infinity = 0x7F800000;
inline constexpr std::uint32_t f16_infinity = 0x7C00;
inline constexpr std::uint32_t bias_gap = (127 - 15) << 23;
inline constexpr int mantissa_gap = 23 - 10;

[[gnu::always_inline]] constexpr std::uint32_t choose(bool condition, std::uint32_t a, std::uint32_t b) {
  const std::uint32_t mask = 0U - (condition ? 1U : 0U);
  return (a & mask) | (b & ~mask);
}

/// Rounds to nearest, ties to even.
[[gnu::always_inline]] constexpr std::uint32_t drop_bits(std::uint32_t bits, int count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

[[gnu::always_inline]] constexpr std::uint32_t from_f16(std::uint16_t bits) {
  constexpr std::uint32_t least_normal = 0x400;
  constexpr std::uint32_t quiet = 1U << 22;  // which the instructions for this set in a NaN
  const std::uint32_t magnitude = bits & 0x7FFFU;
  const std::uint32_t normal =
      (magnitude << mantissa_gap) + choose(magnitude >= f16_infinity, 2 * bias_gap, bias_gap);
  const auto subnormal =
      std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F);
  return (bits & 0x8000U) << 16 | choose(magnitude < least_normal, subnormal, normal) |
         choose(magnitude > f16_infinity, quiet, 0);
}

[[gnu::always_inline]] constexpr std::uint16_t to_f16(std::uint32_t bits) {
  constexpr std::uint32_t nan = 0x7E00;
  constexpr auto least_normal = std::bit_cast<std::uint32_t>(0x1p-14F);
  constexpr auto too_large = std::bit_cast<std::uint32_t>(0x1p16F);
  const std::uint32_t magnitude = bits & 0x7FFFFFFFU;
  // The last place of 0.5 is that of a subnormal f16, so the addition does the rounding.
  const std::uint32_t subnormal =
      std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<std::uint32_t>(0.5F);
  const std::uint32_t finite =
      choose(magnitude < least_normal, subnormal, drop_bits(magnitude - bias_gap, mantissa_gap));
  const std::uint32_t special = choose(magnitude > f32_infinity, nan, f16_infinity);
  return static_cast<std::uint16_t>((bits >> 16 & 0x8000U) | choose(magnitude < too_large, finite, special));
}

[[gnu::always_inline]] constexpr std::uint32_t from_bf16(std::uint16_t bits) {
  return std::uint32_t{bits} << 16;
}

[[gnu::always_inline]] constexpr std::uint16_t to_bf16(std::uint32_t bits) {
  constexpr std::uint32_t nan = 0x7FC0;
  const bool is_nan = (bits & 0x7FFFFFFFU) > f32_infinity;
  return static_cast<std::uint16_t>(choose(is_nan, (bits >> 16 & 0x8000U) | nan, drop_bits(bits, 16)));
}

}  // namespace halves

template <class From, auto Convert>
void convert_bits(std::int64_t count, const void* x, void* y) {
  for (std::int64_t k = 0; k < count; ++k) {
    From source = 0;
    std::memcpy(&source, static_cast<const From*>(x) + k, sizeof source);
    const auto result = Convert(source);
    std::memcpy(static_cast<std::byte*>(y) + to_size(k) * sizeof result, &result, sizeof result);
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
