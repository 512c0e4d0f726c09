// Adapters for basic ops that came only with opsets 8 and 9.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "opkit/ops/cumulative.hpp"
#include "opkit/ops/filter.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

/// Multiplying by ones broadcasts, and changes no number.
inline Status expand_by_multiplying(const Expand&, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const Term shape(b, 1);
  const std::optional<std::int64_t> rank = shape.dim(0).known();
  if (!opsets.lacks(8) || !rank || !(numbers | boolean).contains(x.dtype())) return {};
  if (*rank == 0) return replace(b, x);
  const Term ones = unsqueeze(scalar_like(x, 1), leading_axes(*rank)).then(Tile{}, {shape});
  return replace(b, x.dtype() == boolean ? both(x, ones) : x * ones);
}

/// Zero times an infinity is NaN, so floats cannot be masked. But any float to the power of zero is 1, even
/// NaN.
inline Status choose_by_arithmetic(const Where&, Builder& b, OpsetChange opsets) {
  const Term condition(b, 0);
  const Term x(b, 1);
  const Term y(b, 2);
  if (!opsets.lacks(9) || !(numbers | boolean).contains(x.dtype())) return {};
  if (x.dtype() == boolean) return replace(b, either(both(condition, x), both(negated(condition), y)));
  const Term is_x = cast(condition, x.dtype());
  const Term is_y = cast(negated(condition), x.dtype());
  return replace(b, is_float(x.dtype()) ? x.then(Pow{}, {is_x}) * y.then(Pow{}, {is_y}) : x * is_x + y * is_y);
}

inline Status nan_by_order(const IsNaN&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9)) return {};
  const Term x(b, 0);
  return replace(b, negated(either(x < 1, x > 0)));
}

/// Zero and NaN stay as they are.
inline Status sign_by_order(const Sign&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9)) return {};
  const Term x(b, 0);
  const Term is_positive = x > 0;
  const Term is_negative = x < 0;
  const Term sign = cast(is_positive, x.dtype()) - cast(is_negative, x.dtype());
  return replace(b, is_float(x.dtype()) ? where(either(is_positive, is_negative), sign, x) : sign);
}

/// The `k`th flag is where their running count first passes `k`, which a binary search finds for every `k` at
/// once.
inline Term flagged_places(Term flags) {
  Builder& b = flags.builder();
  constexpr std::int64_t bits = 48;  // more than memory can hold
  const Term size = size_along(flags, 0);
  const Term counts = concat(0, {ints(b, {0}), cast(flags, i64)}).then(CumSum{}, {integer(b, 0)});
  const Term wanted = iota(gather(counts, 0, size)) + 1;
  return repeat(integer(b, bits), {wanted * 0, integer(b, std::int64_t{1} << (bits - 1))}, 0,
                [&](Term, Span<Term> carried) -> Terms {
                  const Term further = smaller(carried[0] + carried[1], size);
                  return {where(gather(counts, 0, further) < wanted, further, carried[0]), carried[1] / 2};
                })[0];
}

inline Status list_by_searching(const NonZero&, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.lacks(9) || x.rank() == 0 || x.dtype() == string) return {};
  Term rest = flagged_places(flattened(cast(x, boolean)));
  Terms rows(x.rank(), Term());
  for (std::int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    const Term size = larger(size_along(x, axis), 1);
    const Term outer = rest / size;
    rows[axis] = unsqueeze(rest - outer * size, {0});
    rest = outer;
  }
  return replace(b, concat(0, rows));
}

inline Status compress_by_gathering(const Compress& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9)) return {};
  const Term x = op.axis ? Term(b, Compress::input) : flattened(Term(b, Compress::input));
  const std::int64_t axis = op.axis.value_or(0);
  return replace(
      b, gather(x, axis, flagged_places(slice(Term(b, Compress::condition), 0, 0, size_along(x, axis)))));
}

/// `tanh(x * p(x * x))`, where `p` is a minimax fit up to 4. Beyond that, erf rounds to 1 in f32. The relative
/// error of the fit is below 1e-7.
inline Status erf_by_tanh(const Erf&, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  if (!opsets.lacks(9) || !(f16 | f32).contains(dtype)) return {};
  constexpr std::array coefficients{1.41854472e-07,  -5.66851402e-06, 8.76375558e-05, -0.000619785245,
                                    -0.000191830151, 0.102769056,     1.12837927};
  const Term x = clamped(cast(Term(b, 0), f32), -4, 4);
  const Term square = x * x;
  Term polynomial = scalar(b, f32, coefficients.front());
  for (const double coefficient : Span<double>(coefficients).from(1))
    polynomial = polynomial * square + coefficient;
  return replace(b, cast((x * polynomial).then(Tanh{}), dtype));
}

/// By their definitions, in f64, which has the digits and the range to spare for narrower floats.
template <class T>
Status hyperbolic_by_formula(const T&, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  if (!opsets.lacks(9) || !(f16 | f32).contains(dtype)) return {};
  const Term x = cast(Term(b, 0), f64);
  const Term size = x.then(Abs{});
  const auto inverse = [](Term t, double sign) { return (t + (t * t + sign).then(Sqrt{})).then(Log{}); };
  if (std::is_same_v<T, Cosh>) return replace(b, cast((x.then(Exp{}) + (x * -1).then(Exp{})) / 2, dtype));
  if (std::is_same_v<T, Acosh>) return replace(b, cast(inverse(x, -1), dtype));
  const Term odd = std::is_same_v<T, Sinh>    ? (x.then(Exp{}) - (x * -1).then(Exp{})) / 2
                   : std::is_same_v<T, Asinh> ? inverse(size, 1) * x.then(Sign{})
                                              : ((x + 1) / (x * -1 + 1)).then(Log{}) / 2;
  constexpr double linear_below = 1e-4;  // where the formulas cancel, these are `x` to the last digit
  return replace(b, cast(where(size < linear_below, x, odd), dtype));
}

inline constexpr std::array before_9{adapter<expand_by_multiplying>,
                                     adapter<choose_by_arithmetic>,
                                     adapter<nan_by_order>,
                                     adapter<sign_by_order>,
                                     adapter<list_by_searching>,
                                     adapter<compress_by_gathering>,
                                     adapter<erf_by_tanh>,
                                     adapter<hyperbolic_by_formula<Sinh>>,
                                     adapter<hyperbolic_by_formula<Cosh>>,
                                     adapter<hyperbolic_by_formula<Asinh>>,
                                     adapter<hyperbolic_by_formula<Acosh>>,
                                     adapter<hyperbolic_by_formula<Atanh>>};

}  // namespace opkit::adapters
