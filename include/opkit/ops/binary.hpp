// Arithmetic, comparison and logic on two tensors that broadcast.
#pragma once

#include <array>

#include "opkit/ops/family.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/rules/contents.hpp"

namespace opkit::ops {

/// For decompositions: appends `count` axes of size 1, so that `value` broadcasts along earlier axes.
inline const Value* with_trailing_axes(Builder& b, const Value* value, std::int64_t count) {
  const Ints axes = axis_range(value->type.rank(), value->type.rank() + count);
  return axes.empty() ? value : b.add(Unsqueeze{}, {value, b.add_ints(axes)});
}

inline void describe_binary(Schema& s, TypeVar operands, TypeVar result, int since = 1) {
  s.since(since);
  s.input("A", operands);
  s.input("B", operands);
  s.output("C", result);
}

struct BinaryOp {
  static constexpr Family family = Family::binary;
  Status infer(InferContext& ctx) const { return infer_broadcast(ctx); }
};

/// Before opset 7, `axis` could line the second input up with other axes of the first than the last ones.
struct EarlyBinaryOp : BinaryOp {
  using Parts = registry<Unsqueeze>;

  Status upgrade(const SourceNode& written, Builder& b) const {
    const Attribute* broadcasts = written.attribute("broadcast");
    const Attribute* axis = written.attribute("axis");
    if (broadcasts == nullptr || broadcasts->integer == 0 || axis == nullptr) return {};
    if (b.input(1).has_rank && b.input(1).size() == 1) return {};
    if (!b.input(0).has_rank || !b.input(1).has_rank)
      return unsupported("attribute axis needs inputs of known rank");

    OPKIT_TRY_ASSIGN(const std::int64_t first, resolve_axis(axis->integer, b.input(0).rank()));
    const std::int64_t trailing = b.input(0).rank() - first - b.input(1).rank();
    if (trailing < 0) return invalid("{} does not fit into {} at axis {}", b.input(1), b.input(0), first);
    b.set_input(1, with_trailing_axes(b, b.operand(1), trailing));
    return {};
  }

 protected:
  static void describe_broadcast(Schema& s) {
    s.legacy_attribute("broadcast").until(7);
    s.legacy_attribute("axis").until(7);
  }
};

struct ArithmeticOp : EarlyBinaryOp {
  void describe(Schema& s) {
    const TypeVar t = float_types(s, 13).since(6, wide_ints).since(14, integers);
    describe_binary(s, t, t);
    describe_broadcast(s);
  }
};

struct Add final : ArithmeticOp {
  static constexpr std::string_view name = "Add";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::add); }
};

struct Sub final : ArithmeticOp {
  static constexpr std::string_view name = "Sub";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::subtract); }
};

struct Mul final : ArithmeticOp {
  static constexpr std::string_view name = "Mul";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::multiply); }
};

/// Integers round toward zero, and dividing one by zero is an error.
struct Div final : ArithmeticOp {
  static constexpr std::string_view name = "Div";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::divide); }
};

struct Mod final {
  static constexpr std::string_view name = "Mod";
  static constexpr Family family = Family::binary;
  bool fmod = false;  ///< The result has the sign of the dividend, and not that of the divisor.

  void describe(Schema& s) {
    const TypeVar t = s.type(numbers).since(13, bf16);
    describe_binary(s, t, t, 10);
    s.attribute("fmod", fmod);
  }

  Status infer(InferContext& ctx) const {
    if (!fmod && is_float(ctx.input(0).dtype))
      return invalid("attribute fmod is 0, expected 1 for {}", ctx.input(0).dtype);
    return infer_broadcast(ctx);
  }

  void infer_contents(InferContext& ctx) const {
    combine_contents(ctx, fmod ? &ScalarMath::remainder : &ScalarMath::modulo);
  }
};

