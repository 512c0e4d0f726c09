// The loops of kernels/attention.hpp, once per target. Rows of scores are padded to whole vectors.

/// Turns each row into exp(logit - largest logit), where logit = scale * score + mask, and notes its sum.
inline void weigh_scores(const AttentionParams& params, const float* mask, std::int64_t rows, float* scores,
                         std::int64_t stride, float* totals) {
  const std::int64_t keys = params.keys;
  const Floats scale = broadcast(params.scale);
  const float forcing_level = params.forcing_level;
  for (std::int64_t row = 0; row < rows; ++row) {
    float* logits = scores + row * stride;
    const float* offsets = mask != nullptr ? mask + row * params.mask.row : nullptr;
    const bool has_offsets = offsets != nullptr && params.mask_spans_keys;
    const Floats shared_offset = broadcast(offsets != nullptr ? *offsets : 0);
    Floats peak = broadcast(-infinity);
    for (std::int64_t i = 0; i < keys; i += lanes) {
      const Floats offset = has_offsets ? load_up_to(offsets + i, keys - i) : shared_offset;
      Floats logit = fma(load(logits + i), scale, offset);
      if (forcing_level > -infinity) logit = select(less(offset, broadcast(forcing_level)), offset, logit);
      if (keys - i < lanes) logit = select(first_lanes(keys - i), logit, broadcast(-infinity));
      store(logits + i, logit);
      peak = max(peak, logit);
    }
    totals[row] = max_of_lanes(peak);
  }
  // A loop of its own, so that no row waits for its maximum.
  for (std::int64_t row = 0; row < rows; ++row) {
    float* logits = scores + row * stride;
    totals[row] = sum_exponentials(logits, totals[row], logits, round_up(keys, lanes));
    if (params.zeroes_nan_weights && __builtin_isnan(totals[row])) {
      std::fill_n(logits, keys, 0.0F);
      totals[row] = 1;
    }
  }
}

inline void divide_rows(float* y, std::int64_t rows, std::int64_t columns, std::int64_t stride,
                        const float* divisors) {
  for (std::int64_t row = 0; row < rows; ++row) {
    const float factor = 1 / divisors[row];
    float* line = y + row * stride;
    for (std::int64_t i = 0; i < columns; i += lanes)
      store_up_to(line + i, load_up_to(line + i, columns - i) * factor, columns - i);
  }
}

/// Q K' for a few queries, as dot products.
inline void score_unpacked(const AttentionParams& params, const float* q, const float* k, float* scores,
                           std::int64_t stride) {
  const std::int64_t size = params.key_size;
  for (std::int64_t row = 0; row < params.queries; ++row) {
    const float* query = q + row * params.q.row;
    for (std::int64_t index = 0; index < params.keys; ++index) {
      const float* key = k + index * params.k.row;
      Floats sum{};
      for (std::int64_t i = 0; i < size; i += lanes)
        sum = fma(load_up_to(query + i, size - i), load_up_to(key + i, size - i), sum);
      scores[row * stride + index] = sum_of_lanes(sum);
    }
  }
}

/// The weighted sum of the values for a few queries, a band of values at a time so that they are read in order.
inline void mix_unpacked(const AttentionParams& params, const float* weights, std::int64_t stride,
                         const float* v, float* y) {
  constexpr std::int64_t band = 8;
  for (std::int64_t row = 0; row < params.queries; ++row) {
    const float* weight = weights + row * stride;
    float* result = y + row * params.y.row;
    for (std::int64_t first = 0; first < params.keys; first += band) {
      const std::int64_t last = std::min(first + band, params.keys);
      for (std::int64_t i = 0; i < params.value_size; i += lanes) {
        const std::int64_t left = params.value_size - i;
        Floats sum{};
        for (std::int64_t index = first; index < last; ++index)
          sum = fma(broadcast(weight[index]), load_up_to(v + index * params.v.row + i, left), sum);
        store_up_to(result + i, first == 0 ? sum : load_up_to(result + i, left) + sum, left);
      }
    }
  }
}
