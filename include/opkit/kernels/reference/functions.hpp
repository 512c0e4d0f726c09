// The functions of one or two elements that the elementwise kernels and the reductions apply.
//
// Each is defined for every argument but an integer divisor of zero: integers wrap, and NaN propagates.
#pragma once

#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <type_traits>

#include "opkit/core/elements.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

/// A boolean as it is read. Files and BitCast can put any byte there, which a `bool` must not hold.
struct Flag {
  std::uint8_t byte;
  constexpr operator bool() const { return byte != 0; }
};

template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, Flag, T>;

/// The attributes of a function that has some.
struct Coefficients {
  float alpha = 0;
  float beta = 0;
};

namespace fn {

/// The type in which arithmetic on a `T` wraps instead of overflowing.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;

template <class T>
constexpr Wrapping<T> wrapping(T x) {
  return static_cast<Wrapping<T>>(x);
}

template <class T>
constexpr bool is_negative(T x) {
  if constexpr (std::is_signed_v<T>) return x < 0;
  return false;
}

inline constexpr auto is_nan = []<class T>(T x) { return opkit::is_nan(x); };

/// Alpha and beta are nonzero to detect the positive and the negative infinity.
inline constexpr auto is_inf = []<class T>(T x, Coefficients detects) {
  return !is_nan(x) && ((detects.alpha != 0 && x > std::numeric_limits<T>::max()) ||
                        (detects.beta != 0 && x < std::numeric_limits<T>::lowest()));
};

inline constexpr auto add = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); };
inline constexpr auto subtract = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); };
inline constexpr auto multiply = []<class T>(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); };
inline constexpr auto negate = []<class T>(T x) { return static_cast<T>(-wrapping(x)); };

/// The lowest integer over -1 would overflow.
template <class T>
constexpr bool is_integer_minus_one(T x) {
  return std::is_integral_v<T> && is_negative(x) && x == static_cast<T>(-1);
}

inline constexpr auto divide = []<class T>(T a, T b) { return is_integer_minus_one(b) ? negate(a) : a / b; };

