// The loops of kernels/unary.hpp, once per target.

OPKIT_ALWAYS_INLINE Floats reciprocal(Floats x) { return 1.0F / x; }
OPKIT_ALWAYS_INLINE Floats negate(Floats x) { return -x; }
OPKIT_ALWAYS_INLINE Floats square(Floats x) { return x * x; }
OPKIT_ALWAYS_INLINE Floats cube(Floats x) { return x * x * x; }

template <Floats (*Function)(Floats)>
void math_row(const float* x, float* y, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes)
    store_up_to(y + i, Function(load_up_to(x + i, count - i)), count - i);
}

/// Angles too large for the vector function are rare, and go to the C library one at a time.
template <Floats (*Function)(Floats), float (*OfLargeAngle)(float)>
void angle_row(const float* x, float* y, std::int64_t count) {
  constexpr std::int64_t block = 256;
  for (std::int64_t first = 0; first < count; first += block) {
    const std::int64_t end = count - first < block ? count : first + block;
    Floats largest{};
    for (std::int64_t i = first; i < end; i += lanes) largest = max(abs(load_up_to(x + i, end - i)), largest);
    // Negated, because on some targets a NaN wins the maximum and hides the other angles.
    const bool has_large = !(max_of_lanes(largest) <= largest_angle);
    for (std::int64_t i = first; i < end; i += lanes) {
      const Floats angles = load_up_to(x + i, end - i);
      store_up_to(y + i, Function(angles), end - i);
      for (std::int64_t lane = 0; has_large && lane < lanes_for(end - i); ++lane) {
        if (std::fabs(angles[lane]) > largest_angle) y[i + lane] = OfLargeAngle(angles[lane]);
      }
    }
  }
}

inline float scalar_sin(float x) { return std::sin(x); }
inline float scalar_cos(float x) { return std::cos(x); }

inline auto math_row_of(MathFunction function) -> void (*)(const float*, float*, std::int64_t) {
  switch (function) {
    case MathFunction::exp: return math_row<exp>;
    case MathFunction::log: return math_row<log>;
    case MathFunction::erf: return math_row<erf>;
    case MathFunction::sqrt: return math_row<sqrt>;
    case MathFunction::reciprocal: return math_row<reciprocal>;
    case MathFunction::negate: return math_row<negate>;
    case MathFunction::square: return math_row<square>;
    case MathFunction::cube: return math_row<cube>;
    case MathFunction::atan: return math_row<atan>;
    case MathFunction::softplus: return math_row<softplus>;
    case MathFunction::round: return math_row<round>;
    case MathFunction::floor: return math_row<floor>;
    case MathFunction::ceil: return math_row<ceil>;
    case MathFunction::sin: return angle_row<sin, scalar_sin>;
    case MathFunction::cos: return angle_row<cos, scalar_cos>;
    case MathFunction::abs: break;
  }
  return math_row<abs>;
}
