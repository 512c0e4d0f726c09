// Adapters for basic ops that came only with opsets 10 and 11.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>

#include "opkit/ops/filter.hpp"
#include "opkit/rewrite/adapters/common.hpp"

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

/// For steps, and for bounds that are known only at run time, which attributes cannot hold.
inline Status slice_by_gathering(const Slice&, Builder& b, OpsetChange opsets) {
  const std::optional<Dims> starts = b.dims(Slice::starts);
  if (!opsets.lacks(10) || !starts) return {};
  const Ints unit_steps(starts->size(), 1);
  const std::optional<Ints> axes =
      b.has_input(Slice::axes) ? b.ints(Slice::axes) : leading_axes(starts->size());
  const std::optional<Ints> steps = b.has_input(Slice::steps) ? b.ints(Slice::steps) : unit_steps;
  if (!axes || !steps || (*steps == unit_steps && to_ints(*starts) && b.ints(Slice::ends))) return {};
  OPKIT_TRY(expect_known_rank_of(b, 0));

  Term x(b, 0);
  for (std::int64_t k = 0; k < axes->size(); ++k) {
    const Term size = size_along(x, (*axes)[k]);
    const std::int64_t step = std::clamp((*steps)[k], -max_element_count, max_element_count);
    const Term highest = step > 0 ? size : size - 1;
    const auto bound = [&](Slice::Input list, std::int64_t lowest) {
      const Term place = wrapped(cast(gather(Term(b, list), 0, k), i64), size);
      return place.then(Max{}, {Term::of(b, b.add_integer(lowest))}).then(Min{}, {highest});
    };
    const Term places =
        bound(Slice::starts, 0)
            .then(Range{}, {bound(Slice::ends, step > 0 ? 0 : -1), Term::of(b, b.add_integer(step))});
    x = gather(x, (*axes)[k], places);
  }
  return replace(b, x);
}

/// Before Range, counting was listing the places of a vector of ones.
inline Status count_by_nonzero(const Range&, Builder& b, OpsetChange opsets) {
  const std::int64_t step = b.integer(Range::delta).value_or(0);
  if (!opsets.lacks(11) || !is_integral(b.input(0).dtype) || step == 0) return {};
  const Term start = cast(as_scalar(Term(b, Range::start)), i64);
  const Term delta = cast(as_scalar(Term(b, Range::delta)), i64);
  const Term distance = cast(as_scalar(Term(b, Range::limit)), i64) - start;
  const Term count = ((distance + (step > 0 ? delta - 1 : delta + 1)) / delta).then(Max{}, {scalar(b, i64, 0)});
  const Term places = squeeze(filled(list_of(b, {count}), f32, 1).then(NonZero{}), 0);
  return replace(b, cast(places * delta + start, b.input(0).dtype));
}

/// The indexed axes are merged into one.
inline Status gather_merged_axes(const GatherND& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || op.batch_dims != 0) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const Term tuples(b, 1);
  const std::int64_t depth = tuples.dim(-1).known().value_or(0);
  if (depth < 1) return needs_opset("a tuple of unknown length", 11);
  Term place;
  Term rows;
  for (std::int64_t axis = 0; axis < depth; ++axis) {
    const Term size = size_along(x, axis);
    place = sum_of(place ? place * size : Term(), wrapped(gather(tuples, tuples.rank() - 1, axis), size));
    rows = rows ? rows * size : size;
  }
  SmallVector<TermOrNumber> shape{rows};
  for (std::int64_t axis = depth; axis < x.rank(); ++axis) shape.push_back(size_along(x, axis));
  return replace(b, gather(reshaped(x, list_of(b, shape)), 0, place));
}

inline constexpr std::array oldest{adapter<round_by_floor>,        adapter<compare_with_largest>,
                                   adapter<remainder_by_dividing>, adapter<slice_by_gathering>,
                                   adapter<count_by_nonzero>,      adapter<gather_merged_axes>};

}  // namespace opkit::adapters
