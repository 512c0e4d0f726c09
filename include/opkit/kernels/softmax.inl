// The loops of kernels/softmax.hpp, once per target. Subtracting the maximum keeps every exponential at most 1.
// The maximum need not notice a NaN, since the sum will.

/// Returns the sum of exp(x - peak), and stores the terms unless `terms` is null.
inline float sum_exponentials(const float* x, float peak, float* terms, std::int64_t count) {
  Floats total{};
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    const Floats term = softmax_term(load(x + i) - peak);
    if (terms != nullptr) store(terms + i, term);
    total += term;
  }
  if (i < count) {
    const Floats term = softmax_term(load_first_or(x + i, count - i, broadcast(-infinity)) - peak);
    if (terms != nullptr) store_first(terms + i, term, count - i);
    total += term;
  }
  return sum_of_lanes(total);
}

/// At most a `RowBand`.
inline void softmax_rows(bool logarithm, std::int64_t rows, const float* x, float* y, std::int64_t count) {
  std::array<float, RowBand::most_rows> peaks{};
  std::array<float, RowBand::most_rows> totals{};
  for (std::int64_t row = 0; row < rows; ++row)
    peaks[to_size(row)] = fold_row<max>(x + row * count, count, -infinity);
  for (std::int64_t row = 0; row < rows; ++row) {
    float* terms = logarithm ? nullptr : y + row * count;
    totals[to_size(row)] = sum_exponentials(x + row * count, peaks[to_size(row)], terms, count);
  }
  for (std::size_t row = 0; row < to_size(rows); ++row, x += count, y += count) {
    const Floats peak = broadcast(peaks[row]);
    const Floats normalizer = logarithm ? log(broadcast(totals[row])) : broadcast(1 / totals[row]);
    for (std::int64_t i = 0; i < count; i += lanes) {
      const std::int64_t left = count - i;
      store_up_to(
          y + i, logarithm ? load_up_to(x + i, left) - peak - normalizer : load_up_to(y + i, left) * normalizer,
          left);
    }
  }
}

/// At most `lanes` neighbouring columns, one to a lane.
inline void softmax_columns(bool logarithm, const AxisSplit& split, const float* x, float* y,
                            std::int64_t columns) {
  const std::int64_t stride = split.inner;
  const std::int64_t end = split.length * stride;
  Floats peak = broadcast(-infinity);
  for (std::int64_t i = 0; i < end; i += stride) peak = max(peak, load_up_to(x + i, columns));
  Floats total{};
  for (std::int64_t i = 0; i < end; i += stride) {
    const Floats shifted = load_up_to(x + i, columns) - peak;
    const Floats term = softmax_term(shifted);
    store_up_to(y + i, logarithm ? shifted : term, columns);
    total += term;
  }
  const Floats normalizer = logarithm ? log(total) : 1.0F / total;
  for (std::int64_t i = 0; i < end; i += stride) {
    const Floats stored = load_up_to(y + i, columns);
    store_up_to(y + i, logarithm ? stored - normalizer : stored * normalizer, columns);
  }
}
