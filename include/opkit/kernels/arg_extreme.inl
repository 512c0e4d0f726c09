// The loops of kernels/arg_extreme.hpp, once per target. They find the largest of `sign * x`.

struct Signed {
  float sign;
  OPKIT_ALWAYS_INLINE Floats operator()(Floats x) const { return x * sign; }
};

OPKIT_ALWAYS_INLINE Floats raised_record(Floats record, Floats x) { return select(less(record, x), x, record); }

/// Vectors find the block that sets the record, and only that block is searched.
inline std::int64_t arg_extreme_of_row(float sign, const float* x, std::int64_t count) {
  constexpr std::int64_t block = std::int64_t{16} * lanes;
  float record = sign * x[0];
  std::int64_t best = 0;
  for (std::int64_t first = 0; first < count; first += block) {
    const float peak =
        fold_row<raised_record>(x + first, std::min(+block, count - first), -infinity, Signed{sign});
    if (peak > record) {
      record = peak;
      best = first;
    }
  }
  if (reference::fn::is_nan(record)) return 0;
  while (best + 1 < count && sign * x[best] != record) ++best;
  return best;
}

/// At most a strip of neighbouring columns, one to a lane.
inline void arg_extremes_of_columns(float sign, const AxisSplit& split, const float* x, std::int64_t columns,
                                    std::int64_t* indices) {
  std::array<float, ArgExtremeParams::strip_width> record_room;
  std::array<std::int32_t, ArgExtremeParams::strip_width> row_room;
  float* const records = record_room.data();
  std::int32_t* const rows = row_room.data();
  for (std::int64_t i = 0; i < columns; i += lanes) {
    store(records + i, load_up_to(x + i, columns - i) * sign);
    store(rows + i, Ints{});
  }
  const auto [outer, length, stride] = split;
  for (std::int32_t row = 1; row < length; ++row) {
    for (std::int64_t i = 0; i < columns; i += lanes) {
      const Floats candidates = load_up_to(x + row * stride + i, columns - i) * sign;
      const Mask is_record = less(load(records + i), candidates);
      store(records + i, select(is_record, candidates, load(records + i)));
      store(rows + i, as_ints(select(is_record, as_floats(broadcast_int(row)), as_floats(load(rows + i)))));
    }
  }
  std::copy_n(rows, columns, indices);
}
