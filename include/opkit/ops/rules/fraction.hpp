// Floats as exact fractions, so that sizes computed from them can be integer expressions.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/core/elements.hpp"

namespace opkit::ops {

struct Ratio {
  std::int64_t numerator = 0;
  std::int64_t denominator = 1;
};

/// `number` exactly, if a power of two up to `max_denominator` makes it whole.
inline std::optional<Ratio> binary_fraction(double number, std::int64_t max_denominator) {
  for (std::int64_t denominator = 1; denominator <= max_denominator; denominator *= 2) {
    const double scaled = number * static_cast<double>(denominator);
    const std::int64_t whole = truncate_to_integer(scaled);
    if (whole < -max_element_count || whole > max_element_count) break;
    if (static_cast<double>(whole) == scaled) return Ratio{whole, denominator};
  }
  return std::nullopt;
}

}  // namespace opkit::ops
