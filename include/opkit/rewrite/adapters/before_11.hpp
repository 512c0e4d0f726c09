// Adapters for basic ops that came only with opsets 10 and 11.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "opkit/ops/filter.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

/// Up from beyond a half, and from a half above an odd number.
inline Status round_by_floor(const Round&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
  const Term x(b, 0);
  const Term low = x.then(Floor{});
  const Term is_odd = low > (low / 2).then(Floor{}) * 2;
  const Term goes_up = (x - low > 0.5).then(Or{}, {both((x - low < 0.5).then(Not{}), is_odd)});
  return replace(b, low + cast(goes_up, x.dtype()));
}

inline Status compare_with_largest(const IsInf& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(10)) return {};
  const Term x = cast(Term(b, 0), b.input(0).dtype == f64 ? f64 : f32);
  const double largest =
      x.dtype() == f64 ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
  constexpr double never = std::numeric_limits<double>::infinity();
  return replace(
      b,
      (x > (op.detect_positive ? largest : never)).then(Or{}, {x < -(op.detect_negative ? largest : never)}));
}

/// Long division in f64, whose every product is exact: each digit has as many bits as the mantissa of f32.
inline Status remainder_by_digits(const Mod&, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  if (!opsets.lacks(10) || !(f16 | f32).contains(dtype)) return {};
  constexpr int digit_bits = 24;
  const int digits = dtype == f16 ? 2 : 12;  // of the largest quotient
  const Term x = cast(Term(b, 0), f64);
  const Term divisor = smaller(cast(Term(b, 1), f64).then(Abs{}), 0x1p128);  // an infinity leaves x as it is
  Term rest = x.then(Abs{});
  for (int digit = digits - 1; digit >= 0; --digit) {
    const Term unit = divisor * std::ldexp(1.0, digit * digit_bits);
    rest = rest - (rest / unit).then(Floor{}) * unit;
  }
  return replace(b, cast(rest * x.then(Sign{}), dtype));
}

/// Div rounds integers toward zero, which leaves the sign of the dividend.
inline Status remainder_by_dividing(const Mod& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(10) || !is_integral(b.input(0).dtype)) return {};
  const Term x(b, 0);
  const Term divisor(b, 1);
  const Term rest = x - x / divisor * divisor;
  if (op.fmod || !is_signed_integer(x.dtype())) return replace(b, rest);
  const Term has_other_sign = both(rest < 0, divisor > 0).then(Or{}, {both(rest > 0, divisor < 0)});
  return replace(b, rest + cast(has_other_sign, x.dtype()) * divisor);
}

/// Axes that are known only at run time: every axis is sliced, and those that are not listed stay whole.
inline Status slice_all_axes(const Slice& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(10) || !b.has_input(Slice::axes) || b.ints(Slice::axes)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const auto for_all = [&](Slice::Input list, std::int64_t usual) {
    if (!b.has_input(list)) return Term();
    return ints(b, Ints(x.rank(), usual))
        .then(ScatterElements{}, {Term(b, Slice::axes), cast(Term(b, list), i64)});
  };
  return replace(b, x.then(op, {for_all(Slice::starts, 0), for_all(Slice::ends, to_the_end), Term(),
                                for_all(Slice::steps, 1)}));
}

/// For steps, and for bounds that are known only at run time, which attributes cannot hold.
inline Status slice_by_gathering(const Slice&, Builder& b, OpsetChange opsets) {
  const std::optional<Dims> starts = b.dims(Slice::starts);
  if (!opsets.lacks(10) || !starts) return {};
  const std::optional<Ints> axes =
      b.has_input(Slice::axes) ? b.ints(Slice::axes) : leading_axes(starts->size());
  const bool has_steps = b.has_input(Slice::steps) && b.ints(Slice::steps) != Ints(starts->size(), 1);
  if (!axes || (!has_steps && to_ints(*starts) && b.ints(Slice::ends))) return {};

  Term x(b, 0);
  for (std::int64_t k = 0; k < axes->size(); ++k) {
    const auto entry = [&](Slice::Input list) { return cast(gather(Term(b, list), 0, k), i64); };
    const Term size = size_along(x, (*axes)[k]);
    const Term step =
        has_steps ? smaller(larger(entry(Slice::steps), -max_element_count), max_element_count) : integer(b, 1);
    const Term falls = cast(step < 0, i64);
    const auto bound = [&](Slice::Input list, Term lowest) {
      return smaller(larger(wrapped(entry(list), size), lowest), size - falls);
    };
    x = gather(x, (*axes)[k],
               bound(Slice::starts, integer(b, 0)).then(Range{}, {bound(Slice::ends, falls * -1), step}));
  }
  return replace(b, x);
}

