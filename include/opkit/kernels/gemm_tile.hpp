// The register tile that every matrix product and dense convolution runs on.
//
// A tile keeps a few rows by a few vectors of C in registers. It streams a packed panel of B from the level-2
// cache and broadcasts elements of A from where they lie: A is never packed, and each of its rows is a pointer
// plus a list of segments, which is all that a convolution needs in place of an im2col copy.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "opkit/kernels/gemm_pack.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Consecutive floats of a row of A, counted from the row's pointer. Never empty.
struct Segment {
  std::int64_t begin;
  std::int64_t end;
};

/// One panel of C = clamp(A B + bias + residual), for any number of rows.
struct PanelProduct {
  const float* const* a_rows = nullptr;
  const Segment* segments = nullptr;
  const Segment* segments_end = nullptr;
  const float* b = nullptr;  ///< one row for each float of the segments

  float* const* c_rows = nullptr;
  const float* const* residual_rows = nullptr;  ///< optional; may be `c_rows`
  const float* bias = nullptr;                  ///< optional
  std::int64_t first_column = 0;                ///< in C, the residual and the bias
  std::int64_t columns = 0;
  const simd::Activation* clamp = nullptr;  ///< optional

  bool fetches_output = false;  ///< worth its cost when C or the residual are not in the nearer caches
  /// Memory that the next product will want. Tiles fetch it while they compute, `ahead_step` bytes at a time.
  const std::byte* ahead = nullptr;
  std::int64_t ahead_step = 0;
};

/// Eight sums must be under way to keep two FMA units busy, and more rows would run out of address registers.
/// Without FMA four rows are as fast, and compile sooner.
constexpr int tallest_tile(simd::Target target, int vectors) {
  if (target == simd::Target::portable) return 4;
  return vectors == 1 ? 8 : 6;
}

/// Every tile height divides this.
inline constexpr std::int64_t tile_rows_multiple = 24;

/// Computes the rows in [begin, end) with tiles of one size.
using TileFunction = void (*)(PanelProduct& product, std::int64_t begin, std::int64_t end);
using TilesByHeight = std::array<TileFunction, 8>;

}  // namespace opkit::inline OPKIT_FLAGS::kernels

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/gemm_tile.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/gemm_tile.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/gemm_tile.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/gemm_tile.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Covers a number of rows with tiles of one width.
class Tiling {
 public:
  Tiling(simd::Target target, int vectors, std::int64_t rows)
      : rows_(rows), row_floats_(std::int64_t{vectors} * simd::lanes_of(target)) {
    // Heights differ by one at most, so that no tile is left with too few rows to be efficient.
    const std::int64_t count = ceil_divide(rows, tallest_tile(target, vectors));
    const std::int64_t height = rows / count;
    in_taller_tiles_ = rows % count * (height + 1);
    tile_ = OPKIT_DISPATCH(target, all_tiles.data())[vectors - 1].data() + height - 1;
    ahead_step_ = row_floats_ * std::int64_t{sizeof(float)} / count;
  }

  /// Multiplies by `depth` rows of B, and meanwhile fetches as many again if they lie before `b_end`.
  void multiply(PanelProduct& product, std::int64_t depth, const float* b_end) const {
    const std::int64_t floats = depth * row_floats_;
    const bool has_next = b_end - product.b >= 2 * floats;
    product.ahead = reinterpret_cast<const std::byte*>(product.b + floats);
    product.ahead_step = has_next ? ahead_step_ : 0;
    if (in_taller_tiles_ > 0) tile_[1](product, 0, in_taller_tiles_);
    tile_[0](product, in_taller_tiles_, rows_);
  }

 private:
  std::int64_t rows_;
  std::int64_t row_floats_;
  std::int64_t in_taller_tiles_ = 0;
  std::int64_t ahead_step_ = 0;
  const TileFunction* tile_ = nullptr;  ///< the shorter one; the taller follows it
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
