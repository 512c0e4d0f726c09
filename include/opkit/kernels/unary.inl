// The loops of kernels/unary.hpp, once per target.

OPKIT_ALWAYS_INLINE Floats reciprocal(Floats x) { return 1.0F / x; }
OPKIT_ALWAYS_INLINE Floats negate(Floats x) { return -x; }

template <Floats (*Function)(Floats)>
void math_row(const float* x, float* y, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes)
    store_up_to(y + i, Function(load_up_to(x + i, count - i)), count - i);
}

inline auto math_row_of(MathFunction function) -> void (*)(const float*, float*, std::int64_t) {
  switch (function) {
    case MathFunction::exp: return math_row<exp>;
    case MathFunction::log: return math_row<log>;
    case MathFunction::erf: return math_row<erf>;
    case MathFunction::sqrt: return math_row<sqrt>;
    case MathFunction::reciprocal: return math_row<reciprocal>;
    case MathFunction::negate: return math_row<negate>;
    case MathFunction::abs: break;
  }
  return math_row<abs>;
}
