// The steps that the decompositions of the normalisations share.
#pragma once

#include "opkit/ops/reduce.hpp"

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

}  // namespace opkit::ops
