// Products and convolutions of quantized tensors. Sums are exact in 32 bits, and wrap beyond.
#pragma once

#include "opkit/ops/conv.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/rules/quantization.hpp"

namespace opkit::ops {

/// The shape rule of a product whose left operand has parameters per row, and whose right one has them per
/// column.
inline Status infer_quantized_matmul(InferContext& ctx, std::int64_t left, Span<std::int64_t> left_parameters,
                                     std::int64_t right, Span<std::int64_t> right_parameters) {
  OPKIT_TRY_ASSIGN(const Dims shape, matmul_shape(ctx, left, right));
  OPKIT_TRY(expect_per_line(ctx, left_parameters, ctx.input(left), -2));
  OPKIT_TRY(expect_per_line(ctx, right_parameters, ctx.input(right), -1));
  // A vector operand leaves the result without the axis that the other's parameters would broadcast along.
  if (ctx.input(right).rank() == 1) OPKIT_TRY(expect_per_tensor(ctx, left_parameters));
  if (ctx.input(left).rank() == 1)
    OPKIT_TRY(expect_per_channel(ctx, right_parameters, ctx.input(right).dim(-1)));
  return ctx.set_shape(0, shape);
}

inline const Value* centred_product(Builder& b, const Value* left, const Value* left_zero_point,
                                    const Value* right, const Value* right_zero_point) {
  const ProductParameters shaped{b, left->type, right->type};
  return b.add(MatMul{}, {centred(b, left, shaped.of_rows(left_zero_point)),
                          centred(b, right, shaped.of_columns(right_zero_point))});
}

struct MatMulInteger final {
  static constexpr std::string_view name = "MatMulInteger";
  using Parts = registry<Cast, Reshape, Sub, MatMul>;
  enum Input : std::uint8_t { A, B, a_zero_point, b_zero_point };

  void describe(Schema& s) {
    s.since(10);
    const TypeVar left = s.type(eight_bit_ints);
    const TypeVar right = s.type(eight_bit_ints);
    s.input("A", left);
    s.input("B", right);
    s.input("a_zero_point", left).optional();
    s.input("b_zero_point", right).optional();
    s.output("Y", i32);
  }

  Status infer(InferContext& ctx) const {
    return infer_quantized_matmul(ctx, A, {a_zero_point}, B, {b_zero_point});
  }
  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }

  Status decompose(Builder& b) const {
    return b.replace(
        centred_product(b, b.operand(A), b.operand(a_zero_point), b.operand(B), b.operand(b_zero_point)));
  }
};

struct QLinearMatMul final {
  static constexpr std::string_view name = "QLinearMatMul";
  using Parts = registry<QuantizationParts, MatMulInteger, MatMul>;
  enum Input : std::uint8_t { a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point };

  void describe(Schema& s) {
    s.since(10);
    const TypeVar scale = s.type(f32).since(21, f16 | bf16);
    const TypeVar left = s.type(eight_bit_ints).since(21, float8s);
    const TypeVar right = s.type(eight_bit_ints).since(21, float8s);
    const TypeVar result = s.type(eight_bit_ints).since(21, float8s);
    s.input("a", left);
    s.input("a_scale", scale);
    s.input("a_zero_point", left);
    s.input("b", right);
    s.input("b_scale", scale);
    s.input("b_zero_point", right);
    s.input("y_scale", scale);
    s.input("y_zero_point", result);
    s.output("y", result);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_per_tensor(ctx, {y_scale, y_zero_point}));
    return infer_quantized_matmul(ctx, a, {a_scale, a_zero_point}, b, {b_scale, b_zero_point});
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }

  Status decompose(Builder& builder) const {
    const Span<const Value*> in = builder.inputs;
    const Value* sums = is_float(in[a]->type.dtype) || is_float(in[b]->type.dtype)
                            ? centred_product(builder, cast_to(builder, in[a], f32), in[a_zero_point],
                                              cast_to(builder, in[b], f32), in[b_zero_point])
                            : builder.add(MatMulInteger{}, {in[a], in[b], in[a_zero_point], in[b_zero_point]});
    const ProductParameters shaped{builder, in[a]->type, in[b]->type};
    const Value* scale = joint_scale(builder, shaped.of_rows(in[a_scale]), shaped.of_columns(in[b_scale]));
    return builder.replace(requantized(builder, sums, scale, in[y_scale], in[y_zero_point]));
  }
};

