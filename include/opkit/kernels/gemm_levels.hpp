// A float32 matrix times one of 2-, 4- or 8-bit levels, which has a scale and a zero point for each block of a
// column. Levels become floats in registers, so the weights stay small in memory and the sums are in float32.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "opkit/kernels/parallel.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Packed, it is panels of columns, the last one padded with zeros. A panel is its blocks in turn; a block is a
/// row of scales, perhaps a row of zero points, and then rows of 32-bit words, each with the next levels of one
/// column.
struct LevelMatrix {
  static constexpr std::int64_t panel = 64;

  std::int64_t depth = 0;
  std::int64_t columns = 0;
  std::int64_t block = 0;  ///< a multiple of 16
  std::int32_t bits = 4;
  bool has_zero_points = false;  ///< without them, it is the middle level

  constexpr std::int64_t blocks() const { return ceil_divide(depth, block); }
  constexpr std::int64_t panels() const { return ceil_divide(columns, panel); }
  constexpr std::int64_t levels_per_word() const { return 32 / bits; }
  constexpr std::int64_t header_rows() const { return has_zero_points ? 2 : 1; }
  constexpr std::int64_t block_floats() const { return (header_rows() + block / levels_per_word()) * panel; }
  constexpr std::int64_t packed_size() const { return panels() * blocks() * block_floats(); }
};

struct LevelProductParams {
  simd::Target target = simd::Target::portable;
  std::int64_t rows = 0;
  LevelMatrix weights;
};

/// Some rows of the output, in the columns of one panel.
struct LevelTile {
  const float* a;
  const float* panel;
  const float* bias;  ///< optional
  float* c;
  std::int64_t rows;
  std::int64_t columns;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/gemm_levels.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/gemm_levels.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/gemm_levels.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/gemm_levels.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Puts one block of one column into `packed`, which starts out as zeros. Its levels have their lowest bits
/// first.
inline void pack_levels(const LevelMatrix& matrix, std::int64_t column, std::int64_t block,
                        const std::byte* levels, float scale, float zero_point, float* packed) {
  constexpr std::int64_t panel = LevelMatrix::panel;
  float* place = packed + (column / panel * matrix.blocks() + block) * matrix.block_floats() + column % panel;
  place[0] = scale;
  if (matrix.has_zero_points) place[panel] = zero_point;
  for (std::int64_t word = 0, words = matrix.block / matrix.levels_per_word(); word < words; ++word)
    std::memcpy(place + (matrix.header_rows() + word) * panel, levels + to_size(word) * sizeof(float),
                sizeof(float));
}

/// c = a weights + bias. The bias is optional.
inline void multiply_levels(const LevelProductParams& params, const float* a, const float* packed,
                            const float* bias, float* c, Executor& executor) {
  const LevelMatrix& matrix = params.weights;
  const auto multiply = OPKIT_DISPATCH(params.target, multiply_level_panel);
  for_ranges(executor, matrix.panels(), matrix.depth * (params.rows + 1) * 8,
             [&](std::int64_t begin, std::int64_t end, int) {
               for (std::int64_t index = begin; index < end; ++index) {
                 const std::int64_t first = index * LevelMatrix::panel;
                 multiply(matrix, {a, packed + index * matrix.blocks() * matrix.block_floats(),
                                   bias != nullptr ? bias + first : nullptr, c + first, params.rows,
                                   std::min(LevelMatrix::panel, matrix.columns - first)});
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
