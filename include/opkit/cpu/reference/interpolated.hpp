// Stores the result of an interpolation in any real type.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// A cubic overshoots, so integers saturate. They are truncated, but a result that rounding errors left just
/// short of a whole number reaches it, so that an even region keeps its value.
inline void write_interpolated(DType dtype, void* data, std::int64_t index, double number) {
  if (!integers.contains(dtype)) {
    write_real(dtype, data, index, number);
    return;
  }
  constexpr double rounding_error = 1e-9;
  const bool is_signed = is_signed_integer(dtype);
  const std::uint64_t largest = UINT64_MAX >> (64 - bits_of(dtype) + (is_signed ? 1 : 0));
  const auto high = static_cast<double>(largest);
  const double nudged = number + std::copysign(rounding_error, number);
  if (nudged >= high) {
    write_bits(dtype, data, index, largest);
  } else if (nudged > 0) {
    write_bits(dtype, data, index, static_cast<std::uint64_t>(nudged));
  } else {
    write_real(dtype, data, index, std::max(nudged, is_signed ? -high - 1 : 0));
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
