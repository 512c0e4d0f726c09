// Products of float32 rows with weights of 2, 4 or 8 bits that have a scale for each block of a column.
//
// The weights stay small. A few rows multiply them as they are unpacked, at the speed of memory; for more rows,
// one panel at a time is dequantized for the float GEMM. All arithmetic is in float32.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "opkit/kernels/gemm.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Packed, each vector of columns is a run of blocks. A block is a vector of scales, one of zero points if
/// there are any, and vectors of words, each word with the next levels of its column.
struct BlockProductParams {
  static constexpr std::int64_t word_bits = 32;

  simd::Target target = simd::Target::portable;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;  ///< Fills whole words, as does a block.
  std::int64_t bits = 4;
  std::int64_t block_size = 0;
  bool has_zero_points = false;  ///< If not, they are the middle level.

  constexpr std::int64_t lanes() const { return simd::lanes_of(target); }
  constexpr std::int64_t blocks() const { return ceil_divide(depth, block_size); }
  constexpr std::int64_t words(std::int64_t levels) const { return levels * bits / word_bits; }
  constexpr std::int64_t vector_floats() const {
    return (blocks() * (has_zero_points ? 2 : 1) + words(depth)) * lanes();
  }

  /// In floats.
  constexpr std::int64_t packed_size() const { return ceil_divide(columns, lanes()) * vector_floats(); }
};

struct BlockOperands {
  const float* a = nullptr;
  const float* packed = nullptr;  ///< from `pack_block_column`
  const float* bias = nullptr;    ///< optional
  float* c = nullptr;
  float* scratch = nullptr;  ///< `block_product_scratch_size` floats for each worker
};

/// How many rows share one unpacking.
inline constexpr std::int64_t block_tile_rows = 4;

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/block_product.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct BlockScale {
  float scale;
  std::uint8_t zero_point;
};

/// `levels` are packed into bytes, lowest bits first. `packed` starts out as zeros.
inline void pack_block_column(const BlockProductParams& params, std::int64_t column, const std::byte* levels,
                              FunctionRef<BlockScale(std::int64_t block)> scale_of, float* packed) {
  const std::int64_t lanes = params.lanes();
  float* to = packed + column / lanes * params.vector_floats() + column % lanes;
  std::int64_t next = 0;
  for (std::int64_t block = 0; block < params.blocks(); ++block) {
    const BlockScale scale = scale_of(block);
    to[next++ * lanes] = scale.scale;
    if (params.has_zero_points) to[next++ * lanes] = scale.zero_point;
    const std::int64_t words =
        params.words(std::min(params.block_size, params.depth - block * params.block_size));
    for (std::int64_t word = 0; word < words; ++word, levels += sizeof(float))
      std::memcpy(to + next++ * lanes, levels, sizeof(float));
  }
}

constexpr std::int64_t block_product_scratch_size(const BlockProductParams& params) {
  const bool dequantizes = params.rows > 2 * block_tile_rows;
  return dequantizes ? params.depth * widest_tile(params.target) * params.lanes() : 0;
}

/// For the columns from `first` that make one panel of the float GEMM.
inline void multiply_dequantized(const BlockProductParams& params, const BlockOperands& operands,
                                 std::int64_t first, std::int64_t columns, float* panel) {
  const std::int64_t lanes = params.lanes();
  for (std::int64_t column = 0; column < columns; column += lanes) {
    OPKIT_DISPATCH(params.target, dequantize_blocks)(
        params, operands.packed + (first + column) / lanes * params.vector_floats(), panel + column,
        round_up(columns, lanes));
  }
  GemmParams product = dense_gemm(params.target, params.rows, columns, params.depth);
  product.c_stride = params.columns;
  SerialExecutor serial;
  gemm(product,
       {.a = operands.a,
        .packed_b = panel,
        .bias = operands.bias != nullptr ? operands.bias + first : nullptr,
        .c = operands.c + first},
       serial);
}

inline void block_product(const BlockProductParams& params, const BlockOperands& operands, Executor& executor) {
  const std::int64_t scratch = block_product_scratch_size(params);
  const std::int64_t width = params.lanes() * (scratch > 0 ? widest_tile(params.target) : 1);
  const std::int64_t cost = width * params.depth * ceil_divide(params.rows, block_tile_rows);
  for_ranges(executor, ceil_divide(params.columns, width), cost,
             [&](std::int64_t begin, std::int64_t end, int worker) {
               for (std::int64_t first = begin * width; first < end * width; first += width) {
                 if (scratch > 0) {
                   multiply_dequantized(params, operands, first, std::min(width, params.columns - first),
                                        operands.scratch + worker * scratch);
                 } else {
                   OPKIT_DISPATCH(params.target, multiply_blocks)(params, operands, first);
                 }
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
