// A float type that the target lacks can do without its tensors where it only rounds: between two casts, or
// between two quantizers.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "opkit/core/minifloat.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

inline constexpr DTypeSet narrow_floats = (all_floats - floats) - f8e8m0;

/// Whether the target's version of the op takes `dtype` as its first input.
template <Op T>
bool takes_at_target(DType dtype, OpsetChange opsets) {
  const Schema& schema = op_def<T>.schema();
  return schema.types[to_size(schema.inputs[0].type.index)].at(opsets.to).contains(dtype);
}

/// `x`, of f32 or f64, rounded to the values of a narrow float. The logarithm may be off by one next to a power
/// of two, where both spacings round to that power.
inline Term rounded_to(Term x, DType dtype, bool saturate) {
  using limits = std::numeric_limits<double>;
  const Minifloat minifloat = Minifloat::of(dtype);
  const double largest = minifloat.decode(minifloat.encode(limits::max(), true));
  const double too_large =
      minifloat.decode(minifloat.encode(limits::max(), saturate && float8s.contains(dtype)));
  const double epsilon = minifloat.decode(minifloat.encode(1) + 1) - 1;
  const double least_normal = minifloat.decode(1) / epsilon;

  const Term exponent =
      (clamped(x.then(Abs{}), least_normal, largest).then(Log{}) / std::numbers::ln2).then(Floor{});
  const Term spacing = larger(scalar_like(x, 2).then(Pow{}, {exponent}), least_normal) * epsilon;
  Term y = (x / spacing).then(Round{}) * spacing;
  y = where(y > largest, scalar_like(x, too_large), where(y < -largest, scalar_like(x, -too_large), y));
  if (!std::signbit(minifloat.decode(minifloat.encode(-0.0)))) y = y + 0;
  return std::isnan(minifloat.decode(minifloat.encode(limits::quiet_NaN())))
             ? y
             : where(x.then(IsNaN{}), scalar_like(x, 0), y);
}

inline Status round_between_casts(const Cast& op, Builder& b, OpsetChange opsets) {
  const DType narrow = b.input(0).dtype;
  const Cast* narrowing = made_by<Cast>(b.operand(0));
  if (narrowing == nullptr || !narrow_floats.contains(narrow) || takes_at_target<Cast>(narrow, opsets))
    return {};
  const Term x = Term::of(b, b.operand(0)->producer->operand(0));
  if (!floats.contains(x.dtype()) || narrow_floats.contains(op.to)) return {};
  const Term y = rounded_to(cast(x, working_float(x.dtype())), narrow, narrowing->saturate);
  return replace(b, cast(y, op.to));
}

inline constexpr std::array narrow_types{adapter<round_between_casts>};

}  // namespace opkit::adapters
