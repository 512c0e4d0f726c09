// The register tile of dense.hpp, in every size up to the target's largest.

/// What the tiles of one panel share.
struct IntegerTiles {
  const ByteWindows& windows;
  BytePanel panel;
  WideBytes initial;
  const std::byte* ahead;  ///< The next panel, which tiles fetch `ahead_step` bytes at a time.
  std::int64_t ahead_step;
};

template <std::size_t Rows, std::size_t Width>
using IntegerSums = Ints[Rows][Width];  // NOLINT(modernize-avoid-c-arrays): std::array compiles far slower here

template <class Dot, std::size_t Rows, std::size_t Width>
OPKIT_ALWAYS_INLINE void add_quad(const std::uint8_t* const* starts, std::int64_t offset,
                                  const std::byte* weights, IntegerSums<Rows, Width>& sums) {
  std::array<typename Dot::Operand, Width> w;
#pragma GCC unroll 4
  for (std::size_t v = 0; v < Width; ++v) w[v] = Dot::weights(load_bytes(weights + v * vector_bytes));
#pragma GCC unroll 8
  for (std::size_t r = 0; r < Rows; ++r) {
    const auto a = Dot::inputs(broadcast_quad(starts[r] + offset));
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Width; ++v) sums[r][v] = Dot::add(sums[r][v], a, w[v]);
  }
}

/// Computes the rows in [begin, end), `Rows` at a time.
template <class Dot, std::size_t Rows, std::size_t Width>
void multiply_integer_tiles(IntegerTiles& tiles, std::int64_t begin, std::int64_t end, std::int32_t* block) {
  const ByteWindows& windows = tiles.windows;
  const std::byte* ahead = tiles.ahead;
  const std::int64_t ahead_step = tiles.ahead_step;
  for (std::int64_t row = begin; row != end; row += std::int64_t{Rows}) {
    IntegerSums<Rows, Width> sums;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < Rows * Width; ++i) sums[i / Width][i % Width] = tiles.initial[i % Width];

    const std::uint8_t* const* starts = opaque(windows.starts + row);
    const std::byte* weights = tiles.panel.row(BytePanel::weights);
    const std::int64_t* segment = windows.segments.begin();
    do {
      std::int64_t offset = *segment + windows.first_channel;
      const std::int64_t last = offset + windows.segment_bytes;
      do {
        if constexpr (Rows > 2 && Width > 1) prefetch_to_l2(std::exchange(ahead, ahead + ahead_step));
        add_quad<Dot>(starts, offset, weights, sums);
        weights += Width * vector_bytes;
      } while ((offset += quad) < last);
    } while (++segment != windows.segments.end());

#pragma GCC unroll 32
    for (std::size_t i = 0; i < Rows * Width; ++i) store(block + i * lanes, sums[i / Width][i % Width]);
    block += Rows * Width * lanes;
  }
  tiles.ahead = ahead;
}

/// The sum of each window, as `dot` sees its bytes.
inline void sum_windows(const ByteWindows& windows, std::uint32_t* sums) {
  const std::int64_t bytes = windows.segment_bytes;
  const DotOperand ones = signed_operand(broadcast_byte(1));
  // What `dot` subtracts from the zeros that fill a segment's last vector.
  const auto excess = static_cast<std::uint32_t>(windows.segments.size() *
                                                 (round_up(bytes, vector_bytes) - bytes) * dot_offset);
  for (std::int64_t row = 0; row < windows.count; ++row) {
    Ints partial{};
    for (const std::int64_t offset : windows.segments) {
      const std::uint8_t* segment = windows.starts[row] + offset + windows.first_channel;
      for (std::int64_t i = 0; i < bytes; i += vector_bytes)
        partial = dot(partial, unsigned_operand(load_bytes_up_to(segment + i, bytes - i)), ones);
    }
    std::uint32_t sum = excess;
    for (int lane = 0; lane < lanes; ++lane) sum += as_bits(partial)[lane];
    sums[row] = sum;
  }
}

/// Makes up for the zero points that wide weights still have.
inline void add_weight_offsets(const BytePanel& panel, const std::uint32_t* window_sums, std::int64_t rows,
                               std::int32_t* block) {
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::size_t v = 0; v < to_size(panel.row_bytes / vector_bytes); ++v, block += lanes) {
      const Bits products = view_as<Bits>(panel_vector(panel, BytePanel::weight_offset, v)) * window_sums[row];
      store(block, wrapping_add(load(block), as_ints(products)));
    }
  }
}

/// The sums, a row of weights and a quad of inputs must fit the registers, and an operand may take two.
template <class Dot>
constexpr int tallest_integer_tile(std::size_t width) {
  if (sizeof(typename Dot::Operand) > sizeof(Bytes)) return 4;
  return width < widest_integer_tile(this_target) - 1 ? 8 : 6;
}

template <class Dot, std::size_t Width, std::size_t... Row>
constexpr auto integer_tiles(std::index_sequence<Row...> /*heights*/) {
  return std::array{&multiply_integer_tiles<Dot, Row + 1, Width>...};
}

template <class Dot, std::size_t Width>
void multiply_panel_of(const ByteWindows& windows, const std::uint32_t* window_sums, const PanelJob& job) {
  const auto& [output, bytes_ahead] = job;
  constexpr int tallest = tallest_integer_tile<Dot>(Width);
  static constexpr auto by_height = integer_tiles<Dot, Width>(std::make_index_sequence<tallest>{});
  // Heights differ by one at most, so that no tile is left with too few rows to be efficient.
  const std::int64_t count = ceil_divide(windows.count, tallest);
  const std::int64_t shorter = windows.count / count;
  const std::int64_t in_taller = windows.count % count * (shorter + 1);

  const BytePanel& panel = output.panel;
  const std::int64_t quads = windows.segments.size() * ceil_divide(windows.segment_bytes, quad);
  IntegerTiles tiles{windows, panel, {}, panel.row(BytePanel::weights + quads), bytes_ahead / (count * quads)};
  for (std::size_t v = 0; v < Width; ++v) tiles.initial[v] = initial_sums(panel, v, output.input_zero_level());

  const FinishFunction finish = finish_function<Width>(output);
  SumBlock block;
  for (std::int64_t row = 0; row < windows.count;) {
    const std::int64_t height = row < in_taller ? shorter + 1 : shorter;
    const std::int64_t end =
        std::min(row + SumBlock::most_rows / tallest * height, row < in_taller ? in_taller : windows.count);
    by_height[to_size(height - 1)](tiles, row, end, block.sums.data());
    if (output.params.has_wide_weights)
      add_weight_offsets(panel, window_sums + row, end - row, block.sums.data());
    finish(output, block, windows.first_pixel + row, end - row);
    row = end;
  }
}

template <class Dot, std::size_t... Vector>
constexpr auto panel_multipliers(std::index_sequence<Vector...> /*widths*/) {
  return std::array{&multiply_panel_of<Dot, Vector + 1>...};
}

/// Only wide weights need `window_sums`.
inline void multiply_panel(const ByteWindows& windows, const std::uint32_t* window_sums, const PanelJob& job) {
  using Widths = std::make_index_sequence<widest_integer_tile(this_target)>;
  static constexpr auto standard = panel_multipliers<StandardDot>(Widths{});
  static constexpr auto optional = panel_multipliers<OptionalDot>(Widths{});
  const auto& by_width = job.output.params.uses_optional_dot ? optional : standard;
  by_width[to_size(job.output.panel.row_bytes / vector_bytes - 1)](windows, window_sums, job);
}
