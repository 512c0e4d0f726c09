// The loops of block_product.hpp. Each walks down one vector of columns.

/// Reads packed blocks. A level is never converted: masked into the mantissa of a power of two whose last place
/// under it is 1, it is that much above the power, and one subtraction removes the power and the zero point.
template <std::size_t LevelBits>
class BlockReader {
 public:
  static constexpr std::size_t per_word = BlockProductParams::word_bits / LevelBits;

  OPKIT_ALWAYS_INLINE BlockReader(const float* packed, bool has_zero_points)
      : next_(packed), has_zero_points_(has_zero_points) {}

  /// Returns the block's scales.
  OPKIT_ALWAYS_INLINE Floats start_block() {
    const Floats scales = take();
    const Floats zero_points = has_zero_points_ ? take() : broadcast(1 << (LevelBits - 1));
#pragma GCC unroll 8
    for (std::size_t k = 0; k < per_half; ++k) origins_[k] = in_register(zero_points + power(k));
    return scales;
  }

  OPKIT_ALWAYS_INLINE Bits next_word() {
    constexpr std::uintptr_t bytes_ahead = 2048;
    prefetch(reinterpret_cast<const void*>(
        reinterpret_cast<std::uintptr_t>(next_) +
        bytes_ahead));  // NOLINT(performance-no-int-to-ptr): it may lie past the end
    return as_bits(take());
  }

  /// Level `index` of a word, less the zero point.
  OPKIT_ALWAYS_INLINE Floats level(Bits word, std::size_t index) const {
    const std::size_t k = index % per_half;
    const Bits half = index < per_half ? word : word >> (per_half * LevelBits);
    const std::uint32_t mask = ((1U << LevelBits) - 1) << (k * LevelBits);
    return as_floats((half & mask) | as_bits(broadcast(power(k)))) - origins_[k];
  }

 private:
  static constexpr std::size_t per_half = per_word / 2;

  OPKIT_ALWAYS_INLINE static float power(std::size_t k) {
    return static_cast<float>(1U << (mantissa_bits - k * LevelBits));
  }
  OPKIT_ALWAYS_INLINE Floats take() {
    next_ += lanes;
    return load(next_ - lanes);
  }

  const float* next_;
  bool has_zero_points_;
  std::array<Floats, per_half> origins_{};
};

template <std::size_t LevelBits>
void dequantize_blocks_of(const BlockProductParams& params, const float* packed, float* to,
                          std::int64_t stride) {
  BlockReader<LevelBits> reader(packed, params.has_zero_points);
  for (std::int64_t first = 0; first < params.depth; first += params.block_size) {
    const Floats scales = reader.start_block();
    for (std::int64_t words = params.words(std::min(params.block_size, params.depth - first)); words > 0;
         --words) {
      const Bits word = reader.next_word();
#pragma GCC unroll 16
      for (std::size_t k = 0; k < reader.per_word; ++k, to += stride) store(to, reader.level(word, k) * scales);
    }
  }
}

inline void dequantize_blocks(const BlockProductParams& params, const float* packed, float* to,
                              std::int64_t stride) {
  const auto apply = params.bits == 2   ? dequantize_blocks_of<2>
                     : params.bits == 4 ? dequantize_blocks_of<4>
                                        : dequantize_blocks_of<8>;
  apply(params, packed, to, stride);
}

/// Adds the products of `Rows` rows with one vector of columns to `totals`.
template <std::size_t LevelBits, std::size_t Rows>
void add_block_products(const BlockProductParams& params, const float* packed, const float* const* rows,
                        Floats* totals) {
  // Several sums are under way for each row, to hide their latency.
  constexpr std::size_t chains = block_tile_rows / Rows;
  BlockReader<LevelBits> reader(packed, params.has_zero_points);
  for (std::int64_t at = 0; at < params.depth;) {
    const Floats scales = reader.start_block();
    Vectors<block_tile_rows> sums{};
    for (const std::int64_t end = std::min(at + params.block_size, params.depth); at < end;
         at += std::int64_t{reader.per_word}) {
      const Bits word = reader.next_word();
#pragma GCC unroll 16
      for (std::size_t k = 0; k < reader.per_word; ++k) {
        const Floats level = reader.level(word, k);
#pragma GCC unroll 4
        for (std::size_t r = 0; r < Rows; ++r) {
          Floats& sum = sums[r * chains + k % chains];
          sum = fma(broadcast((rows[r] + at)[k]), level, sum);
        }
      }
    }
    if constexpr (Rows == 1) sums[0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
#pragma GCC unroll 4
    for (std::size_t r = 0; r < Rows; ++r) totals[r] = fma(sums[r], scales, totals[r]);
  }
}

template <std::size_t Rows>
constexpr auto block_products_for(std::int64_t bits) {
  return bits == 2   ? add_block_products<2, Rows>
         : bits == 4 ? add_block_products<4, Rows>
                     : add_block_products<8, Rows>;
}

/// All rows, for the vector of columns that starts at `column`.
inline void multiply_blocks(const BlockProductParams& params, const BlockOperands& operands,
                            std::int64_t column) {
  const std::int64_t remaining = params.columns - column;
  const Floats bias = operands.bias != nullptr ? load_up_to(operands.bias + column, remaining) : Floats{};
  for (std::int64_t first = 0; first < params.rows; first += block_tile_rows) {
    const std::int64_t count = std::min(block_tile_rows, params.rows - first);
    std::array<const float*, block_tile_rows> rows{};
    for (std::int64_t r = 0; r < block_tile_rows; ++r)
      rows[to_size(r)] = operands.a + (first + std::min(r, count - 1)) * params.depth;
    Vectors<block_tile_rows> totals{bias, bias, bias, bias};
    const auto add_products =
        count == 1 ? block_products_for<1>(params.bits) : block_products_for<block_tile_rows>(params.bits);
    add_products(params, operands.packed + column / lanes * params.vector_floats(), rows.data(), totals.data());
    for (std::int64_t r = 0; r < count; ++r)
      store_up_to(operands.c + (first + r) * params.columns + column, totals[to_size(r)], remaining);
  }
}
