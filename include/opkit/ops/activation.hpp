// The activation functions of neural networks. Tanh stands with the rest of mathematics, in `unary.hpp`.
#pragma once

#include <array>
#include <numbers>

#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/unary.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::ops {

/// For decompositions: a scalar with the element type of `model`.
inline const Value* scalar_like(Builder& b, const Value* model, double number) {
  return b.add_scalar(model->type.dtype, number);
}

/// For decompositions: `x * factor`.
inline const Value* scaled(Builder& b, const Value* x, double factor) {
  return factor == 1 ? x : b.add(Mul{}, {x, scalar_like(b, x, factor)});
}

struct Relu final : UnaryOp {
  static constexpr std::string_view name = "Relu";
  using Parts = registry<Max>;

  void describe(Schema& s) { describe_xy(s, float_types(s, 13).since(14, signed_ints)); }

  Status decompose(Builder& b) const {
    return b.replace(b.add(Max{}, {b.operand(0), scalar_like(b, b.operand(0), 0)}));
  }
};

/// If `min` is above `max`, every element becomes `max`.
struct Clip final {
  static constexpr std::string_view name = "Clip";
  using Parts = registry<Min, Max, Reshape>;
  enum Input : std::uint8_t { input, min, max };

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 13).since(12, integers);
    s.input("input", t);
    s.input("min", t).optional().attribute_before(11);
    s.input("max", t).optional().attribute_before(11);
    s.output("output", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_one_element(ctx, min));
    OPKIT_TRY(expect_one_element(ctx, max));
    return ctx.set_shape(0, ctx.input(input).dims);
  }

  void infer_contents(InferContext& ctx) const {
    const ScalarMath math(ctx, ctx.input(input).dtype);
    generate_contents(ctx, [&](std::int64_t index) {
      Scalar x = input_element(ctx, input, index);
      if (ctx.has_input(min)) x = math.max(x, input_element(ctx, min, index));
      return ctx.has_input(max) ? math.min(x, input_element(ctx, max, index)) : x;
    });
  }

  Status decompose(Builder& b) const {
    const auto bound = [&](Input k) {
      const bool is_scalar = b.input(k).has_rank && b.input(k).rank() == 0;
      return is_scalar ? b.operand(k) : b.add(Reshape{}, {b.operand(k), b.add_ints({})});
    };
    const Value* x = b.operand(input);
    if (b.has_input(min)) x = b.add(Max{}, {x, bound(min)});
    return b.replace(b.has_input(max) ? b.add(Min{}, {x, bound(max)}) : x);
  }
};

struct PRelu final : BinaryOp {
  static constexpr std::string_view name = "PRelu";
  using Parts = registry<Unsqueeze, Less, Mul, Where>;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 16).since(9, wide_ints);
    s.input("X", t);
    s.input("slope", t);
    s.output("Y", t);
  }

  /// Before opset 7, a vector held one slope per channel.
  Status upgrade(const SourceNode& written, Builder& b) const {
    if (written.opset >= 7) return {};
    if (!b.input(1).has_rank) return unsupported("before opset 7, the rank of the slope must be known");
    if (b.input(1).rank() != 1 || b.input(1).size() == 1) return {};
    if (!b.input(0).has_rank) return unsupported("a slope per channel needs an input of known rank");
    b.set_input(1, with_trailing_axes(b, b.operand(1), b.input(0).rank() - 2));
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_broadcast_to(ctx, 1, ctx.input(0).dims));
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    return b.replace(b.add(Where{}, {b.add(Less{}, {x, scalar_like(b, x, 0)}), b.add(Mul{}, b.inputs), x}));
  }
};

struct LeakyRelu final {
  static constexpr std::string_view name = "LeakyRelu";
  static constexpr Family family = Family::unary;
  using Parts = registry<PRelu>;
  float alpha = 0.01F;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 16));
    s.attribute("alpha", alpha);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    return b.replace(b.add(PRelu{}, {b.operand(0), scalar_like(b, b.operand(0), alpha)}));
  }
};

