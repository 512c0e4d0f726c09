// One output pixel of pool.hpp, a channel to a lane.

/// Pools `count` channels from `channel` on, in `Count` vectors. Only a single vector may be partial.
template <bool IsMax, std::size_t Count>
OPKIT_ALWAYS_INLINE void pool_vectors(const PoolWindow& window, std::int64_t channel, std::int64_t count,
                                      float* output) {
  const Floats nothing = IsMax ? broadcast(-infinity) : Floats{};
  Floats totals[Count];
#pragma GCC unroll 4
  for (Floats& total : totals) total = nothing;
  for (std::int64_t row = 0; row < window.rows; ++row) {
    // Summing each row by itself keeps the error of a large window small.
    Floats parts[Count];
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Count; ++v) parts[v] = IsMax ? totals[v] : nothing;
    for (std::int64_t column = 0; column < window.columns; ++column) {
      const float* pixel = window.first + row * window.row_step + column * window.column_step + channel;
#pragma GCC unroll 4
      for (std::size_t v = 0; v < Count; ++v) {
        const Floats value = load_up_to(pixel + v * lanes, count);
        parts[v] = IsMax ? max(value, parts[v]) : parts[v] + value;
      }
    }
#pragma GCC unroll 4
    for (std::size_t v = 0; v < Count; ++v) totals[v] = IsMax ? parts[v] : totals[v] + parts[v];
  }
#pragma GCC unroll 4
  for (std::size_t v = 0; v < Count; ++v) {
    store_up_to(output + channel + v * lanes, IsMax ? totals[v] : totals[v] * window.scale, count);
  }
}

template <bool IsMax>
void pool_pixel(const PoolWindow& window, std::int64_t channels, float* output) {
  constexpr std::int64_t wide = std::int64_t{4} * lanes;
  std::int64_t channel = 0;
  for (; channel + wide <= channels; channel += wide) pool_vectors<IsMax, 4>(window, channel, wide, output);
  for (; channel < channels; channel += lanes)
    pool_vectors<IsMax, 1>(window, channel, channels - channel, output);
}
