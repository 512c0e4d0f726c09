// What the products of quantized tensors share: checks on scales and zero points, and steps of decompositions.
#pragma once

#include "opkit/ops/binary.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/quantize.hpp"
#include "opkit/ops/reshape.hpp"

namespace opkit::ops {

inline constexpr DTypeSet eight_bit_ints = i8 | u8;

inline Status expect_per_tensor(const NodeView& node, Span<std::int64_t> parameters) {
  for (const std::int64_t k : parameters) OPKIT_TRY(expect_one_element(node, k));
  return {};
}

/// Each parameter has one element, or `count` in a vector.
inline Status expect_per_channel(InferContext& ctx, Span<std::int64_t> parameters, Dim count) {
  for (const std::int64_t k : parameters) {
    if (!ctx.has_input(k) || is_per_tensor(ctx.input(k))) continue;
    OPKIT_TRY(expect_rank(ctx, k, 1));
    if (provably_different(ctx.input(k).dim(0), 1)) OPKIT_TRY(expect_shape(ctx, k, {count}));
  }
  return {};
}

/// Each parameter has one element, or one for each position on an axis of `matrices`: -2 for rows, -1 for
/// columns. It is a vector, or broadcasts to `matrices`.
inline Status expect_per_line(InferContext& ctx, Span<std::int64_t> parameters, const Type& matrices,
                              std::int64_t axis) {
  if (matrices.rank() < 2) return expect_per_tensor(ctx, parameters);
  Dims lines = matrices.dims;
  lines[lines.size() - (axis == -1 ? 2 : 1)] = 1;
  for (const std::int64_t k : parameters) {
    if (!ctx.has_input(k) || is_per_tensor(ctx.input(k))) continue;
    OPKIT_TRY(ctx.input(k).rank() == 1 ? expect_per_channel(ctx, {k}, matrices.dim(axis))
                                       : expect_broadcast_to(ctx, k, lines));
  }
  return {};
}

using QuantizationParts = registry<Cast, Reshape, Add, Sub, Mul, Div, QuantizeLinear>;

/// For a scale or a zero point that must have one element. An absent one stays absent.
inline const Value* per_tensor(Builder& b, const Value* parameter) {
  if (parameter == nullptr || (parameter->type.has_rank && parameter->type.rank() == 0)) return parameter;
  return b.add(Reshape{}, {parameter, b.add_ints({})});
}

/// Shapes a scale or a zero point so that it broadcasts, a vector along the axis that has `later_axes` after
/// it. An absent one stays absent.
inline const Value* broadcastable(Builder& b, const Value* parameter, std::int64_t later_axes = 0) {
  if (parameter == nullptr) return nullptr;
  const Type& type = parameter->type;
  if (!type.has_rank && later_axes > 0)
    return b.fail(unsupported("the rank of a scale or a zero point is not known"));
  if (is_per_tensor(type)) return per_tensor(b, parameter);
  if (type.rank() != 1 || later_axes == 0) return parameter;
  Ints shape(later_axes + 1, 1);
  shape.front() = 0;
  return b.add(Reshape{}, {parameter, b.add_ints(shape)});
}

/// Shapes the parameters of a product's operands so that they broadcast with its result, which lacks the axis
/// of an operand that is a vector.
struct ProductParameters {
  Builder& b;
  const Type& left;
  const Type& right;

  const Value* of_rows(const Value* parameter) const {
    if (parameter == nullptr || is_per_tensor(parameter->type) || left.rank() == 1 || right.rank() == 1)
      return per_tensor(b, parameter);
    if (!left.has_rank || !right.has_rank)
      return b.fail(unsupported("a scale or a zero point for each row needs operands of known rank"));
    return broadcastable(b, parameter, 1);
  }

  const Value* of_columns(const Value* parameter) const {
    return right.rank() == 1 ? per_tensor(b, parameter) : broadcastable(b, parameter);
  }
};

/// `x - zero_point`, in `i32` for integers and `f32` for floats. The zero point may be absent.
inline const Value* centred(Builder& b, const Value* x, const Value* zero_point) {
  const DType dtype = is_float(x->type.dtype) ? f32 : i32;
  const Value* wide = cast_to(b, x, dtype);
  return zero_point != nullptr ? b.add(Sub{}, {wide, cast_to(b, zero_point, dtype)}) : wide;
}

/// The scale of a product, in `f32`.
inline const Value* joint_scale(Builder& b, const Value* first, const Value* second) {
  return b.add(Mul{}, {cast_to(b, first, f32), cast_to(b, second, f32)});
}

inline const Value* rescaled(Builder& b, const Value* sums, const Value* scale) {
  return b.add(Mul{}, {cast_to(b, sums, f32), scale});
}

/// Brings sums of products to the output's scale with one multiplication, as integer kernels do.
inline const Value* requantized(Builder& b, const Value* sums, const Value* scale, const Value* y_scale,
                                const Value* y_zero_point) {
  const Value* multiplier = b.add(Div{}, {scale, cast_to(b, per_tensor(b, y_scale), f32)});
  return b.add(QuantizeLinear{}, {rescaled(b, sums, multiplier), b.add_scalar(f32, 1), y_zero_point});
}

}  // namespace opkit::ops
