// What the rules and the decompositions of the normalisations share.
#pragma once

#include "opkit/ops/constant.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// Builds means and variances over some axes. Those of half floats are computed in f32.
class Moments {
 public:
  using Parts = registry<Cast, ReduceMean, Add, Sub, Mul, Div, Sqrt>;

  Moments(Builder& builder, Span<std::int64_t> axes) : b_(builder), axes_(builder.add_ints(axes)) {}

  const Value* widened(const Value* x) const { return cast_to(b_, x, x->type.dtype == f64 ? f64 : f32); }
  const Value* mean(const Value* x) const { return b_.add(ReduceMean{}, {x, axes_}); }
  const Value* mean_square(const Value* x) const { return mean(b_.add(Mul{}, {x, x})); }

  /// `sqrt(variance + epsilon)`.
  const Value* deviation(const Value* variance, float epsilon) const {
    return b_.add(Sqrt{}, {b_.add(Add{}, {variance, scalar_like(b_, variance, epsilon)})});
  }

  struct Standardized {
    const Value* result;
    const Value* mean;
    const Value* deviation;
  };

  /// The mean is taken out before squaring, so that a large one does not drown the variance.
  Standardized standardize(const Value* input, float epsilon) const {
    const Value* x = widened(input);
    const Value* centre = mean(x);
    const Value* centred = b_.add(Sub{}, {x, centre});
    const Value* spread = deviation(mean_square(centred), epsilon);
    return {cast_to(b_, b_.add(Div{}, {centred, spread}), input->type.dtype), centre, spread};
  }

 private:
  Builder& b_;
  const Value* axes_;
};

/// `x * scale + bias`. The bias may be absent.
inline const Value* affine(Builder& b, const Value* x, const Value* scale, const Value* bias) {
  const Value* stretched = b.add(Mul{}, {x, scale});
  return bias != nullptr ? b.add(Add{}, {stretched, bias}) : stretched;
}

inline constexpr float default_epsilon = 1e-5F;

/// Checks that the inputs after the first have this shape.
inline Status expect_parameters(InferContext& ctx, Span<Dim> shape) {
  for (std::int64_t k = 1; k < ctx.inputs.size(); ++k) OPKIT_TRY(expect_shape(ctx, k, shape));
  return {};
}

/// Lines input `k` up with the channels of `x`, and gives it the type of `x`.
inline const Value* per_channel(Builder& b, std::int64_t k, const Value* x) {
  return with_trailing_axes(b, cast_to(b, b.operand(k), x->type.dtype), x->type.rank() - 1 - b.input(k).rank());
}

/// Scales each channel by input 1, and shifts it by input 2.
inline const Value* weighted_channels(Builder& b, const Value* x) {
  const Value* scale = per_channel(b, 1, x);
  return affine(b, x, scale, per_channel(b, 2, x));
}

inline const Value* reshaped_like(Builder& b, const Value* x, const Value* model) {
  return b.add(Reshape{.allowzero = true}, {x, b.add(Shape{}, {model})});
}

/// The axes of input 0 from `axis` on. If its rank is unknown they cannot be listed, and are flattened into
/// one.
class TrailingAxes {
 public:
  using Parts = registry<Flatten, Reshape, Shape>;

  TrailingAxes(Builder& builder, std::int64_t axis) : b_(builder), axis_(axis) {}

  bool is_flattened() const { return !b_.input(0).has_rank && axis_ != -1; }
  const Value* input() const {
    return is_flattened() ? b_.add(Flatten{.axis = axis_}, {b_.operand(0)}) : b_.operand(0);
  }
  const Value* restored(const Value* y) const {
    return is_flattened() ? reshaped_like(b_, y, b_.operand(0)) : y;
  }

  Ints axes() const {
    const Type& x = b_.input(0);
    return x.has_rank ? axis_range(wrap_axis(axis_, x.rank()), x.rank()) : Ints{-1};
  }

 private:
  Builder& b_;
  std::int64_t axis_;
};

}  // namespace opkit::ops
