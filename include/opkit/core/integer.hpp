// Integer arithmetic that C++ lacks: overflow checks, and division that rounds down or up.
#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "opkit/core/config.hpp"

namespace opkit {

constexpr std::optional<std::int64_t> checked_add(std::int64_t a, std::int64_t b) {
  if (std::int64_t sum = 0; !__builtin_add_overflow(a, b, &sum)) return sum;
  return std::nullopt;
}

constexpr std::optional<std::int64_t> checked_multiply(std::int64_t a, std::int64_t b) {
  if (std::int64_t product = 0; !__builtin_mul_overflow(a, b, &product)) return product;
  return std::nullopt;
}

/// Python's `a // b`. The divisor is not zero.
constexpr std::int64_t floor_divide(std::int64_t a, std::int64_t b) {
  const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
  return a / b - (rounded_up ? 1 : 0);
}

/// How many groups of `size` cover `count`. Neither is negative.
template <std::integral T>
constexpr T ceil_divide(T count, std::type_identity_t<T> size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

template <std::integral T>
constexpr T round_up(T count, std::type_identity_t<T> multiple) {
  return ceil_divide(count, multiple) * multiple;
}

/// Sizes and indices are signed throughout opkit; this is the one conversion to the standard library's.
constexpr std::size_t to_size(std::int64_t count) { return static_cast<std::size_t>(count); }

}  // namespace opkit
