// Adapters for arithmetic, comparisons and casts.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opkit/ops/filter.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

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

/// Min and Max took no integers before opset 12, and runtimes have none of f64 before opset 8.
template <class Extreme>
Status choose_extreme(const Extreme& op, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  const bool compares = is_integral(dtype) ? opsets.lacks(12) : dtype == f64 && opsets.loses(8);
  if (!compares && !needs_broadcasting(b, opsets)) return {};
  const auto stretched = [](Term x, Term model) { return x.then(Expand{}, {model.then(Shape{})}); };
  const auto extreme = [&](Term x, Term y) {
    if (!compares) return stretched(x, y).then(op, {stretched(y, x)});
    const Term wins = std::is_same_v<Extreme, Max> ? y > x : y < x;
    return where(is_float(dtype) ? either(wins, y.then(IsNaN{})) : wins, y, x);
  };
  Term best(b, 0);
  for (std::int64_t k = 1; k < b.inputs.size(); ++k) best = extreme(best, Term(b, k));
  return replace(b, best);
}

/// As attributes, absent bounds are those of f32, which are too narrow for f64.
inline Status state_open_bounds(const Clip& op, Builder& b, OpsetChange opsets) {
  if (opsets.lacks(12) && is_integral(b.input(0).dtype)) return op.decompose(b);
  if (!opsets.loses(11) || b.input(0).dtype != f64 || (b.has_input(Clip::min) && b.has_input(Clip::max)))
    return {};
  return op.decompose(b);
}

/// By squaring, for an exponent of 1 or more.
inline Term constant_power(Term base, std::int64_t exponent) {
  if (exponent == 1) return base;
  const Term root = constant_power(base, exponent / 2);
  return exponent % 2 == 0 ? root * root : root * root * base;
}

/// The same, with a trip for each bit of the exponent. A negative one gives 0, unless the base is 1 or -1.
inline Term integer_power(Term base, Term exponent) {
  const Term ones = base * 0 + cast(exponent, i64) * 0 + 1;
  const auto next_bit = [](Term, Span<Term> carried) -> Terms {
    const Term power = carried[0];
    const Term square = carried[1];
    const Term higher = carried[2] / 2;
    return {where(cast(carried[2] - higher * 2, boolean), power * square, power), square * square, higher};
  };
  const Term trips = integer(base.builder(), bits_of(exponent.dtype()));
  const Term power =
      repeat(trips, {ones, base, cast(exponent, exponent.dtype() == u64 ? u64 : i64)}, 0, next_bit)[0];
  if (!is_signed_integer(exponent.dtype())) return power;
  return power * cast(either(exponent > -1, either(is_equal(base, 1), is_equal(base, -1))), i64);
}

/// Before opset 12, the base and the exponent are floats of one type.
inline Status unify_power(const Pow& op, Builder& b, OpsetChange opsets) {
  const Term base(b, 0);
  const Term exponent(b, 1);
  if (!opsets.lacks(12) || (base.dtype() == exponent.dtype() && is_float(base.dtype()))) return {};
  if (base.dtype() == undefined || exponent.dtype() == undefined)
    return opsets.loses(12) ? needs_opset("an input of unknown type", 12) : Status();
  const std::int64_t factors = b.integer(1).value_or(0);
  if (is_integral(base.dtype()) && factors >= 1 && exponent.rank() <= base.rank())
    return replace(b, constant_power(base, factors));
  if (base.dtype() == i64 && is_integral(exponent.dtype())) return replace(b, integer_power(base, exponent));
  constexpr std::int64_t exact_in_any_float = 8;
  const bool is_small = factors >= 1 && factors <= exact_in_any_float;
  const DType common = is_float(base.dtype()) && is_small ? base.dtype() : f64;
  return replace(b, cast(cast(base, common).then(op, {cast(exponent, common)}), base.dtype()));
}

/// Whether f64 holds each element, and keeps its order against any other integer when it rounds that.
inline bool is_exact_in_f64(const Value& integers) {
  if (float_holding(integers.type.dtype) != undefined) return true;
  const std::optional<Dims> elements = dims_of(integers);
  const auto is_small = [](Dim k) { return k.is_known() && k.value() == static_cast<std::int32_t>(k.value()); };
  return elements && std::all_of(elements->begin(), elements->end(), is_small);
}

/// Less and Greater took no integers before opset 9. Two that round to the same f64 have a small difference.
template <class Comparison>
Status compare_as_floats(const Comparison& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9) || !is_integral(b.input(0).dtype)) return {};
  const DType real = float_holding(b.input(0).dtype) == f32 ? f32 : f64;
  const Term x = cast(Term(b, 0), real);
  const Term y = cast(Term(b, 1), real);
  if (is_exact_in_f64(*b.operand(0)) || is_exact_in_f64(*b.operand(1))) return replace(b, x.then(op, {y}));
  const Term difference = cast(cast(Term(b, 0), i64) - cast(Term(b, 1), i64), f64);
  return replace(
      b, either(x.then(op, {y}), both(negated(y.then(op, {x})), difference.then(op, {scalar(b, f64, 0)}))));
}

/// Equal took no strings before opset 19, but Unique can number them. Nor did it take u64 before opset 11.
inline Status equal_by_numbers(const Equal&, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const Term y(b, 1);
  if (opsets.lacks(11) && x.dtype() == u64) return replace(b, is_equal(cast(x, i64), cast(y, i64)));
  if (!opsets.lacks(19) || x.dtype() != string) return {};
  const Term first = flattened(x);
  const Term count = size_along(first, 0);
  const Term numbered = concat(0, {first, flattened(y)}).then(Unique{}, {}, 3)[Unique::inverse_indices];
  return replace(b, is_equal(reshaped(slice(numbered, 0, 0, count), x.then(Shape{})),
                             reshaped(slice(numbered, 0, count, to_the_end), y.then(Shape{}))));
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
    adapter<sum_in_pairs<Sum>>,       adapter<sum_in_pairs<Mean>>,         adapter<choose_extreme<Min>>,
    adapter<choose_extreme<Max>>,     adapter<state_open_bounds>,          adapter<unify_power>,
    adapter<compare_as_floats<Less>>, adapter<compare_as_floats<Greater>>, adapter<equal_by_order>,
    adapter<drop_idle_options>,       adapter<equal_by_numbers>,           adapter<saturate_first>,
    adapter<cast_to_stated_type>};

}  // namespace opkit::adapters
