// The loops of depthwise.hpp. Each computes one line of outputs, for as many channels as a vector has bytes.

OPKIT_ALWAYS_INLINE WideBytes initial_channel_sums(const PanelOutput& output) {
  const std::uint8_t zero_point = output.input_zero_level();
  return {initial_sums(output.panel, 0, zero_point), initial_sums(output.panel, 1, zero_point),
          initial_sums(output.panel, 2, zero_point), initial_sums(output.panel, 3, zero_point)};
}

OPKIT_ALWAYS_INLINE void add_taps(WideBytes& sums, const WideBytes& taps, const std::byte* weights) {
#pragma GCC unroll 4
  for (std::size_t v = 0; v < quad; ++v)
    sums[v] = dot(sums[v], unsigned_operand(view_as<Bytes>(taps[v])),
                  signed_operand(load_bytes(weights + v * vector_bytes)));
}

OPKIT_ALWAYS_INLINE void store_sums(SumBlock& block, std::int64_t row, const WideBytes& sums) {
#pragma GCC unroll 4
  for (std::size_t v = 0; v < quad; ++v) store(block.sums.data() + row * vector_bytes + v * lanes, sums[v]);
}

/// Reads the columns of a sliding window. The fourth byte of each quad has no weight.
struct ColumnReader {
  SlidingLines lines;
  std::int64_t first_channel;
  std::int64_t channels;
  std::int64_t stride;
  std::int64_t width;
  Bytes flip;
  Ints padding;

  OPKIT_ALWAYS_INLINE WideBytes operator()(std::int64_t x) const {
    if (static_cast<std::uint64_t>(x) >= static_cast<std::uint64_t>(width)) [[unlikely]]
      return {padding, padding, padding, padding};
    const std::int64_t at = x * stride + first_channel;
    const Bytes last = load_bytes_up_to(lines[2] + at, channels) ^ flip;
    return interleave(load_bytes_up_to(lines[0] + at, channels) ^ flip,
                      load_bytes_up_to(lines[1] + at, channels) ^ flip, last, last);
  }
};

/// The weights of a sliding window in the form that `dot` takes, by column and then by vector.
class SlidingWeights {
 public:
  OPKIT_ALWAYS_INLINE explicit SlidingWeights(const BytePanel& panel) {
#pragma GCC unroll 12
    for (std::size_t i = 0; i < weights_.size(); ++i)
      weights_[i] = signed_operand(panel_vector(panel, BytePanel::weights, i));
  }

  OPKIT_ALWAYS_INLINE Ints add(Ints sums, Ints inputs, std::size_t column, std::size_t v) const {
    return dot(sums, unsigned_operand(view_as<Bytes>(inputs)), weights_[column * quad + v]);
  }

  OPKIT_ALWAYS_INLINE WideBytes add(const WideBytes& sums, const WideBytes& inputs, std::size_t column) const {
    return {add(sums[0], inputs[0], column, 0), add(sums[1], inputs[1], column, 1),
            add(sums[2], inputs[2], column, 2), add(sums[3], inputs[3], column, 3)};
  }

 private:
  std::array<DotOperand, sliding_side * quad> weights_;
};

/// Each column of inputs is read once, and added to all the windows that are open over it.
template <int Stride>
void slide_window(const SlidingLines& lines, const PanelOutput& output, std::int64_t first_pixel) {
  const IntegerProductParams& params = output.params;
  const Bytes flip = broadcast_byte(params.input_flip);
  const ColumnReader read{lines,
                          output.first_column,
                          output.columns,
                          params.groups,
                          params.x.input,
                          flip,
                          view_as<Ints>(flip ^ output.operands.input_zero_point)};
  const WideBytes initial = initial_channel_sums(output);
  const SlidingWeights weights(output.panel);
  const FinishFunction finish = finish_function<quad>(output);
  std::int64_t x = params.x.position(0);
  // The sums of the windows that have had one column and two.
  WideBytes begun = weights.add(initial, read(x++), 0);
  WideBytes nearly_done{};
  if constexpr (Stride == 1) {
    const WideBytes column = read(x++);
    nearly_done = weights.add(begun, column, 1);
    begun = weights.add(initial, column, 0);
  }
  SumBlock block;
  for (std::int64_t done = 0; done < params.x.output; done += SumBlock::most_rows) {
    const std::int64_t rows = std::min(SumBlock::most_rows, params.x.output - done);
    for (std::int64_t row = 0; row < rows; ++row) {
      if constexpr (Stride == 2) nearly_done = weights.add(begun, read(x++), 1);
      const WideBytes column = read(x++);
#pragma GCC unroll 4
      for (std::size_t v = 0; v < quad; ++v) {
        store(block.sums.data() + row * vector_bytes + v * lanes, weights.add(nearly_done[v], column[v], 2, v));
        if constexpr (Stride == 1) nearly_done[v] = weights.add(begun[v], column[v], 1, v);
        begun[v] = weights.add(initial[v], column[v], 0, v);
      }
    }
    finish(output, block, first_pixel + done, rows);
  }
}

/// Adds the first `count` bytes of each quad, as `dot` sees them.
OPKIT_ALWAYS_INLINE void add_inputs(WideBytes& sums, const WideBytes& taps, std::int64_t count) {
  static constexpr std::array<std::uint8_t, 2 * quad> ones_then_zeros{1, 1, 1, 1};
  const DotOperand ones =
      signed_operand(broadcast_quad(ones_then_zeros.data() + (count < quad ? quad - count : 0)));
#pragma GCC unroll 4
  for (std::size_t v = 0; v < quad; ++v)
    sums[v] = dot(sums[v], unsigned_operand(view_as<Bytes>(taps[v])), ones);
}

template <bool HasWideWeights>
OPKIT_ALWAYS_INLINE void add_window(WideBytes& sums, const std::uint8_t* first, Span<std::int64_t> offsets,
                                    const PanelOutput& output) {
  const std::int64_t channels = output.columns;
  WideBytes inputs{};
  for (std::int64_t k = 0; k < offsets.size(); k += quad) {
    const WideBytes taps = interleave(
        load_bytes_up_to(first + offsets[k], channels), load_bytes_up_to(first + offsets[k + 1], channels),
        load_bytes_up_to(first + offsets[k + 2], channels), load_bytes_up_to(first + offsets[k + 3], channels));
    add_taps(sums, taps, output.panel.row(BytePanel::weights + k / quad));
    if constexpr (HasWideWeights) add_inputs(inputs, taps, output.params.taps() - k);
  }
  if constexpr (HasWideWeights) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < quad; ++v)
      sums[v] = wrapping_add(
          sums[v],
          as_ints(as_bits(inputs[v]) * view_as<Bits>(panel_vector(output.panel, BytePanel::weight_offset, v))));
  }
}

template <bool HasWideWeights>
void gather_windows(const TapLine& line, const PanelOutput& output, std::int64_t first_pixel) {
  const std::int64_t width = output.params.x.output;
  const WideBytes initial = initial_channel_sums(output);
  const FinishFunction finish = finish_function<quad>(output);
  SumBlock block;
  for (std::int64_t done = 0; done < width; done += SumBlock::most_rows) {
    const std::int64_t rows = std::min(SumBlock::most_rows, width - done);
    for (std::int64_t row = 0; row < rows; ++row) {
      WideBytes sums = initial;
      add_window<HasWideWeights>(sums, line.first + (done + row) * line.pixel_step + output.first_column,
                                 line.taps, output);
      store_sums(block, row, sums);
    }
    finish(output, block, first_pixel + done, rows);
  }
}
