// The loops of kernels/image_norm.hpp, once per target, a channel to a lane.

/// The sum over the pixels of x - center, or of its square, in two chains to hide the latency.
template <bool Squared>
OPKIT_ALWAYS_INLINE Floats sum_deviations(const float* x, std::int64_t pixels, std::int64_t stride,
                                          std::int64_t width, Floats center) {
  Vectors<2> sums{};
  for (std::int64_t pixel = 0; pixel < pixels; pixel += 2) {
#pragma GCC unroll 2
    for (std::int64_t k = 0; k < 2; ++k) {
      if (pixel + k == pixels) break;
      const Floats deviation = load_up_to(x + (pixel + k) * stride, width) - center;
      sums[to_size(k)] += Squared ? deviation * deviation : deviation;
    }
  }
  return sums[0] + sums[1];
}

/// Each channel's mean over some pixels, and the sum of the squares about it.
inline void measure_channels(const float* x, std::int64_t pixels, std::int64_t channels, float* means,
                             float* squares) {
  for (std::int64_t i = 0; i < channels; i += lanes) {
    const std::int64_t left = channels - i;
    const Floats first = load_up_to(x + i, left);
    const Floats mean =
        first + sum_deviations<false>(x + i, pixels, channels, left, first) / static_cast<float>(pixels);
    store_up_to(means + i, mean, left);
    store_up_to(squares + i, sum_deviations<true>(x + i, pixels, channels, left, mean), left);
  }
}

inline void map_channels(const ChannelMap& map, const float* x, std::int64_t pixels, std::int64_t channels,
                         float* y) {
  const auto [means, gains, biases] = map;
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel, x += channels, y += channels) {
    for (std::int64_t i = 0; i < channels; i += lanes) {
      const std::int64_t left = channels - i;
      const Floats centered = load_up_to(x + i, left) - load_up_to(means + i, left);
      store_up_to(y + i, fma(centered, load_up_to(gains + i, left), load_up_to(biases + i, left)), left);
    }
  }
}
