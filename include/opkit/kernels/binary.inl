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

// An operand with a stride of 0 is read from a vector of copies, so one loop with no branch serves every mix.
template <BinaryFunction Function>
void binary_row(const LoopNest::Axis& row, const float* a, const float* b, float* y) {
  const auto [count, a_stride, b_stride] = row;
  const Vectors<2> copies{broadcast(*a), broadcast(*b)};
  if (a_stride == 0) a = reinterpret_cast<const float*>(copies.data());
  if (b_stride == 0) b = reinterpret_cast<const float*>(copies.data() + 1);
  const std::int64_t rest = count % lanes;
#pragma GCC unroll 2
  for (const float* const end = y + count - rest; y != end; y += lanes) {
    store(y, binary_result<Function>(load(a), load(b)));
    a += a_stride * lanes;
    b += b_stride * lanes;
  }
  if (rest > 0) store_first(y, binary_result<Function>(load_first(a, rest), load_first(b, rest)), rest);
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
