// Moves bytes without looking at them, so one copy of each loop serves every element type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "opkit/core/integer.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Calls `body` with `bytes`: as a constant if it is an element's size, so that each `memcpy` is a single move.
template <class Body>
void with_fixed_size(std::int64_t bytes, const Body& body) {
  switch (bytes) {
    case 1: return body(std::integral_constant<std::size_t, 1>());
    case 2: return body(std::integral_constant<std::size_t, 2>());
    case 4: return body(std::integral_constant<std::size_t, 4>());
    case 8: return body(std::integral_constant<std::size_t, 8>());
    default: return body(to_size(bytes));
  }
}

/// Rows of `row_bytes`, each a stride after the last.
struct RowCopy {
  std::int64_t rows = 0;
  std::int64_t row_bytes = 0;
  std::int64_t source_stride = 0;
  std::int64_t target_stride = 0;
};

inline void copy_rows(const RowCopy& copy, const std::byte* source, std::byte* target) {
  if (copy.row_bytes == 0) return;
  with_fixed_size(copy.row_bytes, [&](auto bytes) {
    // Locals, since a store of bytes could change anything that is reached through a reference.
    const RowCopy rows = copy;
    const std::byte* const from = source;
    std::byte* const to = target;
    for (std::int64_t row = 0; row < rows.rows; ++row)
      std::memcpy(to + row * rows.target_stride, from + row * rows.source_stride, bytes);
  });
}

/// Repeats the first `pattern_bytes` of `target` until it has `bytes`.
inline void repeat_start(std::byte* target, std::int64_t pattern_bytes, std::int64_t bytes) {
  for (std::int64_t filled = pattern_bytes; filled < bytes; filled *= 2) {
    std::memcpy(target + filled, target, to_size(std::min(filled, bytes - filled)));
  }
}

/// Fills `bytes` with copies of `pattern`, or with zeros if that is null. The pattern's size divides them.
inline void fill_with(std::byte* target, std::int64_t bytes, const std::byte* pattern,
                      std::int64_t pattern_bytes) {
  if (bytes == 0) return;
  if (pattern == nullptr) {
    std::memset(target, 0, to_size(bytes));
    return;
  }
  std::memcpy(target, pattern, to_size(pattern_bytes));
  repeat_start(target, pattern_bytes, bytes);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
