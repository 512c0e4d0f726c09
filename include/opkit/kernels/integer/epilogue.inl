// The epilogues of epilogue.hpp, for panels of `Width` vectors.

OPKIT_ALWAYS_INLINE Bytes panel_vector(const BytePanel& panel, std::int64_t row, std::size_t v) {
  return load_bytes(panel.row(row) + v * vector_bytes);
}

/// What a vector of sums starts from: the bias, and the share of the input's zero point, given as a level.
OPKIT_ALWAYS_INLINE Ints initial_sums(const BytePanel& panel, std::size_t v, std::uint8_t zero_point) {
  const auto factor = static_cast<std::uint32_t>(dot_offset - zero_point);
  return as_ints(view_as<Bits>(panel_vector(panel, BytePanel::bias, v)) +
                 view_as<Bits>(panel_vector(panel, BytePanel::weight_sum, v)) * factor);
}

OPKIT_ALWAYS_INLINE Bytes to_bytes(const Vectors<quad>& steps, Levels levels) {
  const Bytes rounded = nearest_bytes(steps, levels.zero_point);
  return clamp_bytes(rounded, broadcast_byte(levels.low), broadcast_byte(levels.high)) ^ levels.flip;
}

OPKIT_ALWAYS_INLINE float steps_from_zero(std::uint8_t level, Levels levels) {
  return static_cast<float>(level - levels.zero_point);
}

/// Rounds `own` to its levels, as if it had been stored, and adds the residual.
template <std::size_t Width>
OPKIT_ALWAYS_INLINE void add_levels(Vectors<quad>& own, Levels levels, const LevelSum& sum, Bytes residual) {
  const WideBytes others = interleave(residual ^ sum.residual.flip, Bytes{}, Bytes{}, Bytes{});
  const Floats low = broadcast(steps_from_zero(levels.low, levels));
  const Floats high = broadcast(steps_from_zero(levels.high, levels));
  const Floats offset = broadcast(steps_from_zero(0, sum.residual) * sum.residual_weight);
#pragma GCC unroll 4
  for (std::size_t v = 0; v < Width; ++v) {
    const Floats other = fma(to_floats(others[v]), broadcast(sum.residual_weight), offset);
    own[v] = fma(nearest(clamp(own[v], low, high)), broadcast(sum.own_weight), other);
  }
}

template <std::size_t Width, bool HasResidual>
void finish_levels(const PanelOutput& output, const SumBlock& block, std::int64_t first_pixel,
                   std::int64_t rows) {
  // Copies, since a store of bytes could change anything else.
  const Levels levels = output.params.epilogue.levels;
  const LevelSum sum = output.params.epilogue.sum;
  const std::int64_t stride = output.params.output_channels;
  const std::int64_t columns = output.columns;
  const auto* residual = static_cast<const std::uint8_t*>(output.operands.residual);
  auto* bytes = static_cast<std::uint8_t*>(output.operands.output);
  Vectors<quad> multipliers{};
#pragma GCC unroll 4
  for (std::size_t v = 0; v < Width; ++v)
    multipliers[v] = view_as<Floats>(panel_vector(output.panel, BytePanel::multiplier, v));

  const std::int32_t* sums = block.sums.data();
  std::int64_t at = first_pixel * stride + output.first_column;
  // The residual may be the output, and a partial load stalls if it overlaps a recent partial store.
  std::array<Bytes, SumBlock::most_rows> others;
  for (std::int64_t row = 0; HasResidual && row < rows; ++row)
    others[to_size(row)] = load_bytes_up_to(residual + at + row * stride, columns);
  for (std::int64_t row = 0; row < rows; ++row, at += stride, sums += Width * lanes) {
    Vectors<quad> steps{};
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Width; ++v) steps[v] = to_floats(load(sums + v * lanes)) * multipliers[v];
    if constexpr (HasResidual) add_levels<Width>(steps, levels, sum, others[to_size(row)]);
    store_bytes_up_to(bytes + at, to_bytes(steps, HasResidual ? sum.result : levels), columns);
  }
}

/// For results of 32 bits: floats, or the sums as they are.
inline void finish_words(const PanelOutput& output, const SumBlock& block, std::int64_t first_pixel,
                         std::int64_t rows) {
  const IntegerEpilogue& epilogue = output.params.epilogue;
  const bool keeps_sums = epilogue.result == IntegerEpilogue::Result::sums;
  const std::int64_t stride = output.params.output_channels;
  const std::int64_t sums_stride = output.panel.row_bytes / quad;
  const std::int64_t first = first_pixel * stride + output.first_column;
  const auto* residual = static_cast<const float*>(output.operands.residual);
  auto* words = static_cast<float*>(output.operands.output);
  for (std::int64_t column = 0; column < output.columns; column += lanes) {
    const std::size_t v = to_size(column / lanes);
    const std::int64_t remaining = output.columns - column;
    const Floats multiplier =
        view_as<Floats>(panel_vector(output.panel, BytePanel::multiplier, v)) * output.operands.input_scale;
    const auto shift = view_as<Floats>(panel_vector(output.panel, BytePanel::shift, v));
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t at = first + row * stride + column;
      const Ints sums = load(block.sums.data() + row * sums_stride + column);
      Floats result = keeps_sums ? as_floats(sums) : fma(to_floats(sums), multiplier, shift);
      if (residual != nullptr) result += load_up_to(residual + at, remaining);
      store_up_to(words + at, result, remaining);
    }
  }
  activate_rows(epilogue.activation, words + first, rows, output.columns, stride);
}

template <std::size_t Width>
FinishFunction finish_function(const PanelOutput& output) {
  if (output.params.epilogue.result != IntegerEpilogue::Result::levels) return finish_words;
  return output.operands.residual != nullptr ? finish_levels<Width, true> : finish_levels<Width, false>;
}
