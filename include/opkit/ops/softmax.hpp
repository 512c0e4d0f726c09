// Ops that turn the scores along one axis into probabilities, or into a choice.
#pragma once

#include "opkit/ops/constant.hpp"
#include "opkit/ops/reduce.hpp"

namespace opkit::ops {

inline void describe_softmax(Schema& s, std::int64_t& axis) {
  const TypeVar t = float_types(s, 13);
  s.input("input", t);
  s.output("output", t);
  s.attribute("axis", axis);
}

inline Status infer_softmax(InferContext& ctx, std::int64_t axis) {
  OPKIT_TRY(resolve_axis(axis, ctx.input(0).rank()).status());
  return ctx.set_shape(0, ctx.input(0).dims);
}

/// Older opsets lack `allowzero`, so it is set only where a size of 0 would be misread.
inline const Value* unflatten(Builder& b, const Value* rows, std::int64_t axis) {
  const Type& x = b.input(0);
  const bool allowzero = !x.has_rank || !provably_different(product(x.dims.from(axis == 1 ? 1 : 0)), 0);
  return b.add(Reshape{.allowzero = allowzero}, {rows, b.add(Shape{}, b.inputs)});
}

/// Before opset 13, `axis` was 1 by default, and stood for itself and all later axes together.
template <class Self>
Status upgrade_softmax(Self& op, const SourceNode& written, Builder& b) {
  if (written.opset >= 13) return {};
  if (written.attribute("axis") == nullptr) op.axis = 1;
  const Type& x = b.input(0);
  if (x.has_rank) {
    OPKIT_TRY_ASSIGN(const std::int64_t first, resolve_axis(op.axis, x.rank()));
    if (product(x.dims.from(first + 1)) == 1) return {};
  }
  if (op.axis == -1) return {};
  const Value* rows = b.add(Flatten{.axis = wrap_axis(op.axis, x.rank())}, b.inputs);
  return b.replace(unflatten(b, b.add(Self{.axis = 1}, {rows}), op.axis));
}

/// The input less its largest element, so that `exp` of it cannot overflow.
inline const Value* less_its_peak(Builder& b, const Value* axes) {
  return b.add(Sub{}, {b.operand(0), b.add(ReduceMax{}, {b.operand(0), axes})});
}

struct Softmax final {
  static constexpr std::string_view name = "Softmax";
  using Parts = registry<Flatten, Shape, Reshape, ReduceMax, Sub, Exp, ReduceSum, Div>;
  std::int64_t axis = -1;

  void describe(Schema& s) { describe_softmax(s, axis); }
  Status upgrade(const SourceNode& written, Builder& b) { return upgrade_softmax(*this, written, b); }
  Status infer(InferContext& ctx) const { return infer_softmax(ctx, axis); }

  Status decompose(Builder& b) const {
    const Value* axes = b.add_ints({wrap_axis(axis, b.input(0).rank())});
    const Value* powers = b.add(Exp{}, {less_its_peak(b, axes)});
    return b.replace(b.add(Div{}, {powers, b.add(ReduceSum{}, {powers, axes})}));
  }
};

struct LogSoftmax final {
  static constexpr std::string_view name = "LogSoftmax";
  using Parts = registry<Flatten, Shape, Reshape, ReduceMax, Sub, Exp, ReduceLogSum>;
  std::int64_t axis = -1;

  void describe(Schema& s) { describe_softmax(s, axis); }
  Status upgrade(const SourceNode& written, Builder& b) { return upgrade_softmax(*this, written, b); }
  Status infer(InferContext& ctx) const { return infer_softmax(ctx, axis); }

  Status decompose(Builder& b) const {
    const Value* axes = b.add_ints({wrap_axis(axis, b.input(0).rank())});
    const Value* x = less_its_peak(b, axes);
    return b.replace(b.add(Sub{}, {x, b.add(ReduceLogSum{}, {b.add(Exp{}, {x}), axes})}));
  }
};

/// 1 for the first of the largest elements, and 0 for the rest.
struct Hardmax final {
  static constexpr std::string_view name = "Hardmax";
  using Parts = registry<Flatten, Shape, Reshape>;
  std::int64_t axis = -1;

  void describe(Schema& s) { describe_softmax(s, axis); }
  Status upgrade(const SourceNode& written, Builder& b) { return upgrade_softmax(*this, written, b); }
  Status infer(InferContext& ctx) const { return infer_softmax(ctx, axis); }
};

using softmaxes = registry<Softmax, LogSoftmax, Hardmax>;

}  // namespace opkit::ops
