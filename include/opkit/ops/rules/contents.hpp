// Carries the contents of small tensors through ops that work element by element.
#pragma once

#include <cmath>
#include <cstdint>

#include "opkit/core/function_ref.hpp"
#include "opkit/ops/rules/scalar_math.hpp"

namespace opkit::ops {

struct Div;
struct Mul;

using UnaryRule = Scalar (ScalarMath::*)(Scalar) const;
using BinaryRule = Scalar (ScalarMath::*)(Scalar, Scalar) const;

/// Which element of a tensor of shape `from` becomes element `index` when it is broadcast to `to`. Both are
/// static.
inline std::int64_t broadcast_offset(Span<Dim> from, Span<Dim> to, std::int64_t index) {
  std::int64_t offset = 0;
  std::int64_t stride = 1;
  for (std::int64_t back = 1; back <= from.size() && back <= to.size(); ++back) {
    const std::int64_t extent = to[to.size() - back].value();
    const std::int64_t size = from[from.size() - back].value();
    offset += index % extent % size * stride;
    stride *= size;
    index /= extent;
  }
  return offset;
}

inline Scalar broadcast_element(const Value& value, Span<Dim> shape, std::int64_t index) {
  if (value.constant == nullptr && value.contents.empty()) return {};
  const std::int64_t offset = broadcast_offset(value.type.dims, shape, index);
  return value.constant != nullptr ? scalar_at(*value.constant, offset) : value.contents[offset];
}

/// The element of input `k` that goes into element `index` of the output.
inline Scalar input_element(const NodeView& node, std::int64_t k, std::int64_t index) {
  return broadcast_element(*node.inputs[k], node.output(0).dims, index);
}

inline void generate_contents(InferContext& ctx, FunctionRef<Scalar(std::int64_t index)> element) {
  Contents contents;
  bool knows_any = false;
  for (std::int64_t index = 0, size = ctx.output(0).size().value(); index < size; ++index) {
    contents.push_back(element(index));
    knows_any |= !contents.back().is_unknown();
  }
  if (knows_any) ctx.set_contents(0, contents);
}

inline void map_contents(InferContext& ctx, UnaryRule rule) {
  const ScalarMath math(ctx, ctx.input(0).dtype);
  generate_contents(ctx, [&](std::int64_t index) { return (math.*rule)(input_element(ctx, 0, index)); });
}

/// Combines two or more inputs from left to right.
inline void combine_contents(InferContext& ctx, BinaryRule rule) {
  const ScalarMath math(ctx, ctx.input(0).dtype);
  generate_contents(ctx, [&](std::int64_t index) {
    Scalar result = input_element(ctx, 0, index);
    for (std::int64_t k = 1; k < ctx.inputs.size(); ++k)
      result = (math.*rule)(result, input_element(ctx, k, index));
    return result;
  });
}

/// The plain fraction, such as 3/10 for 0.3f, whose multiples round to the same integers as the f32 products
/// with `factor` do. Where such a multiple is whole, the product must not fall on the wrong side of it, which
/// it cannot if `factor` errs to the other side, or by too little to survive the product's own rounding.
inline Fraction fraction_rounding_like(double factor, Rounding rounding) {
  constexpr int largest_term = 100;
  constexpr double lost_in_rounding = 0x1p-25;
  for (int denominator = 1; denominator <= largest_term; ++denominator) {
    const double numerator = std::round(factor * denominator);
    if (!(numerator >= 1 && numerator <= largest_term)) continue;
    const double error = factor * denominator / numerator - 1;
    if (std::fabs(error) > 2 * lost_in_rounding) continue;
    if ((rounding == Rounding::up ? error : -error) >= lost_in_rounding) break;
    return {static_cast<std::int64_t>(numerator), denominator};
  }
  return {};
}

/// A symbolic quotient or product that its float type cannot hold still rounds to an integer that is known.
inline Fraction fraction_before_rounding(InferContext& ctx, std::int64_t index, Rounding rounding) {
  const Value* x = ctx.operand(0);
  const bool divides = made_by<Div>(x) != nullptr;
  if (!divides && (made_by<Mul>(x) == nullptr || x->type.dtype != DType::f32)) return {};
  Scalar a = broadcast_element(*x->producer->inputs[0], ctx.output(0).dims, index);
  Scalar b = broadcast_element(*x->producer->inputs[1], ctx.output(0).dims, index);
  if (!divides && a.real()) std::swap(a, b);

  const Fraction size = Fraction::of(a);
  Fraction scale;
  if (divides) {
    scale = {Fraction::of(b).denominator, Fraction::of(b).numerator};
  } else if (b.real() && provably_at_most(0, size.numerator)) {
    scale = fraction_rounding_like(*b.real(), rounding);
  }
  const Fraction result{size.numerator * scale.numerator, size.denominator * scale.denominator};
  // The spare bits keep the rounding errors below the gap between the fraction and the next integer.
  const bool is_safe =
      result.denominator.is_valid() && ScalarMath(ctx, x->type.dtype).fits_mantissa(result.numerator, 2);
  return is_safe ? result : Fraction();
}

/// Element `index` of input 0, which holds floats, as an integer.
inline Dim rounded_element(InferContext& ctx, std::int64_t index, Rounding rounding) {
  const Scalar x = input_element(ctx, 0, index);
  if (x.is_unknown()) return fraction_before_rounding(ctx, index, rounding).rounded(rounding);
  if (!x.real()) return Fraction::of(x).rounded(rounding);
  const double whole = rounding == Rounding::down ? std::floor(*x.real())
                       : rounding == Rounding::up ? std::ceil(*x.real())
                                                  : *x.real();
  return std::fabs(whole) < 0x1p63 ? Dim(truncate_to_integer(whole)) : Dim::invalid();
}

/// For Floor and Ceil.
inline void round_contents(InferContext& ctx, Rounding rounding) {
  const ScalarMath math(ctx, ctx.input(0).dtype);
  generate_contents(ctx, [&](std::int64_t index) {
    const Dim whole = rounded_element(ctx, index, rounding);
    return whole.is_known() ? math.from_integer(whole) : Scalar(whole);
  });
}

inline void cast_contents(InferContext& ctx) {
  const DType from = ctx.input(0).dtype;
  const DType to = ctx.output(0).dtype;
  const ScalarMath target(ctx, to);
  generate_contents(ctx, [&](std::int64_t index) -> Scalar {
    const Scalar x = input_element(ctx, 0, index);
    if (from == to) return x;
    if (!is_float(from)) return target.from_integer(x.integer());
    if (to == DType::boolean) return ScalarMath(ctx, from).is_nonzero(x);
    if (is_float(to)) return x.real() ? target.from_real(*x.real()) : target.unrounded(Fraction::of(x));
    return target.from_integer(rounded_element(ctx, index, Rounding::toward_zero));
  });
}

}  // namespace opkit::ops
