// Adapters for the ops that work along axes: reductions, rankings, softmaxes and normalisations.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "opkit/ops/normalization.hpp"
#include "opkit/ops/ranking.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/rewrite/adapters/shapes.hpp"

namespace opkit::adapters {

/// For axes that are known only at run time. Each axis becomes a pair: its size goes first if it is kept, and
/// second if it is folded. Folding every second axis then does it, whichever they are.
template <class T>
Status reduce_in_pairs(const T& op, Builder& b) {
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const Term axes(b, 1);
  Term is_folded = is_listed(axes, x.rank());
  if (!b.dims(1) && !op.noop_with_empty_axes)
    is_folded = is_folded.then(Or{}, {is_equal(axes.then(Size{}), 0)});
  const Term kept = where(is_folded.then(Not{}), x.then(Shape{}), 1);
  const Term folded = where(is_folded, x.then(Shape{}), 1);
  const Term pairs =
      reshaped(x, reshape(concat(1, {unsqueeze(kept, {1}), unsqueeze(folded, {1})}), {2 * x.rank()}));
  Ints seconds;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) seconds.push_back(2 * axis + 1);
  const Term result = pairs.then(T{}, {ints(b, seconds)});
  return replace(b, reshaped(result, op.keepdims ? kept : shape_without(x, is_folded, b.dims(1))));
}

template <class T>
Status axes_as_attribute(const T& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(op_def<T>.schema().inputs[T::axes].opsets.since)) return {};
  const std::optional<Ints> axes = b.has_input(T::axes) ? b.ints(T::axes) : Ints();
  if (!axes) return reduce_in_pairs(op, b);
  if (!op.noop_with_empty_axes) return {};
  if (!axes->empty()) return rebuild(b, T{.keepdims = op.keepdims}, b.inputs);
  // Folding nothing still squares, takes logarithms and so on.
  return replace(b, unsqueeze(Term(b, 0), {0}).then(T{.keepdims = false}, {ints(b, {0})}));
}

/// The extreme of no elements is that of their type, so one that is found in i32 is brought into its range.
template <class T>
Status extreme_in_i32(const T& op, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  if (!opsets.lacks(dtype == boolean ? 20 : 12) || !(boolean | i8 | u8).contains(dtype)) return {};
  const Term extreme = cast(Term(b, 0), i32).then(op, {Term(b, 1)});
  if (dtype == boolean) return replace(b, extreme > 0);
  if (std::is_same_v<T, ReduceMax>)
    return replace(b, cast(extreme.then(Max{}, {scalar(b, i32, dtype == i8 ? INT8_MIN : 0)}), dtype));
  return replace(b, cast(extreme.then(Min{}, {scalar(b, i32, dtype == i8 ? INT8_MAX : UINT8_MAX)}), dtype));
}

/// The last of equal elements is the first when they are reversed.
template <class T>
Status rank_backwards(const T& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(12) || !op.select_last_index) return {};
  const Term x(b, 0);
  const Term reversed =
      x.then(Slice{}, {ints(b, {-1}), ints(b, {-to_the_end}), ints(b, {op.axis}), ints(b, {-1})});
  return replace(b, (size_along(x, op.axis) - 1) - reversed.then(T{.axis = op.axis, .keepdims = op.keepdims}));
}

/// Before opset 11, TopK gives the largest floats, in order.
inline Status largest_floats(const TopK& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const Term count(b, 1);
  if (!opsets.lacks(10) && b.input(1).has_rank && count.rank() == 0 && opsets.from < 10)
    return rebuild(b, op, with_input(b, 1, unsqueeze(count, {0})));
  const DType real = is_float(x.dtype()) ? x.dtype() : float_holding(x.dtype());
  if (!opsets.lacks(11) || real == undefined || (op.largest && op.sorted && real == x.dtype())) return {};
  const auto ordered = [&](Term values) { return op.largest ? values : values.then(Neg{}); };
  const SmallVector<Term> found = ordered(cast(x, real)).then(TopK{.axis = op.axis}, {count}, 2);
  return terms::replace(b, {cast(ordered(found[0]), x.dtype()), found[1]});
}

/// Before opset 10 the count is an attribute, so one that varies is cut from the whole order.
inline Status sort_whole_axis(const TopK& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.lacks(10) || b.integer(1) || !x.dim(op.axis).is_known()) return {};
  const Terms sorted = x.then(op, {list_of(b, {size_along(x, op.axis)})}, 2);
  const Term count = as_scalar(Term(b, 1));
  return terms::replace(b, {slice(sorted[0], op.axis, 0, count), slice(sorted[1], op.axis, 0, count)});
}

/// Before opset 13, `axis` stands for all later axes too, so it has to be the last one.
template <class T>
Status along_last_axis(const T& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.loses(13) || op.axis == -1) return {};
  OPKIT_TRY(expect_known_ranks(b));
  if (product(b.input(0).dims.from(wrap_axis(op.axis, x.rank()) + 1)) == 1) return {};
  const Ints order = swap_with_last(op.axis, x.rank());
  return replace(b, transpose(transpose(x, order).then(T{.axis = x.rank() - 1}), order));
}

/// Training had five outputs before opset 14, and the inputs had one type before opset 15.
inline Status plain_batch_normalization(const BatchNormalization& op, Builder& b, OpsetChange opsets) {
  const auto has_other_type = [&](const Value* x) { return x->type.dtype != b.input(0).dtype; };
  const bool is_mixed = std::any_of(b.inputs.begin(), b.inputs.end(), has_other_type);
  return (opsets.lacks(14) && op.training_mode) || (opsets.lacks(15) && is_mixed) ? op.decompose(b) : Status();
}

/// The version before opset 21 has weights per group, and is deprecated.
inline Status normalize_groups_in_parts(const GroupNormalization& op, Builder& b, OpsetChange opsets) {
  return opsets.lacks(21) ? op.decompose(b) : Status();
}

template <class... Reductions>
constexpr auto reductions_with(registry<Reductions...>) {
  return std::array{adapter<extreme_in_i32<ReduceMin>>,
                    adapter<extreme_in_i32<ReduceMax>>,
                    adapter<axes_as_attribute<Reductions>>...,
                    adapter<rank_backwards<ArgMax>>,
                    adapter<rank_backwards<ArgMin>>,
                    adapter<largest_floats>,
                    adapter<sort_whole_axis>,
                    adapter<along_last_axis<Softmax>>,
                    adapter<along_last_axis<LogSoftmax>>,
                    adapter<along_last_axis<Hardmax>>,
                    adapter<plain_batch_normalization>,
                    adapter<normalize_groups_in_parts>};
}

inline constexpr auto along_axes = reductions_with(ops::reductions{});

}  // namespace opkit::adapters
