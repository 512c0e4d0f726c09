// Copies the slices that a list of indices picks, of any element type and from any alignment.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/copy.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Indices of either width. The branch is predicted, and halves the code.
struct IndexList {
  const void* data = nullptr;
  std::int64_t size = 0;
  bool is_wide = true;

  std::int64_t operator[](std::int64_t k) const {
    return is_wide ? static_cast<const std::int64_t*>(data)[k] : static_cast<const std::int32_t*>(data)[k];
  }

  /// A negative index counts from the end of an axis of this length.
  std::int64_t place(std::int64_t k, std::int64_t length) const {
    const std::int64_t index = (*this)[k];
    return index < 0 ? index + length : index;
  }

  /// Which one is the first that such an axis does not have; `size` if it has all.
  std::int64_t first_outside(std::int64_t length) const {
    std::int64_t k = 0;
    while (k < size && (*this)[k] >= -length && (*this)[k] < length) ++k;
    return k;
  }
};

/// The source is [outer, length] slices, and the target [outer, indices].
struct GatherParams {
  std::int64_t outer = 0;
  std::int64_t length = 0;
  std::int64_t slice_bytes = 0;
};

/// No index is outside, and there is at least one.
inline void apply_gather(const GatherParams& params, const std::byte* source, IndexList indices,
                         std::byte* target, Executor& executor) {
  const std::int64_t cost = ceil_divide(params.slice_bytes, sizeof(float));
  for_ranges(executor, params.outer * indices.size, cost, [&](std::int64_t begin, std::int64_t end, int) {
    with_fixed_size(params.slice_bytes, [&](auto bytes) {
      const IndexList list = indices;
      const std::int64_t length = params.length;
      const std::byte* table = source + to_size(begin / list.size * length) * bytes;
      std::byte* const last = target + to_size(end) * bytes;
      std::int64_t k = begin % list.size;
      for (std::byte* next = target + to_size(begin) * bytes; next != last; next += bytes) {
        std::memcpy(next, table + to_size(list.place(k, length)) * bytes, bytes);
        if (++k < list.size) continue;
        k = 0;
        table += to_size(length) * bytes;
      }
    });
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
