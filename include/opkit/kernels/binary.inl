// The loops of kernels/binary.hpp, once per target.

template <BinaryFunction Function>
OPKIT_ALWAYS_INLINE Floats binary_result(Floats a, Floats b) {
  if constexpr (Function == BinaryFunction::subtract) return a - b;
  if constexpr (Function == BinaryFunction::multiply) return a * b;
  if constexpr (Function == BinaryFunction::divide) return a / b;
  if constexpr (Function == BinaryFunction::min) return min_or_nan(a, b);
  if constexpr (Function == BinaryFunction::max) return max_or_nan(a, b);
  if constexpr (Function == BinaryFunction::prelu) return select(less(a, Floats{}), a * b, a);
  return a + b;
}

// Memory sets the pace here, so one loop with predictable branches serves every mix of strides.
template <BinaryFunction Function>
void binary_row(const LoopNest::Axis& row, const float* a, const float* b, float* y) {
  const auto [count, a_stride, b_stride] = row;
  Floats left = broadcast(*a);
  Floats right = broadcast(*b);
  std::int64_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    if (a_stride != 0) left = load(a + i);
    if (b_stride != 0) right = load(b + i);
    store(y + i, binary_result<Function>(left, right));
  }
  if (i == count) return;
  if (a_stride != 0) left = load_first(a + i, count - i);
  if (b_stride != 0) right = load_first(b + i, count - i);
  store_first(y + i, binary_result<Function>(left, right), count - i);
}

inline auto binary_row_of(BinaryFunction function)
    -> void (*)(const LoopNest::Axis&, const float*, const float*, float*) {
  switch (function) {
    case BinaryFunction::add: break;
    case BinaryFunction::subtract: return binary_row<BinaryFunction::subtract>;
    case BinaryFunction::multiply: return binary_row<BinaryFunction::multiply>;
    case BinaryFunction::divide: return binary_row<BinaryFunction::divide>;
    case BinaryFunction::min: return binary_row<BinaryFunction::min>;
    case BinaryFunction::max: return binary_row<BinaryFunction::max>;
    case BinaryFunction::prelu: return binary_row<BinaryFunction::prelu>;
  }
  return binary_row<BinaryFunction::add>;
}
