// The loops of short_sums.hpp. A table of norms or limits has 16 bits for each pair of bytes of a row, so the
// two sums of an octet appear twice.

/// Raises an octet's entries of a table to the largest that any filter has.
OPKIT_ALWAYS_INLINE void raise_entries(std::byte* entries, UnsignedShorts x) {
  x = max_shorts(x, view_as<UnsignedShorts>(broadcast_quad(reinterpret_cast<const std::uint8_t*>(entries))));
  x = max_shorts(x, view_as<UnsignedShorts>(swap_lanes<4>(view_as<Floats>(x))));
  x = max_shorts(x, view_as<UnsignedShorts>(swap_lanes<2>(view_as<Floats>(x))));
  x = max_shorts(x, view_as<UnsignedShorts>(swap_lanes<1>(view_as<Floats>(x))));
  std::memcpy(entries, &x, octet);
}

/// Raises two tables to the squared norms of a panel's weights, saturated. The first counts the positive or the
/// negative weights of a sum, which is enough for inputs of one sign, and the second counts all.
inline void raise_squared_norms(const BytePanel& panel, std::int64_t depth, std::byte* one_sided,
                                std::byte* whole) {
  for (std::int64_t position = 0; position < depth; position += octet) {
    UnsignedShorts largest_side{};
    UnsignedShorts largest_whole{};
    for (std::size_t v = 0; v < to_size(panel.row_bytes / vector_bytes); ++v) {
      UnsignedShorts positive{};
      UnsignedShorts negative{};
#pragma GCC unroll 2
      for (std::int64_t half = 0; half < 2; ++half) {
        const Bytes w = panel_vector(panel, BytePanel::weights + position / quad + half, v);
        const Bytes below = w & view_as<Bytes>(w >= signed_flip);
        positive += view_as<UnsignedShorts>(multiply_pairs(w - below, w - below));
        negative = saturating_add(negative, -view_as<UnsignedShorts>(multiply_pairs(-below, below)));
      }
      largest_side = max_shorts(largest_side, max_shorts(positive, negative));
      largest_whole = max_shorts(largest_whole, saturating_add(positive, negative));
    }
    raise_entries(one_sided + position, largest_side);
    raise_entries(whole + position, largest_whole);
  }
}

/// Replaces each squared norm of weights by the largest safe squared norm of the inputs' halves, rounded down.
inline void norms_to_limits(std::byte* table, std::int64_t width) {
  // A complement or a dropped bit moves each of four numbers by one at most, and so their norm by two.
  constexpr double slack = 2;
  for (std::int64_t at = 0; at < width; at += std::int64_t{sizeof(std::uint16_t)}) {
    std::uint16_t entry = 0;
    std::memcpy(&entry, table + at, sizeof entry);
    const double half_norm = (INT16_MAX / (std::sqrt(entry + 1.0) + slack) - slack) / 2;
    entry = static_cast<std::uint16_t>(std::min<double>(half_norm * half_norm, UINT16_MAX));
    std::memcpy(table + at, &entry, sizeof entry);
  }
}

/// A bit for each octet that must spill.
OPKIT_ALWAYS_INLINE unsigned octets_over(Bytes distances, UnsignedShorts limits) {
  const Bytes halves = distances >> 1;  // so that they are signed bytes too
  const auto squares = view_as<UnsignedShorts>(multiply_pairs(halves, halves));
  const auto norms = squares + view_as<UnsignedShorts>(swap_lanes<1>(view_as<Floats>(squares)));
  return differing_octets(view_as<Bytes>(max_shorts(norms, limits)), view_as<Bytes>(limits));
}

/// Moves the high nibbles of some octets of a vector that has been stored into spills.
inline Spill* spill_octets(unsigned which, std::uint8_t* distances, std::int64_t row, std::int64_t position,
                           Spill* spill) {
  constexpr std::uint64_t low_nibbles = 0x0F0F'0F0F'0F0F'0F0F;
  for (; which != 0; which &= which - 1, ++spill) {
    const std::int64_t at = position + std::countr_zero(which) * octet;
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, distances + at, octet);
    const std::uint64_t low = bytes & low_nibbles;
    std::memcpy(distances + at, &low, octet);
    *spill = {static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(at),
              view_as<std::array<std::uint8_t, octet>>(bytes >> 4 & low_nibbles)};
  }
  return spill;
}

/// Copies each window's segments side by side, and pads the row with the centre. Stores reach up to a vector
/// past what they are meant to write, where later ones follow.
inline void gather_rows(const ByteWindows& windows, std::int64_t first_row, const DistanceBlock& block) {
  // Copies, since a store of bytes could change anything else.
  const ByteWindows from = windows;
  const std::int64_t pitch = block.pitch();
  const Bytes padding = broadcast_byte(block.centre);
  const std::int64_t reach = from.segments.back() + from.segment_bytes + vector_bytes;
  std::uint8_t* line = block.bytes;
  for (const std::uint8_t* start : Span<const std::uint8_t*>::of(from.starts + first_row, block.rows)) {
    start += from.first_channel;
    const bool is_near_end = from.image_end - start < reach;
    std::uint8_t* to = std::exchange(line, line + pitch);
    for (const std::int64_t offset : from.segments) {
      if (is_near_end) [[unlikely]] {
        std::copy_n(start + offset, from.segment_bytes, to);
      } else {
        std::int64_t i = 0;
        do store_bytes(to + i, load_bytes(start + offset + i));
        while ((i += vector_bytes) < from.segment_bytes);
      }
      to += from.segment_bytes;
    }
    store_bytes(to, padding);
  }
}

