// Ops that combine any number of tensors that broadcast, or choose between them.
#pragma once

#include "opkit/ops/binary.hpp"

namespace opkit::ops {

struct VariadicOp {
  Status infer(InferContext& ctx) const { return infer_broadcast(ctx); }

 protected:
  static void describe_operands(Schema& s, TypeVar t, std::string_view output) {
    s.input("data_0", t).variadic();
    s.output(output, t);
  }

  /// The inputs, combined two at a time.
  template <Op Pair>
  static const Value* chain(Builder& b, Pair pair) {
    const Value* result = b.operand(0);
    for (const Value* next : b.inputs.from(1)) result = b.add(pair, {result, next});
    return result;
  }
};

/// NaN wins, here and in Max. Kernels see two inputs; the decomposition brings any other number to that.
struct Min final : VariadicOp {
  static constexpr std::string_view name = "Min";
  void describe(Schema& s) { describe_operands(s, float_types(s, 13).since(12, integers), "min"); }
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::min); }
  Status decompose(Builder& b) const;
};

struct Max final : VariadicOp {
  static constexpr std::string_view name = "Max";
  void describe(Schema& s) { describe_operands(s, float_types(s, 13).since(12, integers), "max"); }
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::max); }
  Status decompose(Builder& b) const;
};

inline Status Min::decompose(Builder& b) const {
  return b.inputs.size() == 2 ? Status() : b.replace(chain(b, *this));
}
inline Status Max::decompose(Builder& b) const {
  return b.inputs.size() == 2 ? Status() : b.replace(chain(b, *this));
}

struct Sum final : VariadicOp {
  static constexpr std::string_view name = "Sum";
  using Parts = registry<Add>;

  void describe(Schema& s) { describe_operands(s, float_types(s, 13), "sum"); }
  void infer_contents(InferContext& ctx) const { combine_contents(ctx, &ScalarMath::add); }
  Status decompose(Builder& b) const { return b.replace(chain(b, Add{})); }
};

struct Mean final : VariadicOp {
  static constexpr std::string_view name = "Mean";
  using Parts = registry<Add, Div>;

  void describe(Schema& s) { describe_operands(s, float_types(s, 13), "mean"); }

  Status decompose(Builder& b) const {
    const Value* count = b.add_scalar(b.input(0).dtype, static_cast<double>(b.inputs.size()));
    return b.replace(b.add(Div{}, {chain(b, Add{}), count}));
  }
};

struct Where final {
  static constexpr std::string_view name = "Where";

  void describe(Schema& s) {
    s.since(9);
    s.input("condition", boolean);
    const TypeVar t = s.type(classic).since(16, bf16);
    s.input("X", t);
    s.input("Y", t);
    s.output("output", t);
  }

  Status infer(InferContext& ctx) const { return infer_broadcast(ctx); }

  void infer_contents(InferContext& ctx) const {
    generate_contents(ctx, [&](std::int64_t index) {
      const Dim condition = input_element(ctx, 0, index).integer();
      const Scalar x = input_element(ctx, 1, index);
      const Scalar y = input_element(ctx, 2, index);
      if (condition.is_known()) return condition != 0 ? x : y;
      return is_integral(ctx.input(1).dtype) && x.count == y.count ? x : Scalar();
    });
  }
};

using variadic_ops = registry<Min, Max, Sum, Mean, Where>;

}  // namespace opkit::ops
