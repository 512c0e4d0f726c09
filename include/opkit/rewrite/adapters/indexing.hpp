// Adapters for the ops that gather and mask.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/masks.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// Negative indices came with opset 11.
inline Status gather_from_start(const Gather& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(11) || !may_be_negative(*b.operand(1))) return {};
  if (op.axis < 0) OPKIT_TRY(expect_known_ranks(b));
  return rebuild(b, op, with_input(b, 1, wrapped(Term(b, 1), size_along(Term(b, 0), op.axis))));
}

inline Status one_hot_from_start(const OneHot& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(11) || (is_integral(b.input(0).dtype) && !may_be_negative(*b.operand(0)))) return {};
  const Term depth = cast(as_scalar(Term(b, OneHot::depth)), i64);
  const Term index = wrapped(cast(Term(b, 0), i64), depth);
  // What is still negative is out of range, and runtimes would wrap it once more.
  return rebuild(b, op, with_input(b, 0, where(index < 0, depth, index)));
}

/// Before opset 12, each tuple of indices has to begin with its place in the batch.
inline Status gather_without_batch(const GatherND& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(12) || op.batch_dims == 0) return {};
  OPKIT_TRY(expect_known_ranks(b, 1));
  const Term tuples(b, 1);
  // The op's rule has not checked this if the data has no rank.
  if (op.batch_dims < 0 || op.batch_dims >= tuples.rank())
    return invalid("batch_dims is {}, expected less than the indices' rank of {}", op.batch_dims,
                   tuples.rank());
  const Term column = concat(0, {tuples.then(Shape{.end = -1}), ints(b, {1})});
  SmallVector<Term> parts;
  for (std::int64_t axis = 0; axis < op.batch_dims; ++axis)
    parts.push_back(places_along(tuples, axis).then(Expand{}, {column}));
  parts.push_back(tuples);
  return rebuild(b, GatherND{}, with_input(b, 1, concat(tuples.rank() - 1, parts)));
}

/// By places in the flattened data.
inline Status gather_flat(const GatherElements& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  return replace(b, gather(flattened(x), 0, flat_places(x, Term(b, 1), op.axis)));
}

/// For each place of the last two axes, the number of its diagonal.
inline Term diagonals_of(Term x) { return iota(size_along(x, -1)) - unsqueeze(iota(size_along(x, -2)), {1}); }

inline Status mask_triangle(const Trilu& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.lacks(14) || !(numbers | bf16 | boolean).contains(x.dtype())) return {};
  const Term diagonals = diagonals_of(x);
  const Term k = b.has_input(Trilu::k) ? as_scalar(Term(b, Trilu::k)) : scalar(b, i64, 0);
  const Term is_dropped = op.upper ? diagonals < k : diagonals > k;
  return replace(
      b, x.dtype() == boolean ? both(x, is_dropped.then(Not{})) : where(is_dropped, scalar_like(x, 0), x));
}

inline Status one_hot_by_comparing(const OneHot& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term depth = cast(as_scalar(Term(b, OneHot::depth)), i64);
  const std::int64_t axis = wrap_axis(op.axis, b.input(0).rank() + 1);
  const Term index = unsqueeze(wrapped(cast(Term(b, 0), i64), depth), {axis});
  const Term classes = Term::of(b, with_trailing_axes(b, iota(depth).value(), b.input(0).rank() - axis));
  return replace(b, gather(flattened(Term(b, OneHot::values)), 0, cast(is_equal(index, classes), i64)));
}

inline Status eye_by_comparing(const EyeLike& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9)) return {};
  return replace(b, cast(is_equal(diagonals_of(Term(b, 0)), integer(b, op.k)), b.output(0).dtype));
}

inline Status reverse_by_gathering(const ReverseSequence& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(10)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const Term steps = places_along(x, op.time_axis);
  const Term lengths =
      unsqueeze(Term(b, ReverseSequence::sequence_lens), axis_range(1, x.rank() - op.batch_axis));
  const Term places = where(steps < lengths, lengths - 1 - steps, steps);
  return replace(b, x.then(GatherElements{.axis = op.time_axis}, {places.then(Expand{}, {x.then(Shape{})})}));
}

inline constexpr std::array indexing{adapter<gather_from_start>,    adapter<one_hot_from_start>,
                                     adapter<one_hot_by_comparing>, adapter<gather_without_batch>,
                                     adapter<gather_flat>,          adapter<mask_triangle>,
                                     adapter<eye_by_comparing>,     adapter<reverse_by_gathering>};

}  // namespace opkit::adapters
