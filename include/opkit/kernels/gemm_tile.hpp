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

/// Which floats of its segments a tile multiplies: a bit for each, in words that start anew with each segment.
/// A tile's words are `step` apart, and those of the next tile follow them.
struct LiveBits {
  static constexpr std::int64_t word_bits = 64;

  const std::uint64_t* words = nullptr;  ///< null for all
  std::int64_t step = 0;
  std::int64_t speedup_in_16ths = 16;  ///< how much sooner a tile ends for what it leaves out
};

/// One panel of C = clamp(A B + bias + residual), for any number of rows.
struct PanelProduct {
  const float* const* a_rows = nullptr;
  const Segment* segments = nullptr;
  const Segment* segments_end = nullptr;
  const float* b = nullptr;     ///< one row for each float of the segments
  std::int64_t next_panel = 0;  ///< floats from `b` to the same row of the next panel, for joined panels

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

  LiveBits live{};  ///< made for `Tiling(target, widest_tile(target), rows)`
};

/// Eight sums must be under way to keep two FMA units busy, and more rows would run out of address registers.
/// Without FMA four rows are as fast, and compile sooner.
constexpr int tallest_tile(simd::Target target, int vectors) {
  if (target == simd::Target::portable) return 4;
  return vectors == 1 ? 8 : 6;
}

/// Whether tiles of a width can leave out zeros. Those of one vector have other heights, and too little to
/// gain.
constexpr bool skips_zeros(simd::Target target, int vectors) {
  return target != simd::Target::portable && vectors > 1;
}

/// A row or two have too few sums in one panel, so their tile takes this many of the widest at once. Several
/// streams also come from main memory faster than one: 25 GB/s for four and 16 for one, on Zen 3.
constexpr int joined_panels(std::int64_t rows) { return rows <= 2 ? static_cast<int>(4 / rows) : 1; }

/// Every tile height divides this.
inline constexpr std::int64_t tile_rows_multiple = 24;

/// Computes the rows in [begin, end) with tiles of one size, which are numbered from `first_tile`.
using TileFunction = void (*)(PanelProduct& product, std::int64_t begin, std::int64_t end,
                              std::int64_t first_tile);
using TilesByHeight = std::array<TileFunction, 8>;

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/gemm_tile.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Covers a number of rows with tiles of one width.
class Tiling {
 public:
  /// `vectors` are those of a panel, or of `joined_panels`.
  Tiling(simd::Target target, int vectors, std::int64_t rows)
      : rows_(rows), height_(rows), row_floats_(std::int64_t{vectors} * simd::lanes_of(target)) {
    if (vectors > widest_tile(target)) {
      tile_ = OPKIT_DISPATCH(target, joined_tiles.data()) + rows - 1;
      return;
    }
    ahead_step_ = row_floats_ * std::int64_t{sizeof(float)};
    if (rows > tallest_tile(target, vectors)) {
      // Heights differ by one at most, so that no tile is left with too few rows to be efficient.
      count_ = ceil_divide(rows, tallest_tile(target, vectors));
      height_ = rows / count_;
      taller_ = rows % count_;
      ahead_step_ /= count_;
    }
    tile_ = OPKIT_DISPATCH(target, all_tiles.data())[vectors - 1].data() + height_ - 1;
  }

  std::int64_t count() const { return count_; }
  std::int64_t first_row(std::int64_t tile) const { return tile * height_ + std::min(tile, taller_); }

  /// Multiplies by `depth` rows of B, and meanwhile fetches as many again if they lie before `b_end`.
  void multiply(PanelProduct& product, std::int64_t depth, const float* b_end) const {
    const std::int64_t floats = depth * row_floats_;
    const bool has_next = b_end - product.b >= 2 * floats;
    product.ahead = reinterpret_cast<const std::byte*>(product.b + floats);
    product.ahead_step = has_next ? ahead_step_ * product.live.speedup_in_16ths / 16 : 0;
    if (taller_ > 0) tile_[1](product, 0, first_row(taller_), 0);
    tile_[0](product, first_row(taller_), rows_, taller_);
  }

 private:
  std::int64_t rows_;
  std::int64_t height_;  ///< of the shorter tiles
  std::int64_t row_floats_;
  std::int64_t count_ = 1;
  std::int64_t taller_ = 0;  ///< how many tiles have a row more
  std::int64_t ahead_step_ = 0;
  const TileFunction* tile_ = nullptr;  ///< the shorter one; the taller follows it
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
