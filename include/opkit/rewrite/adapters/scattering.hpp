// Adapters for the ops that scatter. What the target lacks is done on matrices, a row for each update.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/ops/filter.hpp"
#include "opkit/ops/ranking.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

/// Row `places[k]` of `data` meets row `k` of `updates`.
struct RowScatter {
  ScatterReduction reduction;
  Term data;
  Term places;
  Term updates;

  Term build(OpsetChange opsets) const {
    const DType dtype = data.dtype();
    if (opsets.lacks(9)) return one_by_one();
    if (reduction == ScatterReduction::none) return overwritten(places, updates);
    if (dtype == boolean)
      return cast(RowScatter{reduction, cast(data, i32), places, cast(updates, i32)}.build(opsets), dtype);
    return opsets.lacks(10) && !places.dim(0).is_known() ? one_by_one() : sorted_into_runs();
  }

 private:
  Term combined(Term old, Term update) const {
    switch (reduction) {
      case ScatterReduction::add: return old + update;
      case ScatterReduction::mul: return old * update;
      case ScatterReduction::max: return larger(old, update);
      case ScatterReduction::min: return smaller(old, update);
      default: return update;
    }
  }

  Term overwritten(Term distinct, Term rows) const {
    return data.then(ScatterElements{}, {unsqueeze(distinct, {1}).then(Expand{}, {rows.then(Shape{})}), rows});
  }

  /// Sorting brings the updates of each place together. As in a running sum, each round then combines every one
  /// with that twice as far back in its run as before, so that the last of a run ends up with all of it.
  Term sorted_into_runs() const {
    Builder& b = data.builder();
    const Term count = size_along(places, 0);
    const Term order = cast(places, f64).then(TopK{.axis = 0}, {list_of(b, {count})}, 2)[1];
    const Term keys = gather(places, 0, order);
    const Term totals = by_doubling(count, gather(updates, 0, order), [&](Term rows, Term span) {
      const auto earlier = [&](Term x) { return slice(x, 0, 0, count - span); };
      const auto later = [&](Term x) { return slice(x, 0, span, count); };
      const Term shares_run = unsqueeze(is_equal(earlier(keys), later(keys)), {1});
      const Term own = later(rows);
      return concat(0, {slice(rows, 0, 0, span), where(shares_run, combined(earlier(rows), own), own)});
    });
    const Term ends_run = negated(is_equal(keys, slice(concat(0, {keys, ints(b, {-1})}), 0, 1, count + 1)));
    const Term distinct = keys.then(Compress{0}, {ends_run});
    return overwritten(distinct, combined(gather(data, 0, distinct), totals.then(Compress{0}, {ends_run})));
  }

  /// For the opsets that can neither scatter nor sort. Each update costs a pass over the data.
  Term one_by_one() const {
    const Term rows = places_along(data, 0);
    return repeat(size_along(places, 0), {data}, 0, [&](Term trip, Span<Term> so_far) -> Terms {
      const Term place = gather(places, 0, trip);
      return {where(is_equal(rows, place), combined(gather(so_far[0], 0, place), gather(updates, 0, trip)),
                    so_far[0])};
    })[0];
  }
};

constexpr bool lacks_reduction(ScatterReduction reduction, OpsetChange opsets) {
  const bool is_extreme = reduction == ScatterReduction::max || reduction == ScatterReduction::min;
  return reduction != ScatterReduction::none && opsets.lacks(is_extreme ? 18 : 16);
}

inline Status scatter_flat(const ScatterElements& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9) && !lacks_reduction(op.reduction, opsets)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, ScatterElements::data);
  const RowScatter rows{op.reduction, reshape(x, {-1, 1}),
                        flattened(flat_places(x, Term(b, ScatterElements::indices), op.axis)),
                        reshape(Term(b, ScatterElements::updates), {-1, 1})};
  return replace(b, reshaped(rows.build(opsets), x.then(Shape{})));
}

inline Status scatter_merged_axes(const ScatterND& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) && !lacks_reduction(op.reduction, opsets)) return {};
  OPKIT_TRY(expect_known_ranks(b, ScatterND::indices));
  const Term x(b, ScatterND::data);
  const Term tuples(b, ScatterND::indices);
  const std::int64_t depth = tuples.dim(-1).known().value_or(0);
  if (depth < 1) return unsupported("the length of its tuples is not known");
  const RowScatter rows{op.reduction, x.then(Flatten{.axis = depth}),
                        flattened(merged_places(x, tuples, depth)),
                        Term(b, ScatterND::updates).then(Flatten{.axis = tuples.rank() - 1})};
  return replace(b, reshaped(rows.build(opsets), x.then(Shape{})));
}

inline Status scatter_by_old_name(const ScatterElements& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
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
  if (op.mode == TensorScatter::Mode::circular) places = modulo(places, size_along(cache, axis));
  return replace(b, cache.then(ScatterElements{axis}, {places.then(Expand{}, {update.then(Shape{})}), update}));
}

inline constexpr std::array scattering{adapter<scatter_flat>, adapter<scatter_merged_axes>,
                                       adapter<scatter_by_old_name>, adapter<write_cache_by_elements>};

}  // namespace opkit::adapters
