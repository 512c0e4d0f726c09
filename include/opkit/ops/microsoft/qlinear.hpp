// ONNX Runtime's QLinear ops. Each is a float op between a DequantizeLinear of each input and a QuantizeLinear,
// with one scale and zero point per tensor.
#pragma once

#include "opkit/ops/activation.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/rules/delegate.hpp"
#include "opkit/ops/rules/quantization.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::ops::microsoft {

/// A quantized input takes three places: its elements, its scale and its zero point.
struct QLinearOp {
  static constexpr Domain domain = microsoft_domain;

 protected:
  template <class... Ops>
  using Around = registry<ops::DequantizeLinear, ops::QuantizeLinear, Ops...>;

  static constexpr std::int64_t places = 3;

  static void describe_parameters(Schema& s, TypeVar t, std::string_view scale, std::string_view zero_point) {
    s.input(scale, f32);
    s.input(zero_point, t).optional();
  }

  static void describe_unary(Schema& s) {
    const TypeVar t = s.type(eight_bit_ints);
    s.input("X", t);
    describe_parameters(s, t, "X_scale", "X_zero_point");
    describe_parameters(s, t, "Y_scale", "Y_zero_point");
    s.output("Y", t);
  }

  /// Checks the scales at these places, and the zero point after each.
  static Status check_parameters(const NodeView& node, Span<std::int64_t> scales) {
    for (const std::int64_t k : scales) OPKIT_TRY(expect_per_tensor(node, {k, k + 1}));
    return {};
  }

  static const Value* dequantized(Builder& b, std::int64_t k) {
    return b.add(ops::DequantizeLinear{}, {b.operand(k), b.operand(k + 1), b.operand(k + 2)});
  }

  static Status replace_quantized(Builder& b, const Value* real, std::int64_t scale) {
    ops::QuantizeLinear quantize;
    if (!b.has_input(scale + 1)) quantize.output_dtype = b.input(0).dtype;
    return b.replace(b.add(quantize, {real, b.operand(scale), b.operand(scale + 1)}));
  }
};

/// `Self::real()` is the float op.
template <class Self>
struct QLinearUnary : QLinearOp {
  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_parameters(ctx, {1, places}));
    return infer_like(ctx, static_cast<const Self&>(*this).real(), ctx.inputs.first(1));
  }

  Status decompose(Builder& b) const {
    return replace_quantized(b, b.add(static_cast<const Self&>(*this).real(), {dequantized(b, 0)}), places);
  }
};

struct QLinearSigmoid final : QLinearUnary<QLinearSigmoid> {
  static constexpr std::string_view name = "QLinearSigmoid";
  using Parts = Around<Sigmoid>;

  void describe(Schema& s) { describe_unary(s); }
  Sigmoid real() const { return {}; }
};

struct QLinearLeakyRelu final : QLinearUnary<QLinearLeakyRelu> {
  static constexpr std::string_view name = "QLinearLeakyRelu";
  using Parts = Around<LeakyRelu>;
  float alpha = 0.01F;

  void describe(Schema& s) {
    describe_unary(s);
    s.attribute("alpha", alpha);
  }

  LeakyRelu real() const { return {.alpha = alpha}; }
};

constexpr Layout layout_if(bool channels_last) {
  return channels_last ? Layout::channels_last : Layout::channels_first;
}

struct QLinearGlobalAveragePool final : QLinearUnary<QLinearGlobalAveragePool> {
  static constexpr std::string_view name = "QLinearGlobalAveragePool";
  using Parts = Around<GlobalAveragePool>;
  bool channels_last = false;

  void describe(Schema& s) {
    describe_unary(s);
    s.attribute("channels_last", channels_last);
  }

  GlobalAveragePool real() const { return {{layout_if(channels_last)}}; }
};

struct QLinearAveragePool final : QLinearUnary<QLinearAveragePool> {
  static constexpr std::string_view name = "QLinearAveragePool";
  using Parts = Around<AveragePool>;

  AveragePool pool{};
  bool channels_last = false;

