// The form in which every matrix product wants its right operand, B.
//
// The columns of B are cut into panels as wide as the register tile. A panel holds its `depth` rows one after
// the other, each padded with zeros to whole vectors, so a product reads B as one stream from start to end.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/core/integer.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The widest tile, in vectors. Its six rows then take three quarters of the registers.
constexpr int widest_tile(simd::Target target) { return simd::registers_of(target) / 8; }

struct Panel {
  std::int64_t first_column;  ///< the panel starts at this times the depth in the packed matrix
  std::int64_t columns;
  std::int64_t padded_columns;
  int vectors;
};

/// Panels differ in width by one vector at most: five vectors run faster as 3 + 2 than as 4 + 1.
class Panels {
 public:
  constexpr Panels(simd::Target target, std::int64_t columns)
      : columns_(columns),
        widest_(widest_tile(target)),
        lanes_(simd::lanes_of(target)),
        vectors_(ceil_divide(columns, lanes_)),
        count_(ceil_divide(vectors_, widest_)),
        narrow_vectors_(count_ > 0 ? vectors_ / count_ : 0),
        wide_count_(vectors_ - narrow_vectors_ * count_) {}

  constexpr std::int64_t count() const { return count_; }
  constexpr std::int64_t padded_columns() const { return vectors_ * lanes_; }

  constexpr Panel operator[](std::int64_t index) const {
    const std::int64_t first = (index * narrow_vectors_ + std::min(index, wide_count_)) * lanes_;
    const std::int64_t vectors = narrow_vectors_ + (index < wide_count_ ? 1 : 0);
    return {first, std::min(vectors * lanes_, columns_ - first), vectors * lanes_, static_cast<int>(vectors)};
  }

  /// Whether there are `count` panels or more of the greatest width, which come first.
  constexpr bool are_widest(std::int64_t count) const {
    return count <= count_ && (*this)[count - 1].vectors == widest_;
  }

  /// Neighbours of one width as one panel, whose `padded_columns` are still those of each.
  constexpr Panel joined(std::int64_t index, int count) const {
    Panel panel = (*this)[index];
    panel.columns = std::min(count * panel.padded_columns, columns_ - panel.first_column);
    panel.vectors *= count;
    return panel;
  }

 private:
  std::int64_t columns_;
  int widest_;
  std::int64_t lanes_;
  std::int64_t vectors_;
  std::int64_t count_;
  std::int64_t narrow_vectors_;
  std::int64_t wide_count_;
};

/// A matrix B of `depth` rows and `columns` columns, as it lies in memory.
struct MatrixSource {
  std::int64_t depth = 0;
  std::int64_t columns = 0;
  std::int64_t stride = 0;  ///< floats from one stored row to the next
  bool transposed = false;  ///< stored as [columns, depth]
  /// With `transposed`: the depth is stored as [channel, tap] and is packed as [tap, channel].
  std::int64_t taps = 1;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/gemm_pack.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// In floats.
constexpr std::int64_t packed_matrix_size(simd::Target target, std::int64_t depth, std::int64_t columns) {
  return depth * round_up(columns, simd::lanes_of(target));
}

/// `source` holds floats at any alignment. Products are fastest if `packed` starts on a cache line.
inline void pack_matrix(simd::Target target, const MatrixSource& matrix, const void* source, float* packed) {
  if (matrix.depth == 0) return;
  const auto pack =
      matrix.transposed ? OPKIT_DISPATCH(target, pack_columns) : OPKIT_DISPATCH(target, pack_rows);
  pack(matrix, static_cast<const float*>(source), packed);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