/// The padding stands for the zero point. The weights may have a zero point per filter.
struct ConvInteger final : Convolution {
  static constexpr std::string_view name = "ConvInteger";
  using Parts = registry<Cast, Reshape, Sub, Conv>;
  enum Input : std::uint8_t { x, w, x_zero_point, w_zero_point };

  void describe(Schema& s) {
    s.since(10);
    const TypeVar image = s.type(eight_bit_ints);
    const TypeVar weights = s.type(eight_bit_ints);
    s.input("x", image);
    s.input("w", weights);
    s.input("x_zero_point", image).optional();
    s.input("w_zero_point", weights).optional();
    s.output("y", i32);
    describe_window(s);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_forward(ctx, w));
    OPKIT_TRY(expect_one_element(ctx, x_zero_point));
    return expect_per_channel(ctx, {w_zero_point}, ctx.input(w).dim(0));
  }

  Dim multiply_adds(const NodeView& node) const { return count_forward(node, w); }

  Status decompose(Builder& b) const {
    OPKIT_TRY_ASSIGN(const std::int64_t rank, known_rank(b, w));
    const Value* image = centred(b, b.operand(x), per_tensor(b, b.operand(x_zero_point)));
    const Value* weights = centred(b, b.operand(w), broadcastable(b, b.operand(w_zero_point), rank - 1));
    return b.replace(b.add(Conv{*this}, {image, weights}));
  }
};

/// The bias has the scale of the products, and no zero point.
struct QuantizedConvolution : Convolution {
  using Parts = registry<QuantizationParts, ConvInteger>;
  enum Input : std::uint8_t { x, x_scale, x_zero_point, w, w_scale, w_zero_point, y_scale, y_zero_point, B };

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_forward(ctx, w));
    OPKIT_TRY(expect_per_tensor(ctx, {x_scale, x_zero_point, y_scale, y_zero_point}));
    OPKIT_TRY(expect_per_channel(ctx, {w_scale, w_zero_point}, ctx.input(w).dim(0)));
    return check_bias(ctx, B, ctx.input(w).dim(0));
  }

  Dim multiply_adds(const NodeView& node) const { return count_forward(node, w); }

  Status decompose(Builder& b) const {
    OPKIT_TRY_ASSIGN(const std::int64_t rank, known_rank(b, w));
    const std::int64_t later_axes = rank - 1 - channel_axis(layout, rank);
    const Span<const Value*> in = b.inputs;
    const Value* sums = b.add(ConvInteger{*this}, {in[x], in[w], in[x_zero_point], in[w_zero_point]});
    if (b.has_input(B)) sums = b.add(Add{}, {sums, broadcastable(b, in[B], later_axes)});
    const Value* scale = joint_scale(b, per_tensor(b, in[x_scale]), broadcastable(b, in[w_scale], later_axes));
    return b.replace(requantized(b, sums, scale, in[y_scale], in[y_zero_point]));
  }

 protected:
  void describe_quantized(Schema& s) {
    const TypeVar image = s.type(eight_bit_ints);
    const TypeVar weights = s.type(eight_bit_ints);
    const TypeVar result = s.type(eight_bit_ints);
    s.input("x", image);
    s.input("x_scale", f32);
    s.input("x_zero_point", image);
    s.input("w", weights);
    s.input("w_scale", f32);
    s.input("w_zero_point", weights);
    s.input("y_scale", f32);
    s.input("y_zero_point", result);
    s.input("B", i32).optional();
    s.output("y", result);
    describe_window(s);
  }
};

struct QLinearConv final : QuantizedConvolution {
  static constexpr std::string_view name = "QLinearConv";

  void describe(Schema& s) {
    s.since(10);
    describe_quantized(s);
  }
};

using quantized_products = registry<MatMulInteger, QLinearMatMul, ConvInteger, QLinearConv>;

}  // namespace opkit::ops