  void describe(Schema& s) {
    describe_unary(s);
    s.attribute("kernel_shape", pool.kernel_shape).required();
    s.attribute("strides", pool.strides);
    s.attribute("pads", pool.pads);
    s.choice("auto_pad", pool.auto_pad, Window::auto_pads);
    s.attribute("ceil_mode", pool.ceil_mode);
    s.attribute("count_include_pad", pool.count_include_pad);
    s.attribute("channels_last", channels_last);
  }

  AveragePool real() const {
    AveragePool placed = pool;
    placed.layout = layout_if(channels_last);
    return placed;
  }
};

struct QLinearReduceMean final : QLinearOp {
  static constexpr std::string_view name = "QLinearReduceMean";
  using Parts = Around<ReduceMean>;

  Ints axes{};
  bool keepdims = true;

  void describe(Schema& s) {
    describe_unary(s);
    s.attribute("axes", axes).required();
    s.attribute("keepdims", keepdims).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_parameters(ctx, {1, places}));
    const Tensor listed = Tensor::vector(axes.span());
    const Value operand{.type = Type(i64, {axes.size()}), .constant = &listed};
    return infer_like(ctx, ReduceMean{.keepdims = keepdims}, {ctx.operand(0), &operand});
  }

  Status decompose(Builder& b) const {
    return replace_quantized(b, b.add(ReduceMean{.keepdims = keepdims}, {dequantized(b, 0), b.add_ints(axes)}),
                             places);
  }
};

struct QLinearSoftmax final : QLinearOp {
  static constexpr std::string_view name = "QLinearSoftmax";
  using Parts = Around<Softmax, Flatten, Reshape, Shape>;

  std::int64_t axis = -1;
  std::int64_t opset = 13;  ///< Of the Softmax. Before 13, `axis` stands for all later axes too.

  void describe(Schema& s) {
    describe_unary(s);
    s.attribute("axis", axis);
    s.attribute("opset", opset).required();
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_parameters(ctx, {1, places}));
    return infer_like(ctx, Softmax{.axis = axis}, ctx.inputs.first(1));
  }

  Status decompose(Builder& b) const {
    const Value* x = dequantized(b, 0);
    if (opset >= 13 || axis == -1 || axis == x->type.rank() - 1)
      return replace_quantized(b, b.add(Softmax{.axis = axis}, {x}), places);
    const Value* rows = b.add(Softmax{}, {b.add(Flatten{.axis = axis}, {x})});
    return replace_quantized(b, b.add(Reshape{.allowzero = true}, {rows, b.add(Shape{}, {x})}), places);
  }
};

template <class Real>
struct QLinearBinary : QLinearOp {
  using Parts = Around<Real>;
  enum Input : std::uint8_t { A, A_scale, A_zero_point, B, B_scale, B_zero_point, C_scale, C_zero_point };

  void describe(Schema& s) {
    const TypeVar t = s.type(eight_bit_ints);
    s.input("A", t);
    describe_parameters(s, t, "A_scale", "A_zero_point");
    s.input("B", t);
    describe_parameters(s, t, "B_scale", "B_zero_point");
    describe_parameters(s, t, "C_scale", "C_zero_point");
    s.output("C", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_parameters(ctx, {A_scale, B_scale, C_scale}));
    return infer_like(ctx, Real{}, {ctx.operand(A), ctx.operand(B)});
  }

  Status decompose(Builder& b) const {
    return replace_quantized(b, b.add(Real{}, {dequantized(b, A), dequantized(b, B)}), C_scale);
  }
};

struct QLinearAdd final : QLinearBinary<Add> {
  static constexpr std::string_view name = "QLinearAdd";
};

struct QLinearMul final : QLinearBinary<Mul> {
  static constexpr std::string_view name = "QLinearMul";
};

struct QLinearWhere final : QLinearOp {
  static constexpr std::string_view name = "QLinearWhere";
  using Parts = Around<Where>;
  enum Input : std::uint8_t {
    condition,
    X,
    x_scale,
    x_zero_point,
    Y,
    y_scale,
    y_zero_point,
    z_scale,
    z_zero_point
  };