template <bool HasSigns>
void measure_distances(const std::byte* limits, DistanceBlock& block) {
  const Bytes centre = broadcast_byte(block.centre);
  const std::int64_t width = block.width;
  const std::int64_t rows = block.rows;
  const std::int64_t pitch = block.pitch();
  std::uint8_t* const bytes = block.bytes;
  Spill* spill = block.spills;
  std::array<Ints, SumBlock::most_rows> below;
  if constexpr (HasSigns) below.fill(Ints{});
  // Down the columns, so that neighbouring spills add to different sums and need not wait for each other.
  for (std::int64_t position = 0; position < width; position += vector_bytes) {
    const auto limit = view_as<UnsignedShorts>(load_bytes(limits + position));
    std::uint8_t* line = bytes;
    for (std::int64_t row = 0; row < rows; ++row, line += pitch) {
      Bytes distances = load_bytes(line + position);
      if constexpr (HasSigns) {
        const Bytes shortfall = max_bytes(distances, centre) - distances;
        distances = max_bytes(distances, centre) - centre + shortfall;
        below[to_size(row)] += sum_octets(shortfall);
        store_bytes(line + position, distances);
        store_bytes(line + width + position, view_as<Bytes>(shortfall != 0));
      }
      if (const unsigned over = octets_over(distances, limit); over != 0) [[unlikely]]
        spill = spill_octets(over, line, row, position, spill);
    }
  }
  block.spills_end = spill;
  for (std::size_t row = 0; HasSigns && row < to_size(rows); ++row)
    block.corrections[row] = below[row][0] + below[row][2] + below[row][4] + below[row][6];
}

/// Completes a block whose place and size are set.
inline void fill_distances(const ByteWindows& windows, std::int64_t first_row, const std::byte* limits,
                           DistanceBlock& block) {
  gather_rows(windows, first_row, block);
  (block.centre != 0 ? measure_distances<true> : measure_distances<false>)(limits, block);
}

/// The 16-bit sums of an octet, with `Width` vectors of filters whose second quads follow `step` bytes on.
template <bool HasSigns, std::size_t Width>
class OctetWeights {
 public:
  OPKIT_ALWAYS_INLINE OctetWeights(const std::byte* weights, std::int64_t step) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 2 * Width; ++i)
      quads_[i / Width][i % Width] =
          load_bytes((i < Width ? weights : weights + step) + i % Width * vector_bytes);
  }

  OPKIT_ALWAYS_INLINE std::array<Shorts, Width> times(const std::uint8_t* distances,
                                                      const std::uint8_t* signs) const {
    std::array<Shorts, Width> sums{};
#pragma GCC unroll 2
    for (std::size_t half = 0; half < 2; ++half) {
      const Bytes x = broadcast_quad(distances + half * quad);
      const Bytes complement = HasSigns ? broadcast_quad(signs + half * quad) : Bytes{};
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Width; ++v) sums[v] += multiply_pairs(x, quads_[half][v] ^ complement);
    }
    return sums;
  }

 private:
  std::array<std::array<Bytes, Width>, 2> quads_;
};

/// Six sums, four vectors of weights and what is under way take the sixteen registers.
inline constexpr std::int64_t short_tile_rows = 3;

/// What the tiles of one panel share.
struct ShortTiles {
  BytePanel panel;
  WideBytes initial;
  const std::byte* ahead;  ///< The next panel, which tiles fetch `ahead_step` bytes at a time.
  std::int64_t ahead_step;
};