struct ThresholdedRelu final {
  static constexpr std::string_view name = "ThresholdedRelu";
  static constexpr Family family = Family::unary;
  using Parts = registry<Greater, Where>;
  float alpha = 1;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 22), 10);
    s.attribute("alpha", alpha);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    return b.replace(
        b.add(Where{}, {b.add(Greater{}, {x, scalar_like(b, x, alpha)}), x, scalar_like(b, x, 0)}));
  }
};

struct Shrink final {
  static constexpr std::string_view name = "Shrink";
  static constexpr Family family = Family::unary;
  using Parts = registry<Less, Greater, Add, Sub, Where>;
  float bias = 0;
  float lambd = 0.5F;

  void describe(Schema& s) {
    describe_io(s, s.type(numbers), 9);
    s.attribute("bias", bias);
    s.attribute("lambd", lambd);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    if (!is_float(x->type.dtype)) return {};  // the attributes need not be whole
    const Value* shift = scalar_like(b, x, bias);
    const Value* is_high = b.add(Greater{}, {x, scalar_like(b, x, lambd)});
    const Value* is_low = b.add(Less{}, {x, scalar_like(b, x, -lambd)});
    const Value* high_or_zero = b.add(Where{}, {is_high, b.add(Sub{}, {x, shift}), scalar_like(b, x, 0)});
    return b.replace(b.add(Where{}, {is_low, b.add(Add{}, {x, shift}), high_or_zero}));
  }
};

struct Elu final {
  static constexpr std::string_view name = "Elu";
  static constexpr Family family = Family::unary;
  using Parts = registry<Less, Exp, Sub, Mul, Where>;
  float alpha = 1;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 22));
    s.attribute("alpha", alpha);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    const Value* curve = scaled(b, b.add(Sub{}, {b.add(Exp{}, {x}), scalar_like(b, x, 1)}), alpha);
    return b.replace(b.add(Where{}, {b.add(Less{}, {x, scalar_like(b, x, 0)}), curve, x}));
  }
};

struct Selu final {
  static constexpr std::string_view name = "Selu";
  static constexpr Family family = Family::unary;
  using Parts = registry<Elu, Mul>;
  float alpha = 1.67326319F;
  float gamma = 1.05070102F;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 22));
    s.attribute("alpha", alpha);
    s.attribute("gamma", gamma);
  }

  /// The defaults had fewer digits before opset 6.
  Status upgrade(const SourceNode& written, Builder&) {
    if (written.opset >= 6) return {};
    if (written.attribute("alpha") == nullptr) alpha = 1.6732F;
    if (written.attribute("gamma") == nullptr) gamma = 1.0507F;
    return {};
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    return b.replace(scaled(b, b.add(Elu{.alpha = alpha}, b.inputs), gamma));
  }
};

struct Celu final {
  static constexpr std::string_view name = "Celu";
  static constexpr Family family = Family::unary;
  using Parts = registry<Div, Exp, Sub, Mul, Min, Relu, Add>;
  float alpha = 1;

  void describe(Schema& s) {
    describe_xy(s, s.type(f32), 12);
    s.attribute("alpha", alpha);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    const Value* growth = b.add(Exp{}, {b.add(Div{}, {x, scalar_like(b, x, alpha)})});
    const Value* curve = scaled(b, b.add(Sub{}, {growth, scalar_like(b, x, 1)}), alpha);
    return b.replace(b.add(Add{}, {b.add(Relu{}, {x}), b.add(Min{}, {curve, scalar_like(b, x, 0)})}));
  }
};

struct Sigmoid final : UnaryOp {
  static constexpr std::string_view name = "Sigmoid";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13)); }
};

struct HardSigmoid final {
  static constexpr std::string_view name = "HardSigmoid";
  static constexpr Family family = Family::unary;
  using Parts = registry<Mul, Add, Clip>;
  float alpha = 0.2F;
  float beta = 0.5F;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 22));
    s.attribute("alpha", alpha);
    s.attribute("beta", beta);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    const Value* line = b.add(Add{}, {scaled(b, x, alpha), scalar_like(b, x, beta)});
    return b.replace(b.add(Clip{}, {line, scalar_like(b, x, 0), scalar_like(b, x, 1)}));
  }
};