/// 0, 1, 2... by the bits of `count`, from the highest: each doubles the list, and adds an element if it is
/// set.
inline Term count_by_bits(Term count) {
  Builder& b = count.builder();
  constexpr std::int64_t bits = 48;  // more than memory can hold
  return repeat(integer(b, bits), {ints(b, {}), integer(b, std::int64_t{1} << (bits - 1))}, 0,
                [&](Term, Span<Term> carried) -> Terms {
                  const Term list = carried[0];
                  const Term length = count / carried[1];
                  const Term half = length / 2;
                  const Term last = list_of(b, {length - 1}).then(Tile{}, {list_of(b, {length - half * 2})});
                  return {concat(0, {list, list + half, last}), carried[1] / 2};
                })[0];
}

/// Before Range, counting was listing the places of a vector of ones.
inline Term count_up_to(Term count, OpsetChange opsets) {
  constexpr std::int64_t longest_constant = 1 << 16;
  Builder& b = count.builder();
  const Tensor* known = count.value()->constant;
  if (known != nullptr && read_integer(*known, 0) <= longest_constant)
    return ints(b, leading_axes(read_integer(*known, 0)));
  return opsets.lacks(9) ? count_by_bits(count)
                         : squeeze(filled(list_of(b, {count}), f32, 1).then(NonZero{}), 0);
}

inline Status range_by_counting(const Range&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
  const DType dtype = b.input(0).dtype;
  const DType wide = is_float(dtype) ? f64 : i64;
  const auto operand = [&](Range::Input k) { return cast(as_scalar(Term(b, k)), wide); };
  const Term start = operand(Range::start);
  const Term delta = operand(Range::delta);
  const Term distance = operand(Range::limit) - start;
  Term count;
  if (is_float(dtype)) {
    const Term steps = distance / delta;
    count = cast(steps, i64) + cast(cast(cast(steps, i64), f64) < steps, i64);
  } else {
    count = (distance + (delta - (cast(delta > 0, i64) * 2 - 1))) / delta;
  }
  return replace(b, cast(cast(count_up_to(larger(count, 0), opsets), wide) * delta + start, dtype));
}

/// Channels that are numbered by output channel first are put in the other order.
inline Status renumber_channels(const DepthToSpace& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || op.mode == DepthToSpace::Mode::DCR) return {};
  const Term x(b, 0);
  const std::int64_t cells = op.blocksize * op.blocksize;
  const Term order = flattened(transpose(reshape(iota(size_along(x, 1)), {-1, cells}), {1, 0}));
  return replace(b, gather(x, 1, order).then(DepthToSpace{.blocksize = op.blocksize}));
}

/// The indexed axes are merged into one.
inline Status gather_merged_axes(const GatherND& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || op.batch_dims != 0) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const Term tuples(b, 1);
  const std::int64_t depth = tuples.dim(-1).known().value_or(0);
  if (depth < 1) return needs_opset("a tuple of unknown length", 11);
  Term rows = size_along(x, 0);
  for (std::int64_t axis = 1; axis < depth; ++axis) rows = rows * size_along(x, axis);
  SmallVector<TermOrNumber> shape{rows};
  for (std::int64_t axis = depth; axis < x.rank(); ++axis) shape.push_back(size_along(x, axis));
  return replace(b, gather(reshaped(x, list_of(b, shape)), 0, merged_places(x, tuples, depth)));
}

inline constexpr std::array before_11{
    adapter<round_by_floor>,        adapter<compare_with_largest>, adapter<remainder_by_digits>,
    adapter<remainder_by_dividing>, adapter<slice_all_axes>,       adapter<slice_by_gathering>,
    adapter<range_by_counting>,     adapter<renumber_channels>,    adapter<gather_merged_axes>};

}  // namespace opkit::adapters
