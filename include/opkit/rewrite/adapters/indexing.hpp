// Adapters for the ops that gather, scatter, mask and pad.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/masks.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// Negative indices came with opset 11.
inline Status gather_from_start(const Gather& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(11) || !may_be_negative(*b.operand(1))) return {};
  if (op.axis < 0) OPKIT_TRY(expect_known_rank_of(b, 0));
  return rebuild(b, op, with_input(b, 1, wrapped(Term(b, 1), size_along(Term(b, 0), op.axis))));
}

inline Status one_hot_from_start(const OneHot& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(11) || (is_integral(b.input(0).dtype) && !may_be_negative(*b.operand(0)))) return {};
  const Term depth = cast(as_scalar(Term(b, OneHot::depth)), i64);
  const Term index = wrapped(cast(Term(b, 0), i64), depth);
  // What is still negative is out of range, and runtimes would wrap it once more.
  return rebuild(b, op, with_input(b, 0, where(index < 0, depth, index)));
}

/// 0, 1, 2... along `axis` of a tensor like `model`, and of size 1 on the axes after it.
inline Term places_along(Term model, std::int64_t axis) {
  const Term places = iota(size_along(model, axis));
  const Ints later = axis_range(1, model.rank() - axis);
  return later.empty() ? places : unsqueeze(places, later);
}

/// Before opset 12, each tuple of indices has to begin with its place in the batch.
inline Status gather_without_batch(const GatherND& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(12) || op.batch_dims == 0) return {};
  OPKIT_TRY(expect_known_rank_of(b, 1));
  const Term tuples(b, 1);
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
  const Term index = cast(Term(b, 1), i64);
  Term place;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    const Term size = size_along(x, axis);
    place = sum_of(place ? place * size : Term(),
                   axis == wrap_axis(op.axis, x.rank()) ? wrapped(index, size) : places_along(index, axis));
  }
  return replace(b, gather(reshape(x, {-1}), 0, place));
}

template <class T>
Status check_reduction(const T& op, Builder&, OpsetChange opsets) {
  const bool is_extreme = op.reduction == ScatterReduction::max || op.reduction == ScatterReduction::min;
  return opsets.lacks(18) && is_extreme ? needs_opset("a reduction by max or min", 18) : Status();
}

inline Status scatter_by_old_name(const ScatterElements& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || op.reduction != ScatterReduction::none) return {};
  if (opsets.lacks(9)) return needs_opset("the op", 9);
  return rebuild(b, Scatter{op.axis}, with_input(b, 1, wrapped(Term(b, 1), size_along(Term(b, 0), op.axis))));
}

inline Status write_cache_by_elements(const TensorScatter& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(24)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term cache(b, TensorScatter::past_cache);
  const Term update(b, TensorScatter::update);
  const Term first(b, TensorScatter::write_indices);
  const std::int64_t axis = wrap_axis(op.axis, cache.rank());
  Term places =
      sum_of(places_along(update, axis), first ? unsqueeze(first, axis_range(1, cache.rank())) : Term());
  if (op.mode == TensorScatter::Mode::circular) places = places.then(Mod{}, {size_along(cache, axis)});
  return replace(b, cache.then(ScatterElements{axis}, {places.then(Expand{}, {update.then(Shape{})}), update}));
}

inline Status mask_triangle(const Trilu& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  if (!opsets.lacks(14) || !(numbers | bf16 | boolean).contains(x.dtype())) return {};
  const Term diagonals = iota(size_along(x, -1)) - unsqueeze(iota(size_along(x, -2)), {1});
  const Term k = b.has_input(Trilu::k) ? as_scalar(Term(b, Trilu::k)) : scalar(b, i64, 0);
  const Term is_dropped = op.upper ? diagonals < k : diagonals > k;
  return replace(
      b, x.dtype() == boolean ? both(x, is_dropped.then(Not{})) : where(is_dropped, scalar_like(x, 0), x));
}

/// The amounts for every axis, of a Pad whose input has a known rank.
inline Term all_pads(Builder& b) {
  const Term pads(b, Pad::pads);
  if (!b.has_input(Pad::axes)) return pads;
  const std::int64_t rank = b.input(0).rank();
  const Term zeros = ints(b, Ints(2 * rank, 0));
  if (const std::optional<Ints> listed = b.ints(Pad::axes)) {
    Ints places;
    for (const std::int64_t side : {std::int64_t{0}, rank}) {
      for (const std::int64_t axis : *listed) places.push_back(side + wrap_axis(axis, rank));
    }
    return spread(pads, places, zeros, 2 * rank);
  }
  const Term axes = wrapped(cast(Term(b, Pad::axes), i64), rank);
  return zeros.then(ScatterElements{}, {concat(0, {axes, axes + rank}), pads});
}

inline Status pad_all_axes(const Pad& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(18) || !b.has_input(Pad::axes)) return {};
  OPKIT_TRY(expect_known_rank_of(b, 0));
  return rebuild(b, op, {b.operand(0), all_pads(b).value(), b.operand(Pad::constant_value)});
}

/// Negative amounts crop first; then each axis is read round and round.
inline Status wrap_by_gathering(const Pad& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(19) || op.mode != Pad::Mode::wrap) return {};
  OPKIT_TRY(expect_known_rank_of(b, 0));
  const std::int64_t rank = b.input(0).rank();
  const Term pads = all_pads(b);
  const Term added = pads.then(Max{}, {scalar(b, i64, 0)});
  const std::optional<Dims> amounts = dims_of(*pads.value());
  Term x(b, 0);
  if (may_be_negative(*pads.value())) x = x.then(Pad{}, {pads - added});
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    if (amounts && (*amounts)[axis] == 0 && (*amounts)[rank + axis] == 0) continue;
    const Term size = size_along(x, axis);
    const Term before = gather(added, 0, axis);
    x = gather(x, axis, (iota(before + size + gather(added, 0, rank + axis)) - before).then(Mod{}, {size}));
  }
  return replace(b, x);
}

inline Status pad_as_numbers(const Pad& op, Builder& b, OpsetChange opsets) {
  const DType dtype = b.input(0).dtype;
  const bool is_lacking = dtype == boolean ? opsets.lacks(13) : is_integral(dtype) && opsets.lacks(11);
  return is_lacking ? select_in(b, op, float_holding(dtype)) : Status();
}

/// Division rounds toward zero, so the odd element is at the end whether it is added or cropped.
inline Status crop_by_padding(const CenterCropPad& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(18)) return {};
  const Term x(b, 0);
  const Term axes = op.axes.empty() ? Term() : ints(b, op.axes);
  const Term growth = cast(Term(b, 1), i64) - (axes ? gather(x.then(Shape{}), 0, axes) : x.then(Shape{}));
  const Term before = growth / 2;
  return replace(b, x.then(Pad{}, {concat(0, {before, growth - before}), Term(), axes}));
}

inline constexpr std::array indexing{adapter<gather_from_start>,
                                     adapter<one_hot_from_start>,
                                     adapter<gather_without_batch>,
                                     adapter<gather_flat>,
                                     adapter<check_reduction<ScatterElements>>,
                                     adapter<check_reduction<ScatterND>>,
                                     adapter<scatter_by_old_name>,
                                     adapter<write_cache_by_elements>,
                                     adapter<mask_triangle>,
                                     adapter<pad_all_axes>,
                                     adapter<wrap_by_gathering>,
                                     adapter<pad_as_numbers>,
                                     adapter<crop_by_padding>};

}  // namespace opkit::adapters
