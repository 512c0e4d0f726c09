// Arithmetic on `Bounds`. The extremes of int64 stand for infinities, so overflow only ever widens a result.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/symbolic/dim.hpp"

namespace opkit::detail {

constexpr bool is_infinite(std::int64_t end) { return end == INT64_MIN || end == INT64_MAX; }
constexpr bool is_point(Bounds range) { return range.low == range.high && !is_infinite(range.low); }

constexpr std::int64_t saturating_add(std::int64_t a, std::int64_t b) {
  return checked_add(a, b).value_or(a < 0 ? INT64_MIN : INT64_MAX);
}

constexpr std::int64_t multiply_ends(std::int64_t a, std::int64_t b) {
  if (a == 0 || b == 0) return 0;
  const std::int64_t infinity = (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
  return is_infinite(a) || is_infinite(b) ? infinity : checked_multiply(a, b).value_or(infinity);
}

constexpr Bounds add_ranges(Bounds a, Bounds b) {
  return {a.low == INT64_MIN || b.low == INT64_MIN ? INT64_MIN : saturating_add(a.low, b.low),
          a.high == INT64_MAX || b.high == INT64_MAX ? INT64_MAX : saturating_add(a.high, b.high)};
}

constexpr Bounds multiply_ranges(Bounds a, Bounds b) {
  if (a.low >= 0 && b.low >= 0) return {multiply_ends(a.low, b.low), multiply_ends(a.high, b.high)};
  const auto [low, high] = std::minmax({multiply_ends(a.low, b.low), multiply_ends(a.low, b.high),
                                        multiply_ends(a.high, b.low), multiply_ends(a.high, b.high)});
  // A product that saturates upwards may be as small as -(-INT64_MAX), and likewise downwards.
  return {low, high == INT64_MIN ? -INT64_MAX : high};
}

constexpr Bounds intersection(Bounds a, Bounds b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }
constexpr Bounds hull(Bounds a, Bounds b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

/// The range of `a // b`, wherever `b` is not zero.
constexpr Bounds divide_ranges(Bounds a, Bounds b) {
  if (b.low < 0) return hull(a, multiply_ranges(a, {-1, -1}));
  const std::int64_t least = std::max<std::int64_t>(b.low, 1);
  const std::int64_t most = std::max(b.high, least);
  return {a.low == INT64_MIN ? a.low : floor_divide(a.low, a.low < 0 ? least : most),
          a.high == INT64_MAX ? a.high : floor_divide(a.high, a.high < 0 ? most : least)};
}

/// The range of `a % b`, wherever `b` is not zero.
constexpr Bounds modulo_ranges(Bounds a, Bounds b) {
  const Bounds range{b.low < 0 ? b.low + 1 : 0, b.high > 0 ? b.high - 1 : 0};
  return a.low >= 0 ? Bounds{range.low, std::min(range.high, a.high)} : range;
}

}  // namespace opkit::detail