struct Pow final : EarlyBinaryOp {
  static constexpr std::string_view name = "Pow";

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 13).since(12, i32 | i64);
    s.input("X", t);
    s.input("Y", float_types(s, 15).since(12, integers));
    s.output("Z", t);
    describe_broadcast(s);
  }

  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::power); }
};

struct Equal final : EarlyBinaryOp {
  static constexpr std::string_view name = "Equal";

  void describe(Schema& s) {
    describe_binary(s, s.type(boolean | i32 | i64).since(11, numbers).since(13, bf16).since(19, string),
                    s.type(boolean));
    describe_broadcast(s);
  }

  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::equal); }
};

struct StrictComparisonOp : EarlyBinaryOp {
  void describe(Schema& s) {
    describe_binary(s, float_types(s, 13).since(9, integers), s.type(boolean));
    describe_broadcast(s);
  }
};

struct Less final : StrictComparisonOp {
  static constexpr std::string_view name = "Less";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::less); }
};

struct Greater final : StrictComparisonOp {
  static constexpr std::string_view name = "Greater";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::greater); }
};

struct LogicOp : EarlyBinaryOp {
  void describe(Schema& s) {
    describe_binary(s, s.type(boolean), s.type(boolean));
    describe_broadcast(s);
  }
};

struct And final : LogicOp {
  static constexpr std::string_view name = "And";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::both); }
};

struct Or final : LogicOp {
  static constexpr std::string_view name = "Or";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::either); }
};

struct Xor final : LogicOp {
  static constexpr std::string_view name = "Xor";
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::only_one); }
};

struct InclusiveComparisonOp : BinaryOp {
  void describe(Schema& s) { describe_binary(s, s.type(numbers).since(16, bf16), s.type(boolean), 12); }

 protected:
  static Status or_equal(Builder& b, const Value* strictly) {
    return b.replace(b.add(Or{}, {strictly, b.add(Equal{}, b.inputs)}));
  }
};

struct LessOrEqual final : InclusiveComparisonOp {
  static constexpr std::string_view name = "LessOrEqual";
  using Parts = registry<Less, Equal, Or>;
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::at_most); }
  Status decompose(Builder& b) const { return or_equal(b, b.add(Less{}, b.inputs)); }
};

struct GreaterOrEqual final : InclusiveComparisonOp {
  static constexpr std::string_view name = "GreaterOrEqual";
  using Parts = registry<Greater, Equal, Or>;
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::at_least); }
  Status decompose(Builder& b) const { return or_equal(b, b.add(Greater{}, b.inputs)); }
};

struct BitwiseOp : BinaryOp {
  void describe(Schema& s) {
    const TypeVar t = s.type(integers);
    describe_binary(s, t, t, 18);
  }
};

struct BitwiseAnd final : BitwiseOp {
  static constexpr std::string_view name = "BitwiseAnd";
};

struct BitwiseOr final : BitwiseOp {
  static constexpr std::string_view name = "BitwiseOr";
};

struct BitwiseXor final : BitwiseOp {
  static constexpr std::string_view name = "BitwiseXor";
};

/// A shift by the width of the type, or by more, gives 0.
struct BitShift final {
  static constexpr std::string_view name = "BitShift";
  static constexpr Family family = Family::binary;

  enum class Direction : std::uint8_t { left, right };
  static constexpr std::array<std::string_view, 2> directions{"LEFT", "RIGHT"};

  Direction direction = Direction::left;

  void describe(Schema& s) {
    s.since(11);
    const TypeVar t = s.type(unsigned_ints);
    s.input("X", t);
    s.input("Y", t);
    s.output("Z", t);
    s.choice("direction", direction, directions).required();
  }

  Status infer(InferContext& ctx) const { return infer_broadcast(ctx); }
};

using binary_ops = registry<Add, Sub, Mul, Div, Mod, Pow, Equal, Less, Greater, LessOrEqual, GreaterOrEqual,
                            And, Or, Xor, BitwiseAnd, BitwiseOr, BitwiseXor, BitShift>;

}  // namespace opkit::ops
