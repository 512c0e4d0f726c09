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

/// Shapes a scale or a zero point so that it broadcasts, a vector along the axis that has `later_axes` after
/// it. An absent one stays absent.
inline const Value* broadcastable(Builder& b, const Value* parameter, std::int64_t later_axes = 0) {
  if (parameter == nullptr) return nullptr;
  const Type& type = parameter->type;
  if (!type.has_rank && later_axes > 0)
    return b.fail(unsupported("the rank of a scale or a zero point is not known"));
  if (is_per_tensor(type)) return type.rank() == 0 ? parameter : b.add(Reshape{}, {parameter, b.add_ints({})});
  if (type.rank() != 1 || later_axes == 0) return parameter;
  Ints shape(later_axes + 1, 1);
  shape.front() = 0;
  return b.add(Reshape{}, {parameter, b.add_ints(shape)});
}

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
  const Value* multiplier = b.add(Div{}, {scale, cast_to(b, broadcastable(b, y_scale), f32)});
  return b.add(QuantizeLinear{}, {rescaled(b, sums, multiplier), b.add_scalar(f32, 1), y_zero_point});
}

}  // namespace opkit::ops
