// Ops that apply one mathematical function to each element.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/family.hpp"
#include "opkit/ops/rules/contents.hpp"

namespace opkit::ops {

inline void describe_unary(Schema& s, TypeVar t, int since, std::string_view input, std::string_view output) {
  s.since(since);
  s.input(input, t);
  s.output(output, t);
}

/// The specification calls the operands X and Y in some ops, and input and output in others.
inline void describe_xy(Schema& s, TypeVar t, int since = 1) { describe_unary(s, t, since, "X", "Y"); }
inline void describe_io(Schema& s, TypeVar t, int since = 1) { describe_unary(s, t, since, "input", "output"); }

inline Status infer_unary(InferContext& ctx) { return ctx.set_shape(0, ctx.input(0).dims); }

struct UnaryOp {
  static constexpr Family family = Family::unary;
  Status infer(InferContext& ctx) const { return infer_unary(ctx); }
};

struct Abs final : UnaryOp {
  static constexpr std::string_view name = "Abs";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13).since(6, integers)); }
  void infer_contents(InferContext& ctx) const { map_contents(ctx, &ScalarMath::abs); }
};

struct Neg final : UnaryOp {
  static constexpr std::string_view name = "Neg";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13).since(6, signed_ints)); }
  void infer_contents(InferContext& ctx) const { map_contents(ctx, &ScalarMath::negate); }
};

struct Sign final : UnaryOp {
  static constexpr std::string_view name = "Sign";
  void describe(Schema& s) { describe_io(s, float_types(s, 13).since(9, integers), 9); }
};

struct Floor final : UnaryOp {
  static constexpr std::string_view name = "Floor";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13)); }
  void infer_contents(InferContext& ctx) const { round_contents(ctx, Rounding::down); }
};

struct Ceil final : UnaryOp {
  static constexpr std::string_view name = "Ceil";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13)); }
  void infer_contents(InferContext& ctx) const { round_contents(ctx, Rounding::up); }
};

/// Halves go to the even neighbour.
struct Round final : UnaryOp {
  static constexpr std::string_view name = "Round";
  void describe(Schema& s) { describe_xy(s, float_types(s, 22), 11); }
};

struct Reciprocal final : UnaryOp {
  static constexpr std::string_view name = "Reciprocal";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13)); }
};

struct Sqrt final : UnaryOp {
  static constexpr std::string_view name = "Sqrt";
  void describe(Schema& s) { describe_xy(s, float_types(s, 13)); }
  void infer_contents(InferContext& ctx) const { map_contents(ctx, &ScalarMath::sqrt); }
};

struct Exp final : UnaryOp {
  static constexpr std::string_view name = "Exp";
  void describe(Schema& s) { describe_io(s, float_types(s, 13)); }
};

struct Log final : UnaryOp {
  static constexpr std::string_view name = "Log";
  void describe(Schema& s) { describe_io(s, float_types(s, 13)); }
};

struct Tanh final : UnaryOp {
  static constexpr std::string_view name = "Tanh";
  void describe(Schema& s) { describe_io(s, float_types(s, 13)); }
};

struct Erf final : UnaryOp {
  static constexpr std::string_view name = "Erf";
  void describe(Schema& s) { describe_io(s, float_types(s, 13).until(13, integers), 9); }
};

struct CircularOp : UnaryOp {
  void describe(Schema& s) { describe_io(s, float_types(s, 22), 7); }
};

struct Sin final : CircularOp {
  static constexpr std::string_view name = "Sin";
};

struct Cos final : CircularOp {
  static constexpr std::string_view name = "Cos";
};

struct Tan final : CircularOp {
  static constexpr std::string_view name = "Tan";
};

struct Asin final : CircularOp {
  static constexpr std::string_view name = "Asin";
};

struct Acos final : CircularOp {
  static constexpr std::string_view name = "Acos";
};

struct Atan final : CircularOp {
  static constexpr std::string_view name = "Atan";
};

struct HyperbolicOp : UnaryOp {
  void describe(Schema& s) { describe_io(s, float_types(s, 22), 9); }
};

struct Sinh final : HyperbolicOp {
  static constexpr std::string_view name = "Sinh";
};

struct Cosh final : HyperbolicOp {
  static constexpr std::string_view name = "Cosh";
};

struct Asinh final : HyperbolicOp {
  static constexpr std::string_view name = "Asinh";
};

struct Acosh final : HyperbolicOp {
  static constexpr std::string_view name = "Acosh";
};

struct Atanh final : HyperbolicOp {
  static constexpr std::string_view name = "Atanh";
};

struct IsNaN final : UnaryOp {
  static constexpr std::string_view name = "IsNaN";

  void describe(Schema& s) {
    s.since(9);
    s.input("X", float_types(s, 13).since(20, float8s));
    s.output("Y", boolean);
  }
};

struct IsInf final {
  static constexpr std::string_view name = "IsInf";
  static constexpr Family family = Family::unary;
  bool detect_negative = true;
  bool detect_positive = true;

  void describe(Schema& s) {
    s.since(10);
    s.input("X", s.type(f32 | f64).since(20, f16 | bf16 | float8s));
    s.output("Y", boolean);
    s.attribute("detect_negative", detect_negative);
    s.attribute("detect_positive", detect_positive);
  }

  Status infer(InferContext& ctx) const { return infer_unary(ctx); }
};

struct Not final : UnaryOp {
  static constexpr std::string_view name = "Not";
  void describe(Schema& s) { describe_xy(s, s.type(boolean)); }
  void infer_contents(InferContext& ctx) const { map_contents(ctx, &ScalarMath::invert); }
};

struct BitwiseNot final : UnaryOp {
  static constexpr std::string_view name = "BitwiseNot";
  void describe(Schema& s) { describe_xy(s, s.type(integers), 18); }
};

using unary_math =
    registry<Abs, Neg, Sign, Floor, Ceil, Round, Reciprocal, Sqrt, Exp, Log, Tanh, Erf, Sin, Cos, Tan, Asin,
             Acos, Atan, Sinh, Cosh, Asinh, Acosh, Atanh, IsNaN, IsInf, Not, BitwiseNot>;

}  // namespace opkit::ops
