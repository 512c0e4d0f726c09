// What lies beyond the ends of an axis.
#pragma once

#include <cstdint>

namespace opkit {

/// For `abc`: `..abc..`, `cbabcba`, `aaabccc` and `bcabcab`.
enum class Border : std::uint8_t { constant, reflect, edge, wrap };

/// The element that is seen at `position`, or -1 for the constant. Only a constant border suits an empty axis.
constexpr std::int64_t border_index(Border border, std::int64_t position, std::int64_t size) {
  if (position >= 0 && position < size) return position;
  if (border == Border::constant) return -1;
  if (border == Border::edge || size == 1) return position < 0 ? 0 : size - 1;
  const std::int64_t period = border == Border::wrap ? size : 2 * (size - 1);
  const std::int64_t phase = (position % period + period) % period;
  return phase < size ? phase : period - phase;
}

}  // namespace opkit