  void describe(Schema& s) {
    const TypeVar t = s.type(eight_bit_ints);
    s.input("condition", boolean);
    s.input("X", t);
    describe_parameters(s, t, "x_scale", "x_zero_point");
    s.input("Y", t);
    describe_parameters(s, t, "y_scale", "y_zero_point");
    s.input("z_scale", f32);
    s.input("z_zero_point", t);
    s.output("Z", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_parameters(ctx, {x_scale, y_scale, z_scale}));
    return infer_like(ctx, Where{}, {ctx.operand(condition), ctx.operand(X), ctx.operand(Y)});
  }

  Status decompose(Builder& b) const {
    return replace_quantized(b, b.add(Where{}, {b.operand(condition), dequantized(b, X), dequantized(b, Y)}),
                             z_scale);
  }
};

struct QLinearConcat final : QLinearOp {
  static constexpr std::string_view name = "QLinearConcat";
  using Parts = Around<Concat>;
  enum Input : std::uint8_t { Y_scale, Y_zero_point, first_part };

  std::int64_t axis = 0;

  void describe(Schema& s) {
    const TypeVar t = s.type(eight_bit_ints);
    s.input("Y_scale", f32);
    s.input("Y_zero_point", t);
    s.input("inputs", eight_bit_ints | f32).mixed();
    s.output("Y", t);
    s.attribute("axis", axis).required();
  }

  Status infer(InferContext& ctx) const {
    if ((ctx.inputs.size() - first_part) % places != 0)
      return invalid("it has {} inputs, expected two and then three for each part", ctx.inputs.size());
    OPKIT_TRY(check_parameters(ctx, {Y_scale}));
    Operands parts;
    for (std::int64_t k = first_part; k < ctx.inputs.size(); k += places) {
      OPKIT_TRY(check_parameters(ctx, {k + 1}));
      parts.push_back(ctx.operand(k));
    }
    return infer_like(ctx, Concat{.axis = axis}, parts);
  }

  Status decompose(Builder& b) const {
    Operands parts;
    for (std::int64_t k = first_part; k < b.inputs.size(); k += places) parts.push_back(dequantized(b, k));
    return replace_quantized(b, b.add(Concat{.axis = axis}, parts), Y_scale);
  }
};

/// The standard op, with the element types that it gained only at opset 21.
template <class Standard>
struct EarlyQuantizer {
  static constexpr Domain domain = microsoft_domain;
  static constexpr std::string_view name = Standard::name;
  static constexpr DTypeSet levels = eight_bit_ints | i16 | u16 | i4 | u4;
  using Parts = registry<Standard>;

  Standard standard{};

  Status infer(InferContext& ctx) const { return standard.infer(ctx); }
  Status decompose(Builder& b) const { return b.replace(b.add(standard, b.inputs)); }

 protected:
  void describe_conversion(Schema& s, TypeVar from, TypeVar real, TypeVar level, TypeVar to) {
    s.handles_unknown_rank = true;
    s.input("x", from);
    s.input("scale", real);
    s.input("zero_point", level).optional();
    s.output("y", to);
    s.attribute("axis", standard.axis);
  }
};

struct QuantizeLinear final : EarlyQuantizer<ops::QuantizeLinear> {
  void describe(Schema& s) {
    const TypeVar real = s.type(f16 | f32);
    const TypeVar level = s.type(levels);
    describe_conversion(s, real, real, level, level);
  }
};

struct DequantizeLinear final : EarlyQuantizer<ops::DequantizeLinear> {
  void describe(Schema& s) {
    const TypeVar real = s.type(f16 | f32);
    const TypeVar level = s.type(levels | i32);
    describe_conversion(s, level, real, level, real);
  }
};

using qlinear_ops = registry<QuantizeLinear, DequantizeLinear, QLinearAdd, QLinearMul, QLinearSigmoid,
                             QLinearLeakyRelu, QLinearAveragePool, QLinearGlobalAveragePool, QLinearReduceMean,
                             QLinearSoftmax, QLinearWhere, QLinearConcat>;

}  // namespace opkit::ops::microsoft
