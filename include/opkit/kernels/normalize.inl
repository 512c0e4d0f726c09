// The loops of kernels/normalize.hpp, once per target.

struct Deviation {
  float center;
  OPKIT_ALWAYS_INLINE Floats operator()(Floats x) const { return x - center; }
};

struct SquaredDeviation {
  float center;
  OPKIT_ALWAYS_INLINE Floats operator()(Floats x) const { return (x - center) * (x - center); }
};

/// Measured from the first element, which keeps the sum small and makes the mean of a constant row exact.
inline float mean_of_row(const float* x, std::int64_t count) {
  return x[0] + sum_row(x, count, Deviation{x[0]}) / static_cast<float>(count);
}

inline Floats inverse_deviation(const float* x, std::int64_t count, float mean, float epsilon) {
  const float variance = sum_row(x, count, SquaredDeviation{mean}) / static_cast<float>(count);
  return 1.0F / sqrt(broadcast(variance + epsilon));
}

/// At most a `RowBand`.
inline void layer_norm_rows(const LayerNormParams& params, std::int64_t rows, const float* x,
                            const float* scale, const float* bias, float* y) {
  const std::int64_t count = params.length;
  std::array<float, RowBand::most_rows> means{};
  std::array<float, RowBand::most_rows> factors{};
  for (std::int64_t row = 0; params.centered && row < rows; ++row)
    means[to_size(row)] = mean_of_row(x + row * count, count);
  for (std::int64_t row = 0; row < rows; ++row)
    factors[to_size(row)] = inverse_deviation(x + row * count, count, means[to_size(row)], params.epsilon)[0];
  for (std::size_t row = 0; row < to_size(rows); ++row, x += count, y += count) {
    const Floats mean = broadcast(means[row]);
    const Floats factor = broadcast(factors[row]);
    for (std::int64_t i = 0; i < count; i += lanes) {
      const std::int64_t left = count - i;
      const Floats offset = bias != nullptr ? load_up_to(bias + i, left) : Floats{};
      store_up_to(y + i, fma((load_up_to(x + i, left) - mean) * factor, load_up_to(scale + i, left), offset),
                  left);
    }
  }
}

inline void normalize_channel(const float* x, float mean, Floats gain, float bias, float* y,
                              std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes)
    store_up_to(y + i, fma(load_up_to(x + i, count - i) - mean, gain, broadcast(bias)), count - i);
}

inline void batch_norm_channel(const BatchNormParams& params, const BatchNormWeights& weights,
                               std::int64_t channel, const float* x, float* y) {
  const Floats gain = weights.scale[channel] / sqrt(broadcast(weights.variance[channel] + params.epsilon));
  normalize_channel(x, weights.mean[channel], gain, weights.bias[channel], y, params.spatial);
}

inline void normalize_group(const GroupNormParams& params, const float* x, const float* scale,
                            const float* bias, float* y) {
  const std::int64_t size = params.channels_per_group * params.spatial;
  const float mean = mean_of_row(x, size);
  const Floats factor = inverse_deviation(x, size, mean, params.epsilon);
  for (std::int64_t channel = 0; channel < params.channels_per_group; ++channel) {
    const std::int64_t start = channel * params.spatial;
    normalize_channel(x + start, mean, factor * scale[channel], bias[channel], y + start, params.spatial);
  }
}
