// Moves bytes without looking at them, so one copy of each loop serves every element type.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "opkit/core/integer.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Rows of `row_bytes`, each a stride after the last.
struct RowCopy {
  std::int64_t rows = 0;
  std::int64_t row_bytes = 0;
  std::int64_t source_stride = 0;
  std::int64_t target_stride = 0;
};

inline void copy_rows(const RowCopy& copy, const std::byte* source, std::byte* target) {
  if (copy.row_bytes == 0) return;
  for (std::int64_t row = 0; row < copy.rows; ++row) {
    std::memcpy(target + row * copy.target_stride, source + row * copy.source_stride, to_size(copy.row_bytes));
  }
}

/// Repeats the first `pattern_bytes` of `target` until it has `bytes`.
inline void repeat_start(std::byte* target, std::int64_t pattern_bytes, std::int64_t bytes) {
  for (std::int64_t filled = pattern_bytes; filled < bytes; filled *= 2) {
    std::memcpy(target + filled, target, to_size(std::min(filled, bytes - filled)));
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
