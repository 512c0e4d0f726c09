// The loops of kernels/unary.hpp, once per target.

template <MathFunction Function>
OPKIT_ALWAYS_INLINE Floats math_result(Floats x) {
  using F = MathFunction;
  if constexpr (Function == F::exp) return exp(x);
  if constexpr (Function == F::log) return log(x);
  if constexpr (Function == F::erf) return erf(x);
  if constexpr (Function == F::sqrt) return sqrt(x);
  if constexpr (Function == F::reciprocal) return 1.0F / x;
  if constexpr (Function == F::negate) return -x;
  if constexpr (Function == F::square) return x * x;
  if constexpr (Function == F::cube) return x * x * x;
  if constexpr (Function == F::atan) return atan(x);
  if constexpr (Function == F::softplus) return softplus(x);
  if constexpr (Function == F::round) return round(x);
  if constexpr (Function == F::floor) return floor(x);
  if constexpr (Function == F::ceil) return ceil(x);
  return abs(x);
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

template <MathFunction Function>
void math_row(const float* x, float* y, std::int64_t count) {
  if constexpr (Function == MathFunction::sin) {
    angle_row<sin, scalar_sin>(x, y, count);
  } else if constexpr (Function == MathFunction::cos) {
    angle_row<cos, scalar_cos>(x, y, count);
  } else {
    for (std::int64_t i = 0; i < count; i += lanes)
      store_up_to(y + i, math_result<Function>(load_up_to(x + i, count - i)), count - i);
  }
}

template <std::size_t... Codes>
MathRow math_row_among(MathFunction function, std::index_sequence<Codes...> /*codes*/) {
  static constexpr std::array<MathRow, sizeof...(Codes)> rows{math_row<static_cast<MathFunction>(Codes)>...};
  return rows[static_cast<std::size_t>(function)];
}

inline MathRow math_row_of(MathFunction function) {
  return math_row_among(function, std::make_index_sequence<math_function_count>());
}
