// Adapters for the ops that work on bits, as arithmetic.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// The float that integers spell in the layout of IEEE 754. Every NaN comes out as the same one.
inline Term float_from_bits(Term bits, DType dtype) {
  Builder& b = bits.builder();
  const int width = bits_of(dtype);
  const int fraction_bits = dtype == f64 ? 52 : dtype == f32 ? 23 : dtype == f16 ? 10 : 7;
  const std::int64_t unit = std::int64_t{1} << fraction_bits;
  const std::int64_t bias = (std::int64_t{1} << (width - fraction_bits - 2)) - 1;

  const Term number = cast(cast(bits, width == 64 ? i64 : width == 32 ? i32 : i16), i64);
  const Term is_negative = number < 0;
  const Term magnitude = number - cast(is_negative, i64) * integer(b, INT64_MIN >> (64 - width));
  const Term exponent = larger(magnitude / unit, 1);  // a subnormal has that of the least normal number
  const Term significand = cast(magnitude - (exponent - 1) * unit, f64) / unit;
  const Term finite = significand * scalar(b, f64, 2).then(Pow{}, {cast(exponent - bias, f64)});

  using limits = std::numeric_limits<double>;
  const Term infinity_bits = integer(b, (2 * bias + 1) * unit);
  const Term special =
      where(magnitude > infinity_bits, scalar(b, f64, limits::quiet_NaN()), limits::infinity());
  return cast(where(magnitude < infinity_bits, finite, special) * (cast(is_negative, f64) * -2 + 1), dtype);
}

inline Status cast_bits(const BitCast& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.lacks(26)) return {};
  if (x.dtype() == op.to || ((integers | boolean).contains(x.dtype()) && (integers | boolean).contains(op.to)))
    return replace(b, cast(x, op.to));
  if (is_float(x.dtype())) return needs_opset("reading the bits of a float, which may be any NaN,", 26);
  return integers.contains(x.dtype()) && (floats | bf16).contains(op.to) ? replace(b, float_from_bits(x, op.to))
                                                                         : Status();
}

inline Status shift_by_scaling(const BitShift& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
  const DType dtype = b.input(0).dtype;
  const DType wide = dtype == u64 ? u64 : i64;
  const std::int64_t width = bits_of(dtype);
  Ints powers;
  for (std::int64_t bit = 0; bit < width; ++bit) powers.push_back(std::int64_t{1} << bit);
  const Term distance = cast(Term(b, 1), f64);
  const Term factor = cast(gather(ints(b, powers), 0, cast(smaller(distance, width - 1), i64)), wide);
  const Term x = cast(Term(b, 0), wide) * cast(distance < width, wide);
  return replace(b, cast(op.direction == BitShift::Direction::left ? x * factor : x / factor, dtype));
}

inline constexpr int bitwise_since = 18;

/// In two's complement, `~x` is `-1 - x`.
inline Status complement(const BitwiseNot&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(bitwise_since)) return {};
  const Term x(b, 0);
  return replace(b, cast(scalar(b, i64, -1) - cast(x, i64), x.dtype()));
}

/// `x & y` on the lowest `count` bits, at most 32, of two i64s: each bit goes to a place on a further axis.
inline Term common_low_bits(Term x, Term y, int count) {
  Builder& b = x.builder();
  Ints powers;
  for (int bit = 0; bit < count; ++bit) powers.push_back(std::int64_t{1} << bit);
  const auto bits_of_each = [&](Term number) {
    const Term low = number.then(Mod{}, {scalar(b, i64, 2 * static_cast<double>(powers.back()))});
    return (unsqueeze(low, {-1}) / ints(b, powers)).then(Mod{}, {scalar(b, i64, 2)});
  };
  return (bits_of_each(x) * bits_of_each(y) * ints(b, powers))
      .then(ReduceSum{.keepdims = false}, {ints(b, {-1})});
}

inline Term common_bits(Term x, Term y, int count) {
  constexpr int half = 32;
  if (count <= half) return common_low_bits(x, y, count);
  const Term unit = scalar(x.builder(), i64, 0x1p32);
  const auto high = [&](Term number) { return (number - number.then(Mod{}, {unit})) / unit; };
  const Term signed_high = cast(cast(common_low_bits(high(x), high(y), half), i32), i64);
  return signed_high * unit + common_low_bits(x, y, half);
}

template <class T>
Status combine_bits(const T&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(bitwise_since)) return {};
  const DType dtype = b.input(0).dtype;
  const Term x = cast(Term(b, 0), i64);
  const Term y = cast(Term(b, 1), i64);
  const Term common = common_bits(x, y, bits_of(dtype));
  if constexpr (std::is_same_v<T, BitwiseAnd>) return replace(b, cast(common, dtype));
  return replace(b, cast((x - common) + (std::is_same_v<T, BitwiseOr> ? y : y - common), dtype));
}

inline constexpr std::array bitwise{adapter<cast_bits>,
                                    adapter<shift_by_scaling>,
                                    adapter<complement>,
                                    adapter<combine_bits<BitwiseAnd>>,
                                    adapter<combine_bits<BitwiseOr>>,
                                    adapter<combine_bits<BitwiseXor>>};

}  // namespace opkit::adapters