struct HardSwish final : UnaryOp {
  static constexpr std::string_view name = "HardSwish";
  using Parts = registry<HardSigmoid, Mul>;

  void describe(Schema& s) { describe_xy(s, float_types(s, 22), 14); }

  Status decompose(Builder& b) const {
    return b.replace(b.add(Mul{}, {b.operand(0), b.add(HardSigmoid{.alpha = 1.0F / 6}, b.inputs)}));
  }
};

struct Swish final {
  static constexpr std::string_view name = "Swish";
  static constexpr Family family = Family::unary;
  using Parts = registry<Sigmoid, Mul>;
  float alpha = 1;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 24), 24);
    s.attribute("alpha", alpha);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    return b.replace(b.add(Mul{}, {x, b.add(Sigmoid{}, {scaled(b, x, alpha)})}));
  }
};

struct Gelu final {
  static constexpr std::string_view name = "Gelu";
  static constexpr Family family = Family::unary;
  using Parts = registry<Add, Mul, Erf, Tanh>;

  enum class Approximate : std::uint8_t { none, tanh };
  static constexpr std::array<std::string_view, 2> approximations{"none", "tanh"};

  Approximate approximate = Approximate::none;

  void describe(Schema& s) {
    describe_xy(s, float_types(s, 20), 20);
    s.choice("approximate", approximate, approximations);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    return b.replace(b.add(Mul{}, {scaled(b, x, 0.5), b.add(Add{}, {s_curve(b, x), scalar_like(b, x, 1)})}));
  }

 private:
  const Value* s_curve(Builder& b, const Value* x) const {
    using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
    if (approximate == Approximate::none) return b.add(Erf{}, {scaled(b, x, 1 / sqrt2)});
    constexpr double cubic_weight = 0.044715;
    const Value* cube = b.add(Mul{}, {x, b.add(Mul{}, {x, x})});
    return b.add(Tanh{}, {scaled(b, b.add(Add{}, {x, scaled(b, cube, cubic_weight)}), sqrt2 * inv_sqrtpi)});
  }
};

struct Softplus final : UnaryOp {
  static constexpr std::string_view name = "Softplus";
  using Parts = registry<Relu, Abs, Neg, Exp, Log, Add>;

  void describe(Schema& s) { describe_xy(s, float_types(s, 22)); }

  /// `relu(x) + log(1 + exp(-|x|))`, which cannot overflow.
  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    const Value* decay = b.add(Exp{}, {b.add(Neg{}, {b.add(Abs{}, {x})})});
    const Value* excess = b.add(Log{}, {b.add(Add{}, {decay, scalar_like(b, x, 1)})});
    return b.replace(b.add(Add{}, {b.add(Relu{}, {x}), excess}));
  }
};

struct Softsign final : UnaryOp {
  static constexpr std::string_view name = "Softsign";
  using Parts = registry<Abs, Add, Div>;

  void describe(Schema& s) { describe_io(s, float_types(s, 22)); }

  Status decompose(Builder& b) const {
    const Value* x = b.operand(0);
    return b.replace(b.add(Div{}, {x, b.add(Add{}, {b.add(Abs{}, {x}), scalar_like(b, x, 1)})}));
  }
};

struct Mish final : UnaryOp {
  static constexpr std::string_view name = "Mish";
  using Parts = registry<Softplus, Tanh, Mul>;

  void describe(Schema& s) { describe_xy(s, float_types(s, 22), 18); }

  Status decompose(Builder& b) const {
    return b.replace(b.add(Mul{}, {b.operand(0), b.add(Tanh{}, {b.add(Softplus{}, b.inputs)})}));
  }
};

using activations = registry<Relu, Clip, PRelu, LeakyRelu, ThresholdedRelu, Shrink, Elu, Selu, Celu, Sigmoid,
                             HardSigmoid, HardSwish, Swish, Gelu, Softplus, Softsign, Mish>;

}  // namespace opkit::ops
