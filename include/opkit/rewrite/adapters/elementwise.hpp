// Adapters for arithmetic, comparisons and casts.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// Before opset 8 the inputs have one shape.
inline bool needs_broadcasting(const NodeView& node, OpsetChange opsets) {
  const auto differs_from_first = [&](const Value* x) {
    return !x->type.has_rank || x->type.dims != node.input(0).dims;
  };
  return opsets.loses(8) && node.inputs.size() > 1 &&
         std::any_of(node.inputs.begin(), node.inputs.end(), differs_from_first);
}

template <class T>
Status sum_in_pairs(const T& op, Builder& b, OpsetChange opsets) {
  return needs_broadcasting(b, opsets) ? op.decompose(b) : Status();
}

/// Min and Max took no integers before opset 12.
template <class Extreme>
Status choose_extreme(const Extreme&, Builder& b, OpsetChange opsets) {
  if (needs_broadcasting(b, opsets)) return needs_opset("broadcasting", 8);
  if (!opsets.lacks(12) || !is_integral(b.input(0).dtype)) return {};
  Term best(b, 0);
  for (std::int64_t k = 1; k < b.inputs.size(); ++k) {
    const Term next(b, k);
    best = where(std::is_same_v<Extreme, Max> ? next > best : next < best, next, best);
  }
  return replace(b, best);
}

/// As attributes, absent bounds are those of f32, which are too narrow for f64.
inline Status state_open_bounds(const Clip& op, Builder& b, OpsetChange opsets) {
  if (opsets.lacks(12) && is_integral(b.input(0).dtype)) return op.decompose(b);
  if (!opsets.loses(11) || b.input(0).dtype != f64 || (b.has_input(Clip::min) && b.has_input(Clip::max)))
    return {};
  return op.decompose(b);
}

/// Before opset 12, the base and the exponent are floats of one type.
inline Status unify_power(const Pow& op, Builder& b, OpsetChange opsets) {
  const Term base(b, 0);
  const Term exponent(b, 1);
  if (!opsets.lacks(12) || (base.dtype() == exponent.dtype() && is_float(base.dtype()))) return {};
  if (base.dtype() == undefined || exponent.dtype() == undefined)
    return opsets.loses(12) ? needs_opset("an input of unknown type", 12) : Status();
  constexpr std::int64_t most_factors = 8;
  const std::int64_t factors = b.integer(1).value_or(0);
  if (base.dtype() == i64) {
    if (factors < 1 || factors > most_factors || exponent.rank() > base.rank())
      return needs_opset("a base of i64", 12);
    Term power = base;
    for (std::int64_t k = 1; k < factors; ++k) power = power * base;
    return replace(b, power);
  }
  const bool is_small = factors >= 1 && factors <= most_factors;
  const DType common = is_float(base.dtype()) && is_small ? base.dtype() : f64;
  return replace(b, cast(cast(base, common).then(op, {cast(exponent, common)}), base.dtype()));
}

/// Less and Greater took no integers before opset 9. Rounding keeps the order against a small number.
template <class Comparison>
Status compare_as_floats(const Comparison& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9) || !is_integral(b.input(0).dtype)) return {};
  const auto is_small = [&](std::int64_t k) {
    return b.integer(k) && b.integer(k) == static_cast<std::int32_t>(*b.integer(k));
  };
  const DType real = is_small(0) || is_small(1) ? f64 : float_holding(b.input(0).dtype);
  return real == undefined ? Status() : replace(b, cast(Term(b, 0), real).then(op, {cast(Term(b, 1), real)}));
}

/// Equal took no floats before opset 11.
inline Status equal_by_order(const Equal&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || !is_float(b.input(0).dtype)) return {};
  const Term x(b, 0);
  const Term y(b, 1);
  const Term is_unordered = x.then(IsNaN{}).then(Or{}, {y.then(IsNaN{})});
  return replace(b, (x < y).then(Or{}, {x > y}).then(Or{}, {is_unordered}).then(Not{}));
}

/// Options that matter only for other target types.
inline Status drop_idle_options(const Cast& op, Builder& b, OpsetChange opsets) {
  Cast plain = op;
  if (opsets.lacks(19) && !float8s.contains(op.to)) plain.saturate = true;
  if (opsets.lacks(24) && op.to != f8e8m0) plain.round_mode = Cast{}.round_mode;
  return plain.saturate == op.saturate && plain.round_mode == op.round_mode ? Status()
                                                                            : rebuild(b, plain, b.inputs);
}

inline Status cast_integer_bits(const BitCast& op, Builder& b, OpsetChange opsets) {
  const DType from = b.input(0).dtype;
  const bool keeps_bits = from == op.to || ((integers | boolean).contains(from) && integers.contains(op.to));
  return opsets.lacks(26) && keeps_bits ? replace(b, cast(Term(b, 0), op.to)) : Status();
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

inline bool saturates_without_infinity(DType to, bool saturate) {
  return saturate && (f8e4m3fnuz | f8e5m2fnuz).contains(to);
}

/// Before opset 24, saturation turned an infinity into NaN for these types.
inline Status saturate_first(const Cast& op, Builder& b, OpsetChange opsets) {
  const DType from = b.input(0).dtype;
  if (!opsets.loses(24) || !saturates_without_infinity(op.to, op.saturate) ||
      !(floats | bf16 | f8e5m2).contains(from))
    return {};
  constexpr double largest = 57344;  // of either type
  const Term x = cast(Term(b, 0), from == f64 ? f64 : f32);
  const Term capped = where(x > largest, scalar_like(x, largest), x);
  return replace(b, where(x < -largest, scalar_like(x, -largest), capped).then(op));
}

inline Status cast_to_stated_type(const CastLike& op, Builder& b, OpsetChange opsets) {
  return opsets.loses(24) && saturates_without_infinity(b.input(1).dtype, op.saturate) ? op.decompose(b)
                                                                                       : Status();
}

inline constexpr std::array elementwise{
    adapter<sum_in_pairs<Sum>>,        adapter<sum_in_pairs<Mean>>,         adapter<choose_extreme<Min>>,
    adapter<choose_extreme<Max>>,      adapter<state_open_bounds>,          adapter<unify_power>,
    adapter<compare_as_floats<Less>>,  adapter<compare_as_floats<Greater>>, adapter<equal_by_order>,
    adapter<drop_idle_options>,        adapter<cast_integer_bits>,          adapter<complement>,
    adapter<combine_bits<BitwiseAnd>>, adapter<combine_bits<BitwiseOr>>,    adapter<combine_bits<BitwiseXor>>,
    adapter<saturate_first>,           adapter<cast_to_stated_type>};

}  // namespace opkit::adapters
