// ONNX Runtime's fused products of 8-bit integers.
#pragma once

#include "opkit/ops/quantized_product.hpp"
#include "opkit/ops/recurrent.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::ops::microsoft {

/// MatMulInteger, scaled to floats, plus a bias.
struct MatMulIntegerToFloat final {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "MatMulIntegerToFloat";
  using Parts = registry<MatMulInteger, Cast, Reshape, Mul, Add>;
  enum Input : std::uint8_t { A, B, a_scale, b_scale, a_zero_point, b_zero_point, bias };

  void describe(Schema& s) {
    const TypeVar left = s.type(eight_bit_ints);
    const TypeVar right = s.type(eight_bit_ints);
    const TypeVar real = s.type(f16 | f32);
    s.input("A", left);
    s.input("B", right);
    s.input("a_scale", real);
    s.input("b_scale", real);
    s.input("a_zero_point", left).optional();
    s.input("b_zero_point", right).optional();
    s.input("bias", real).optional();
    s.output("Y", real);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_quantized_matmul(ctx, A, {a_scale, a_zero_point}, B, {b_scale, b_zero_point}));
    return ctx.has_output(0) ? expect_broadcast_to(ctx, bias, ctx.output(0).dims) : Status();
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }

  Status decompose(Builder& b) const {
    const Value* sums =
        b.add(MatMulInteger{}, {b.operand(A), b.operand(B), b.operand(a_zero_point), b.operand(b_zero_point)});
    const ProductParameters shaped{b, b.input(A), b.input(B)};
    const Value* scale =
        joint_scale(b, shaped.of_rows(b.operand(a_scale)), shaped.of_columns(b.operand(b_scale)));
    const Value* result = rescaled(b, sums, scale);
    if (b.has_input(bias)) result = b.add(Add{}, {result, cast_to(b, b.operand(bias), f32)});
    return b.replace(cast_to(b, result, b.input(a_scale).dtype));
  }
};

/// DynamicQuantizeLinear of A, then MatMulIntegerToFloat.
struct DynamicQuantizeMatMul final {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "DynamicQuantizeMatMul";
  using Parts = registry<DynamicQuantizeLinear, MatMulIntegerToFloat>;
  enum Input : std::uint8_t { A, B, b_scale, b_zero_point, bias };

  void describe(Schema& s) {
    const TypeVar right = s.type(eight_bit_ints);
    s.input("A", f32);
    s.input("B", right);
    s.input("b_scale", f32);
    s.input("b_zero_point", right).optional();
    s.input("bias", f32).optional();
    s.output("Y", f32);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_quantized_matmul(ctx, A, {}, B, {b_scale, b_zero_point}));
    return ctx.has_output(0) ? expect_broadcast_to(ctx, bias, ctx.output(0).dims) : Status();
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }

  Status decompose(Builder& b) const {
    using Quantize = DynamicQuantizeLinear;
    const Operands a = b.add(Quantize{}, {b.operand(A)}, 3);
    return b.replace(
        b.add(MatMulIntegerToFloat{}, {a[Quantize::y], b.operand(B), a[Quantize::y_scale], b.operand(b_scale),
                                       a[Quantize::y_zero_point], b.operand(b_zero_point), b.operand(bias)}));
  }
};

/// C is added to the integer sums. Without `y_scale` the result is a float.
struct QGemm final {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "QGemm";
  using Parts = registry<QuantizationParts, Transpose, MatMulInteger>;
  enum Input : std::uint8_t { A, a_scale, a_zero_point, B, b_scale, b_zero_point, C, y_scale, y_zero_point };

