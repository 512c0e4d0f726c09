// The loops of kernels/reduce.hpp, once per target.

template <Floats (*Combine)(Floats, Floats)>
void fold_columns(const AxisSplit& split, const float* x, float* y, std::int64_t columns) {
  constexpr std::int64_t band = 16;  // rows combined in registers; few enough for the prefetcher to follow
  const std::int64_t stride = split.inner;
  for (std::int64_t top = 0; top < split.length; top += band) {
    const std::int64_t bottom = top + band < split.length ? top + band : split.length;
    for (std::int64_t i = 0; i < columns; i += lanes) {
      const std::int64_t left = columns - i;
      Floats total = load_up_to(x + top * stride + i, left);
      for (std::int64_t row = top + 1; row < bottom; ++row)
        total = Combine(total, load_up_to(x + row * stride + i, left));
      store_up_to(y + i, top == 0 ? total : Combine(load_up_to(y + i, left), total), left);
    }
  }
}

/// A short row is folded as a column even when it is alone, so that its result does not depend on the batch.
inline bool is_long_row(const AxisSplit& split) { return split.inner == 1 && !ShortRows::suit(split); }

template <Floats (*Combine)(Floats, Floats)>
void extreme_of_strip(const AxisSplit& split, const float* x, float* y, std::int64_t columns) {
  if (is_long_row(split)) {
    *y = fold_row<Combine>(x, split.length, *x);
  } else {
    fold_columns<Combine>(split, x, y, columns);
  }
}

inline void sum_of_strip(const AxisSplit& split, const float* x, float* y, std::int64_t columns,
                         float divisor) {
  if (is_long_row(split)) {
    *y = sum_row(x, split.length) / divisor;
    return;
  }
  fold_columns<add>(split, x, y, columns);
  for (std::int64_t i = 0; i < columns; i += lanes)
    store_up_to(y + i, load_up_to(y + i, columns - i) / divisor, columns - i);
}

inline void reduce_strip(const ReduceParams& params, const float* x, float* y, std::int64_t columns) {
  const AxisSplit& split = params.split;
  switch (params.function) {
    case ReduceFunction::sum: sum_of_strip(split, x, y, columns, 1); break;
    case ReduceFunction::mean: sum_of_strip(split, x, y, columns, static_cast<float>(split.length)); break;
    case ReduceFunction::min: extreme_of_strip<min_or_nan>(split, x, y, columns); break;
    case ReduceFunction::max: extreme_of_strip<max_or_nan>(split, x, y, columns); break;
  }
}