/// Computes `Width` vectors from `first` on, of the rows in [begin, end), `Rows` at a time.
template <bool HasSigns, std::size_t Rows, std::size_t Width>
OPKIT_NOINLINE void multiply_short_tiles(ShortTiles& tiles, const DistanceBlock& block, std::size_t first,
                                         std::int64_t begin, std::int64_t end, std::int32_t* results) {
  const std::int64_t step = tiles.panel.row_bytes;
  const std::int64_t pitch = block.pitch();
  const std::int64_t width = block.width;
  const std::int64_t ahead_step = tiles.ahead_step;
  const std::byte* ahead = tiles.ahead;
  for (std::int64_t row = begin; row != end; row += std::int64_t{Rows}) {
    IntegerSums<Rows, Width> sums;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Rows * Width; ++i) {
      sums[i / Width][i % Width] =
          wrapping_add(tiles.initial[first + i % Width],
                       broadcast_int(HasSigns ? block.corrections[to_size(row) + i / Width] : 0));
    }
    const std::byte* weights = tiles.panel.row(BytePanel::weights) + first * vector_bytes;
    const std::uint8_t* distances = block.bytes + row * pitch;
    const std::uint8_t* const last = distances + block.depth;
    do {
      if constexpr (Rows > 1) prefetch_to_l2(std::exchange(ahead, ahead + ahead_step));
      const OctetWeights<HasSigns, Width> octets(weights, step);
#pragma GCC unroll 4
      for (std::size_t r = 0; r < Rows; ++r) {
        const std::uint8_t* at = distances + static_cast<std::int64_t>(r) * pitch;
        const std::array<Shorts, Width> shorts = octets.times(at, at + width);
#pragma GCC unroll 2
        for (std::size_t v = 0; v < Width; ++v) sums[r][v] = add_pairs(sums[r][v], shorts[v], 1);
      }
      weights += 2 * step;
    } while ((distances += octet) != last);
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Rows * Width; ++i)
      store(results + (to_size(row) + i / Width) * to_size(step / quad) + (first + i % Width) * lanes,
            sums[i / Width][i % Width]);
  }
  tiles.ahead = ahead;
}

template <bool HasSigns, std::size_t Width>
void multiply_columns(ShortTiles& tiles, const DistanceBlock& block, std::size_t first, std::int32_t* results) {
  const std::int64_t in_tall = block.rows - block.rows % short_tile_rows;
  multiply_short_tiles<HasSigns, short_tile_rows, Width>(tiles, block, first, 0, in_tall, results);
  if (in_tall < block.rows)
    multiply_short_tiles<HasSigns, 1, Width>(tiles, block, first, in_tall, block.rows, results);
}

template <bool HasSigns, std::size_t Width>
void add_spills(const BytePanel panel, const DistanceBlock& block, std::int32_t* results) {
  constexpr std::int16_t nibble = 16;
  const std::uint8_t* signs = block.bytes + block.width;
  const std::int64_t pitch = block.pitch();
  for (const Spill *spill = block.spills, *end = block.spills_end; spill != end; ++spill) {
    const OctetWeights<HasSigns, Width> octets(panel.row(BytePanel::weights + spill->position / quad),
                                               panel.row_bytes);
    const std::array<Shorts, Width> shorts = octets.times(
        spill->high_nibbles.data(), HasSigns ? signs + spill->row * pitch + spill->position : nullptr);
    std::int32_t* sums = results + spill->row * Width * lanes;
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Width; ++v)
      store(sums + v * lanes, add_pairs(load(sums + v * lanes), shorts[v], nibble));
  }
}

template <bool HasSigns, std::size_t Width>
void multiply_distances_of(Span<DistanceBlock> blocks, std::int64_t first_pixel,
                           const std::uint32_t* window_sums, const PanelJob& job) {
  const auto& [output, bytes_ahead] = job;
  const DistanceBlock& last = blocks.back();
  const std::int64_t tall_tiles = ((blocks.size() - 1) * SumBlock::most_rows + last.rows) / short_tile_rows;
  const std::int64_t steps =
      std::max<std::int64_t>(tall_tiles * std::int64_t{(Width + 1) / 2} * last.depth / octet, 1);
  ShortTiles tiles{
      output.panel, {}, output.panel.row(BytePanel::weights + last.depth / quad), bytes_ahead / steps};
  for (std::size_t v = 0; v < Width; ++v)
    tiles.initial[v] =
        initial_sums(output.panel, v, static_cast<std::uint8_t>(output.input_zero_level() - last.centre));

  const FinishFunction finish = finish_function<Width>(output);
  SumBlock results;
  std::int64_t row = 0;
  for (const DistanceBlock& block : blocks) {
    for (std::size_t first = 0; first + 1 < Width; first += 2)
      multiply_columns<HasSigns, 2>(tiles, block, first, results.sums.data());
    if constexpr (Width % 2 != 0) multiply_columns<HasSigns, 1>(tiles, block, Width - 1, results.sums.data());
    add_spills<HasSigns, Width>(output.panel, block, results.sums.data());
    if (output.params.has_wide_weights)
      add_weight_offsets(output.panel, window_sums + row, block.rows, results.sums.data());
    finish(output, results, first_pixel + row, block.rows);
    row += block.rows;
  }
}

template <bool HasSigns>
inline constexpr std::array distance_multipliers{
    &multiply_distances_of<HasSigns, 1>, &multiply_distances_of<HasSigns, 2>,
    &multiply_distances_of<HasSigns, 3>, &multiply_distances_of<HasSigns, 4>};

/// Only wide weights need `window_sums`, which are counted from the centre.
inline void multiply_distances(Span<DistanceBlock> blocks, std::int64_t first_pixel,
                               const std::uint32_t* window_sums, const PanelJob& job) {
  const auto& by_width = blocks.front().centre != 0 ? distance_multipliers<true> : distance_multipliers<false>;
  by_width[to_size(job.output.panel.row_bytes / vector_bytes - 1)](blocks, first_pixel, window_sums, job);
}