/// With the sign of `a`.
inline constexpr auto remainder = []<class T>(T a, T b) -> T {
  if constexpr (std::is_integral_v<T>) {
    return is_integer_minus_one(b) ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
};

/// With the sign of `b`.
inline constexpr auto modulo = []<class T>(T a, T b) {
  const T rest = remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? rest + b : rest;
};

template <std::integral T, std::integral Exponent>
constexpr T integer_power(T base, Exponent exponent) {
  if (is_negative(exponent) && base != 1 && base != -1) return 0;
  T result = 1;
  for (; exponent != 0; exponent /= 2, base = multiply(base, base)) {
    if (exponent % 2 != 0) result = multiply(result, base);
  }
  return result;
}

inline constexpr auto power = []<class T, class Exponent>(T base, Exponent exponent) -> T {
  if (exponent == 2) return multiply(base, base);
  if constexpr (std::is_integral_v<T> && std::is_integral_v<Exponent>) {
    return integer_power(base, exponent);
  } else if constexpr (std::is_integral_v<T>) {
    return truncate_to_integer(std::pow(static_cast<double>(base), static_cast<double>(exponent)));
  } else {
    return static_cast<T>(std::pow(base, exponent));
  }
};

inline constexpr auto min = []<class T>(T a, T b) { return b < a || is_nan(b) ? b : a; };
inline constexpr auto max = []<class T>(T a, T b) { return a < b || is_nan(b) ? b : a; };

/// Not from a float to an integer.
template <class To>
inline constexpr auto convert_to = [](auto x) { return static_cast<To>(x); };

inline constexpr auto equal = [](auto a, auto b) { return a == b; };
inline constexpr auto less = [](auto a, auto b) { return a < b; };
inline constexpr auto greater = [](auto a, auto b) { return a > b; };
inline constexpr auto at_most = [](auto a, auto b) { return a <= b; };
inline constexpr auto at_least = [](auto a, auto b) { return a >= b; };

inline constexpr auto invert = [](bool x) { return !x; };
inline constexpr auto both = [](bool a, bool b) { return a && b; };
inline constexpr auto either = [](bool a, bool b) { return a || b; };
inline constexpr auto only_one = [](bool a, bool b) { return a != b; };

inline constexpr auto bit_not = [](auto x) { return ~x; };
inline constexpr auto bit_and = [](auto a, auto b) { return a & b; };
inline constexpr auto bit_or = [](auto a, auto b) { return a | b; };
inline constexpr auto bit_xor = [](auto a, auto b) { return a ^ b; };

inline constexpr auto shift_left = []<class T>(T x, T places) {
  return static_cast<T>(wrapping(places) < 64 ? wrapping(x) << places : 0);
};
inline constexpr auto shift_right = []<class T>(T x, T places) {
  return static_cast<T>(wrapping(places) < 64 ? wrapping(x) >> places : 0);
};

inline constexpr auto abs = []<class T>(T x) {
  if constexpr (std::is_floating_point_v<T>) return std::fabs(x);
  return is_negative(x) ? negate(x) : x;
};

inline constexpr auto sign = []<class T>(T x) {
  return is_nan(x) ? x : static_cast<T>(int{x > 0} - int{is_negative(x)});
};
inline constexpr auto floor = [](auto x) { return std::floor(x); };
inline constexpr auto ceil = [](auto x) { return std::ceil(x); };
inline constexpr auto round = [](auto x) { return std::nearbyint(x); };
inline constexpr auto reciprocal = [](auto x) { return 1 / x; };
inline constexpr auto sqrt = [](auto x) { return std::sqrt(x); };
inline constexpr auto exp = [](auto x) { return std::exp(x); };
inline constexpr auto log = [](auto x) { return std::log(x); };
inline constexpr auto erf = []<class T>(T x) { return static_cast<T>(std::erf(x)); };
inline constexpr auto sin = [](auto x) { return std::sin(x); };
inline constexpr auto cos = [](auto x) { return std::cos(x); };
inline constexpr auto tan = [](auto x) { return std::tan(x); };
inline constexpr auto asin = [](auto x) { return std::asin(x); };
inline constexpr auto acos = [](auto x) { return std::acos(x); };
inline constexpr auto atan = [](auto x) { return std::atan(x); };
inline constexpr auto sinh = [](auto x) { return std::sinh(x); };
inline constexpr auto cosh = [](auto x) { return std::cosh(x); };
inline constexpr auto tanh = [](auto x) { return std::tanh(x); };
inline constexpr auto asinh = [](auto x) { return std::asinh(x); };
inline constexpr auto acosh = [](auto x) { return std::acosh(x); };
inline constexpr auto atanh = [](auto x) { return std::atanh(x); };

inline constexpr auto relu = [](float x) { return max(x, 0.0F); };
inline constexpr auto prelu = [](float x, float slope) { return x < 0 ? x * slope : x; };
inline constexpr auto leaky_relu = [](float x, Coefficients c) { return prelu(x, c.alpha); };
inline constexpr auto elu = [](float x, Coefficients c) { return x < 0 ? c.alpha * std::expm1(x) : x; };
inline constexpr auto clip = [](float x, Coefficients ends) { return min(max(x, ends.alpha), ends.beta); };
inline constexpr auto sigmoid = [](auto x) { return 1 / (1 + std::exp(-x)); };
inline constexpr auto hard_sigmoid = [](float x, Coefficients c) { return clip(c.alpha * x + c.beta, {0, 1}); };
inline constexpr auto hard_swish = [](float x) { return x * hard_sigmoid(x, {1.0F / 6, 0.5F}); };
inline constexpr auto softplus = [](float x) { return relu(x) + std::log1p(std::exp(-std::fabs(x))); };
inline constexpr auto gelu = [](float x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2_v<float>); };

/// Alpha is the bias, and beta the threshold. A whole bias leaves integers exact.
inline constexpr auto shrink = []<std::integral T>(T x, Coefficients c) -> T {
  const auto real = static_cast<double>(x);
  if (!(real < -c.beta || real > c.beta)) return 0;
  const double step = real < -c.beta ? c.alpha : -c.alpha;
  if (step == std::trunc(step)) return add(x, static_cast<T>(truncate_to_integer(step)));
  return static_cast<T>(truncate_to_integer(real + step));
};

}  // namespace fn

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
