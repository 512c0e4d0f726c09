// The register tile of gemm_tile.hpp, in every size up to the target's largest.

/// The sums of a tile. Every loop over them is unrolled, so that they stay in registers.
template <std::size_t Rows, std::size_t Width>
using Sums = Floats[Rows][Width];

template <std::size_t Rows, std::size_t Width>
OPKIT_ALWAYS_INLINE void start_sums(const PanelProduct& product, std::int64_t tail, Sums<Rows, Width>& sums) {
#pragma GCC unroll 16
  for (std::size_t v = 0; v < Width; ++v) {
    Floats bias{};
    if (product.bias != nullptr) {
      const float* source = product.bias + product.first_column + v * lanes;
      bias = v + 1 < Width ? load(source) : load_first(source, tail);
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) sums[r][v] = bias;
  }
}

/// Multiplies one column of A by one row of B at a time, and meanwhile fetches the next product's B.
template <std::size_t Rows, std::size_t Width>
struct Accumulator {
  static constexpr std::size_t panel_width = std::min<std::size_t>(Width, widest_tile(this_target));
  static constexpr std::int64_t b_row = panel_width * lanes;
  // Smaller tiles have no load slot to spare, and read B too fast to get ahead of the hardware.
  static constexpr bool fetches_ahead = Rows > 2 && Width > 1;

  const float* const* a_rows;
  const std::byte* ahead;
  std::int64_t ahead_step;
  std::size_t next_panel;

  OPKIT_ALWAYS_INLINE void add(std::int64_t k, const float* b, Sums<Rows, Width>& sums) {
    if constexpr (fetches_ahead) {
      prefetch_to_l2(ahead);
      if constexpr (Width > 2) prefetch_to_l2(ahead + ahead_step / 2);
      ahead += ahead_step;
    }
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const Floats a = broadcast(a_rows[r][k]);
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Width; ++v)
        sums[r][v] = fma(a, load(b + v / panel_width * next_panel + v % panel_width * lanes), sums[r][v]);
    }
  }

  OPKIT_ALWAYS_INLINE void add_all(const PanelProduct& product, Sums<Rows, Width>& sums) {
    const float* b = product.b;
    for (const Segment* segment = product.segments; segment != product.segments_end; ++segment) {
      std::int64_t k = segment->begin;
      const std::int64_t end = segment->end;
      do {
        add(k, b, sums);
        b += b_row;
      } while (++k != end);
    }
  }

  OPKIT_ALWAYS_INLINE void add_live(const PanelProduct& product, const std::uint64_t* word,
                                    Sums<Rows, Width>& sums) {
    const float* b = product.b;
    for (const Segment* segment = product.segments; segment != product.segments_end; ++segment) {
      for (std::int64_t k = segment->begin; k < segment->end; k += LiveBits::word_bits) {
        for (std::uint64_t bits = *word; bits != 0; bits &= bits - 1) {
          const std::int64_t bit = __builtin_ctzll(bits);
          add(opaque(k + bit), b + bit * b_row, sums);
        }
        b += std::min(LiveBits::word_bits, segment->end - k) * b_row;
        word += product.live.step;
      }
    }
  }
};

template <std::size_t Rows, std::size_t Width>
OPKIT_ALWAYS_INLINE void finish_sums(const PanelProduct& product, std::int64_t first_row, std::int64_t tail,
                                     Sums<Rows, Width>& sums) {
  constexpr std::size_t last = Width - 1;
  const std::int64_t column = product.first_column;
  if (product.residual_rows != nullptr) {
    const float* const* residual_rows = product.residual_rows + first_row;
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
      const float* residual = residual_rows[r] + column;
#pragma GCC unroll 16
      for (std::size_t v = 0; v < last; ++v) sums[r][v] += load(residual + v * lanes);
      sums[r][last] += load_first(residual + last * lanes, tail);
    }
  }
  if (product.clamp != nullptr) {
    const Floats low = broadcast(product.clamp->alpha);
    const Floats high = broadcast(product.clamp->beta);
#pragma GCC unroll 8
    for (std::size_t r = 0; r < Rows; ++r) {
#pragma GCC unroll 16
      for (std::size_t v = 0; v < Width; ++v) sums[r][v] = clamp(sums[r][v], low, high);
    }
  }
  float* const* c_rows = product.c_rows + first_row;
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
    float* c = c_rows[r] + column;
#pragma GCC unroll 16
    for (std::size_t v = 0; v < last; ++v) store(c + v * lanes, sums[r][v]);
    store_up_to(c + last * lanes, sums[r][last], tail);
  }
}

/// Asks for what a tile's epilogue will touch, which then arrives while the tile computes.
OPKIT_NOINLINE inline void fetch_output(const PanelProduct& product, std::int64_t first_row, int rows,
                                        int width) {
  constexpr int line_floats = 16;
  for (std::int64_t row = first_row; row < first_row + rows; ++row) {
    const float* c = product.c_rows[row] + product.first_column;
    const float* residual =
        product.residual_rows != nullptr ? product.residual_rows[row] + product.first_column : c;
    for (int i = 0; i < width * lanes; i += line_floats) {
      prefetch(c + i);
      prefetch(residual + i);
    }
  }
}

/// Computes the rows in [begin, end), `Rows` at a time.
template <std::size_t Rows, std::size_t Width>
void multiply_tiles(PanelProduct& product, std::int64_t begin, std::int64_t end, std::int64_t first_tile) {
  const std::int64_t tail = product.columns - std::int64_t{(Width - 1) * lanes};
  Accumulator<Rows, Width> accumulator{nullptr, product.ahead, product.ahead_step, to_size(product.next_panel)};
  for (std::int64_t row = begin, tile = first_tile; row != end; row += std::int64_t{Rows}, ++tile) {
    if (product.fetches_output) fetch_output(product, row, Rows, Width);
    Sums<Rows, Width> sums;
    start_sums(product, tail, sums);
    accumulator.a_rows = opaque(product.a_rows + row);
    if (skips_zeros(this_target, Width) && product.live.words != nullptr) {
      accumulator.add_live(product, product.live.words + tile, sums);
    } else {
      accumulator.add_all(product, sums);
    }
    finish_sums(product, opaque(row), tail, sums);
  }
  product.ahead = accumulator.ahead;
}

template <std::size_t Width, std::size_t... Row>
constexpr TilesByHeight tiles_of_width(std::index_sequence<Row...> /*heights*/) {
  return {multiply_tiles<Row + 1, Width>...};
}

template <std::size_t... Vector>
constexpr auto tiles_by_width(std::index_sequence<Vector...> /*widths*/) {
  return std::array{
      tiles_of_width<Vector + 1>(std::make_index_sequence<tallest_tile(this_target, Vector + 1)>{})...};
}

/// By width, then by height, each less one.
inline constexpr auto all_tiles = tiles_by_width(std::make_index_sequence<widest_tile(this_target)>{});

template <std::size_t Rows>
inline constexpr TileFunction joined_tile =
    multiply_tiles<Rows, std::size_t{joined_panels(Rows)} * widest_tile(this_target)>;

/// By height, less one.
inline constexpr std::array joined_tiles{joined_tile<1>, joined_tile<2>};
