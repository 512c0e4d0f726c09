// Ops that fold the elements along some axes into one.
#pragma once

#include "opkit/ops/activation.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/rules/reduction.hpp"

namespace opkit::ops {

/// `Fold` has what sets one reduction apart: its name, its types, and its contents rule or decomposition.
template <class Fold>
struct Reduce final {
  static constexpr std::string_view name = Fold::name;
  static constexpr Family family = Family::reduction;
  using Parts = typename Fold::Parts;
  enum Input : std::uint8_t { data, axes };

  bool keepdims = true;
  bool noop_with_empty_axes = false;  ///< If not, no axes means all axes.

  ReductionMode mode() const { return {keepdims, noop_with_empty_axes}; }

  void describe(Schema& s) {
    describe_reduction(s, Fold::types(s), Fold::axes_input_since, keepdims, noop_with_empty_axes);
  }

  Status infer(InferContext& ctx) const { return infer_reduction(ctx, mode()); }

  void infer_contents(InferContext& ctx) const
    requires requires { Fold::combine; }
  {
    reduce_contents(ctx, mode(), Fold::combine);
  }

  Status decompose(Builder& b) const
    requires requires { Fold::compose; }
  {
    return b.replace(Fold::compose(b, mode()));
  }
};

namespace folds {

struct Fold {
  using Parts = registry<>;
  static constexpr int axes_input_since = 18;
  static TypeVar types(Schema& s) { return s.type(floats | wide_ints).since(13, bf16); }
};

struct Sum : Fold {
  static constexpr std::string_view name = "ReduceSum";
  static constexpr int axes_input_since = 13;
  static constexpr BinaryRule combine = &ScalarMath::add;
};

struct Prod : Fold {
  static constexpr std::string_view name = "ReduceProd";
  static constexpr BinaryRule combine = &ScalarMath::multiply;
};

struct Mean : Fold {
  static constexpr std::string_view name = "ReduceMean";
};

struct Extreme : Fold {
  static TypeVar types(Schema& s) {
    return s.type(floats | wide_ints).since(12, i8 | u8).since(13, bf16).since(20, boolean);
  }
};

struct Min : Extreme {
  static constexpr std::string_view name = "ReduceMin";
  static constexpr BinaryRule combine = &ScalarMath::min;
};

struct Max : Extreme {
  static constexpr std::string_view name = "ReduceMax";
  static constexpr BinaryRule combine = &ScalarMath::max;
};

/// Reduces `x` along the axes of the node that is being decomposed.
template <class Simpler>
const Value* reduce(Builder& b, ReductionMode mode, const Value* x) {
  const Reduce<Simpler> op{.keepdims = mode.keepdims, .noop_with_empty_axes = mode.noop_with_empty_axes};
  return b.add(op, {x, b.operand(1)});
}

/// Roots and logarithms of integers are taken in f64, and truncated.
inline const Value* as_real(Builder& b, const Value* x) {
  return is_float(x->type.dtype) ? x : cast_to(b, x, f64);
}
inline const Value* as_result(Builder& b, const Value* x) { return cast_to(b, x, b.input(0).dtype); }

struct L1 : Fold {
  static constexpr std::string_view name = "ReduceL1";
  using Parts = registry<Abs, Reduce<Sum>>;

  static const Value* compose(Builder& b, ReductionMode mode) {
    return reduce<Sum>(b, mode, b.add(Abs{}, {b.operand(0)}));
  }
};

struct SumSquare : Fold {
  static constexpr std::string_view name = "ReduceSumSquare";
  using Parts = registry<Mul, Reduce<Sum>>;

  static const Value* compose(Builder& b, ReductionMode mode) {
    return reduce<Sum>(b, mode, b.add(Mul{}, {b.operand(0), b.operand(0)}));
  }
};

struct L2 : Fold {
  static constexpr std::string_view name = "ReduceL2";
  using Parts = registry<Cast, Sqrt, Reduce<SumSquare>>;

  static const Value* compose(Builder& b, ReductionMode mode) {
    return as_result(b, b.add(Sqrt{}, {reduce<SumSquare>(b, mode, as_real(b, b.operand(0)))}));
  }
};

struct LogSum : Fold {
  static constexpr std::string_view name = "ReduceLogSum";
  using Parts = registry<Cast, Log, Reduce<Sum>>;

  static const Value* compose(Builder& b, ReductionMode mode) {
    return as_result(b, b.add(Log{}, {reduce<Sum>(b, mode, as_real(b, b.operand(0)))}));
  }
};

struct LogSumExp : Fold {
  static constexpr std::string_view name = "ReduceLogSumExp";
  using Parts = registry<Cast, IsInf, Where, Sub, Exp, Log, Add, Reduce<Sum>, Reduce<Max>>;

  /// The largest element is taken out first, so that no power overflows, unless it is infinite itself.
  static const Value* compose(Builder& b, ReductionMode mode) {
    const Value* x = as_real(b, b.operand(0));
    const Value* peak = reduce<Max>(b, {true, mode.noop_with_empty_axes}, x);
    const Value* shift = b.add(Where{}, {b.add(IsInf{}, {peak}), scalar_like(b, x, 0), peak});
    const Value* total = reduce<Sum>(b, mode, b.add(Exp{}, {b.add(Sub{}, {x, shift})}));
    if (!mode.keepdims) shift = reduce<Sum>(b, mode, shift);
    return as_result(b, b.add(Add{}, {b.add(Log{}, {total}), shift}));
  }
};

}  // namespace folds

using ReduceSum = Reduce<folds::Sum>;
using ReduceProd = Reduce<folds::Prod>;
using ReduceMean = Reduce<folds::Mean>;
using ReduceMin = Reduce<folds::Min>;
using ReduceMax = Reduce<folds::Max>;
using ReduceL1 = Reduce<folds::L1>;
using ReduceL2 = Reduce<folds::L2>;
using ReduceSumSquare = Reduce<folds::SumSquare>;
using ReduceLogSum = Reduce<folds::LogSum>;
using ReduceLogSumExp = Reduce<folds::LogSumExp>;

using reductions = registry<ReduceSum, ReduceProd, ReduceMean, ReduceMin, ReduceMax, ReduceL1, ReduceL2,
                            ReduceSumSquare, ReduceLogSum, ReduceLogSumExp>;

}  // namespace opkit::ops
