// The register tiles of gemm_levels.hpp, a column to a lane.

template <int Rows, int Width>
using LevelSums = std::array<Vectors<Width>, std::size_t{Rows}>;

/// Adds the depths from `begin` to `end`, which are one block.
template <int Rows, int Width>
OPKIT_ALWAYS_INLINE void add_level_block(const LevelMatrix& matrix, const float* block,
                                         const std::array<const float*, std::size_t{Rows}>& a,
                                         std::int64_t begin, std::int64_t end, LevelSums<Rows, Width>& sums) {
  const int bits = matrix.bits;
  const Bits shift = as_bits(broadcast_int(bits));
  const Bits mask = as_bits(broadcast_int((1 << bits) - 1));
  const std::int64_t levels = matrix.levels_per_word();
  Vectors<Width> scales;
  Vectors<Width> offsets;
#pragma GCC unroll 4
  for (std::size_t v = 0; v < Width; ++v) {
    scales[v] = load(block + v * lanes);
    offsets[v] = -scales[v] * (matrix.has_zero_points ? load(block + LevelMatrix::panel + v * lanes)
                                                      : to_floats(broadcast_int(1 << (bits - 1))));
  }
  const float* row = block + matrix.header_rows() * LevelMatrix::panel;
  for (std::int64_t k = begin; k < end; row += LevelMatrix::panel) {
    std::array<Bits, std::size_t{Width}> words;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Width; ++v) words[v] = as_bits(load(row + v * lanes));
    for (const std::int64_t stop = std::min(k + levels, end); k < stop; ++k) {
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Width; ++v) {
        const Floats weights = fma(to_floats(as_ints(words[v] & mask)), scales[v], offsets[v]);
        words[v] >>= shift;
#pragma GCC unroll 8
        for (std::size_t r = 0; r < Rows; ++r) sums[r][v] = fma(broadcast(a[r][k]), weights, sums[r][v]);
      }
    }
  }
}

/// Rows past the tile's last repeat it, and are not stored.
template <int Rows, int Width>
void multiply_level_tile(const LevelMatrix& matrix, const LevelTile& tile) {
  std::array<const float*, std::size_t{Rows}> a;
  for (int r = 0; r < Rows; ++r)
    a[to_size(r)] = tile.a + std::min<std::int64_t>(r, tile.rows - 1) * matrix.depth;
  const std::int64_t block_floats = matrix.block_floats();
  for (std::int64_t column = 0; column < tile.columns; column += std::int64_t{Width} * lanes) {
    LevelSums<Rows, Width> sums{};
    const float* block = tile.panel + column;
    for (std::int64_t k = 0; k < matrix.depth; k += matrix.block, block += block_floats)
      add_level_block<Rows, Width>(matrix, block, a, k, std::min(k + matrix.block, matrix.depth), sums);
#pragma GCC unroll 4
    for (int v = 0; v < Width; ++v) {
      const std::int64_t first = column + std::int64_t{v} * lanes;
      if (first >= tile.columns) break;
      const Floats bias = tile.bias != nullptr ? load_up_to(tile.bias + first, tile.columns - first) : Floats{};
#pragma GCC unroll 8
      for (int r = 0; r < Rows; ++r) {
        if (r < tile.rows)
          store_up_to(tile.c + r * matrix.columns + first, sums[to_size(r)][to_size(v)] + bias,
                      tile.columns - first);
      }
    }
  }
}

/// One row alone takes a wider tile, to keep enough sums under way.
inline void multiply_level_panel(const LevelMatrix& matrix, LevelTile all) {
  constexpr int tallest = registers / 4;
  for (std::int64_t row = 0; row < all.rows;) {
    LevelTile tile = all;
    tile.a += row * matrix.depth;
    tile.c += row * matrix.columns;
    tile.rows = all.rows - row <= 2 ? 1 : std::min<std::int64_t>(tallest, all.rows - row);
    (tile.rows == 1 ? multiply_level_tile<1, 4> : multiply_level_tile<tallest, 2>)(matrix, tile);
    row += tile.rows;
  }
}
