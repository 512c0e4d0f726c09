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

/// Computes `rows` rows of a panel that is `vectors` wide, from `depth` rows of B. Meanwhile it fetches as much
/// of B again, from what follows them before `b_end`.
inline void multiply_panel(simd::Target target, PanelProduct& product, int vectors, std::int64_t rows,
                           std::int64_t depth, const float* b_end) {
  OPKIT_DISPATCH(target, multiply_panel)(product, vectors, rows, depth, b_end);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