  float alpha = 1;
  bool transA = false;
  bool transB = false;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar left = s.type(eight_bit_ints);
    const TypeVar right = s.type(eight_bit_ints);
    s.input("A", left);
    s.input("a_scale", f32);
    s.input("a_zero_point", left);
    s.input("B", right);
    s.input("b_scale", f32);
    s.input("b_zero_point", right);
    s.input("C", i32).optional();
    s.input("y_scale", f32).optional();
    s.input("y_zero_point", eight_bit_ints).optional();
    s.output("Y", eight_bit_ints | f32);
    s.attribute("alpha", alpha);
    s.attribute("transA", transA);
    s.attribute("transB", transB);
  }

  Status infer(InferContext& ctx) const {
    if (ctx.has_input(y_scale) != ctx.has_input(y_zero_point))
      return invalid("it has only one of y_scale and y_zero_point");
    ctx.set_dtype(0, ctx.has_input(y_zero_point) ? ctx.input(y_zero_point).dtype : f32);
    for (const Value* input : ctx.inputs) {
      if (input != nullptr && !input->type.has_rank) return ctx.set_shape(0, ctx.fresh_dims(2));
    }
    OPKIT_TRY(real().infer_from(ctx, B, C));
    OPKIT_TRY(expect_per_tensor(ctx, {a_scale, a_zero_point, y_scale, y_zero_point}));
    return expect_per_channel(ctx, {b_scale, b_zero_point}, ctx.input(B).dim(transB ? 0 : 1));
  }

  Dim multiply_adds(const NodeView& node) const { return real().multiply_adds(node); }

  Status decompose(Builder& b) const {
    const Span<const Value*> in = b.inputs;
    const Value* left = transA ? b.add(Transpose{}, {in[A]}) : in[A];
    const Value* right = transB ? b.add(Transpose{}, {in[B]}) : in[B];
    const Value* sums = b.add(MatMulInteger{}, {left, right, in[a_zero_point], in[b_zero_point]});
    if (b.has_input(C)) sums = b.add(Add{}, {sums, in[C]});

    const Value* left_scale = per_tensor(b, in[a_scale]);
    if (alpha != 1) left_scale = b.add(Mul{}, {b.add_scalar(f32, alpha), left_scale});
    const Value* scale = joint_scale(b, left_scale, broadcastable(b, in[b_scale]));
    if (!b.has_input(y_scale)) return b.replace(rescaled(b, sums, scale));
    return b.replace(requantized(b, sums, scale, in[y_scale], in[y_zero_point]));
  }

 private:
  Gemm real() const { return {.alpha = alpha, .transA = transA, .transB = transB}; }
};

/// The standard op, with a choice of layout.
struct QLinearConv final : QuantizedConvolution {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "QLinearConv";
  using Parts = registry<ops::QLinearConv>;

  bool channels_last = false;

  void describe(Schema& s) {
    describe_quantized(s);
    s.attribute("channels_last", channels_last);
  }

  Status infer(InferContext& ctx) const { return standard().infer(ctx); }
  Status decompose(Builder& b) const { return b.replace(b.add(standard(), b.inputs)); }

 private:
  ops::QLinearConv standard() const {
    ops::QLinearConv conv{*this};
    if (channels_last) conv.layout = Layout::channels_last;
    return conv;
  }
};

/// An LSTM whose weights are quantized and transposed. It quantizes its input as a whole, and its state at each
/// step.
struct DynamicQuantizeLSTM final : LongShortTermMemory {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = "DynamicQuantizeLSTM";
  enum Parameter : std::uint8_t { W_scale = P + 1, W_zero_point, R_scale, R_zero_point };

  void describe(Schema& s) {
    const TypeVar real = s.type(f32);
    const TypeVar level = s.type(eight_bit_ints);
    describe_operands(s, real, level);
    describe_memory(s, real);
    s.input("W_scale", real);
    s.input("W_zero_point", level);
    s.input("R_scale", real);
    s.input("R_zero_point", level);
    describe_attributes(s);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(functions().status());
    OPKIT_TRY(infer_layer(ctx, gate_count, true));
    const Dims per_column{direction_count(), ctx.input(R).dim(2)};
    for (const std::int64_t scale : {W_scale, R_scale}) {
      const Span<Dim> expected = per_column.first(ctx.input(scale).rank() == 2 ? 2 : 1);
      OPKIT_TRY(expect_shape(ctx, scale, expected));
      OPKIT_TRY(expect_shape(ctx, scale + 1, expected));
    }
    return {};
  }
};

using quantized_products =
    registry<MatMulIntegerToFloat, DynamicQuantizeMatMul, QGemm, QLinearConv, DynamicQuantizeLSTM>;

}  // namespace opkit::ops::microsoft
