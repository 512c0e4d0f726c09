// What the built-in adapters share.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/reduction.hpp"
#include "opkit/ops/term.hpp"
#include "opkit/ops/unary.hpp"
#include "opkit/rewrite/adapter.hpp"

namespace opkit::adapters {

using namespace ops;
using namespace ops::terms;
using opkit::modulo;

using Terms = SmallVector<Term>;

inline Status replace(Builder& b, Term result) { return b.replace(result.value()); }

/// Replaces the node by one with the same outputs.
template <Op T>
Status rebuild(Builder& b, const T& op, Span<const Value*> operands) {
  return b.replace(b.add(op, operands, b.outputs.size()));
}

inline Operands with_input(const NodeView& node, std::int64_t k, Term value) {
  Operands operands(node.inputs);
  if (k >= operands.size()) operands.resize(k + 1);
  operands[k] = value.value();
  return operands;
}

/// Here a size of 0 is one.
inline Term reshaped(Term x, Term shape) { return x.then(Reshape{.allowzero = true}, {shape}); }

inline Term squeeze(Term x, std::int64_t axis) { return x.then(Squeeze{}, {ints(x.builder(), {axis})}); }
inline Term as_scalar(Term x) { return x.value()->type.has_rank && x.rank() == 0 ? x : reshape(x, {}); }

inline Term flattened(Term x) { return reshape(x, {-1}); }
inline Term integer(Builder& b, std::int64_t number) { return Term::of(b, b.add_integer(number)); }

inline Term negated(Term flags) { return flags.then(Not{}); }
inline Term either(Term a, Term b) { return a.then(Or{}, {b}); }
inline Term larger(Term a, TermOrNumber b) { return a.then(Max{}, {b.like(a)}); }
inline Term smaller(Term a, TermOrNumber b) { return a.then(Min{}, {b.like(a)}); }
inline Term modulo(Term x, TermOrNumber divisor) { return x.then(Mod{}, {divisor.like(x)}); }

/// Runtimes have no Clip of f64 in older opsets.
inline Term clamped(Term x, TermOrNumber low, TermOrNumber high) {
  return x.dtype() == f64 ? smaller(larger(x, low), high) : x.then(Clip{}, {low.like(x), high.like(x)});
}

/// The type to compute in: half floats cannot count the pixels of a large image, and would round at each step.
constexpr DType working_float(DType dtype) { return dtype == f64 ? f64 : f32; }

/// A tensor of `number`, in the shape of `x` but for `length` along `axis`. The rank of `x` is known.
inline Term slab(Term x, std::int64_t axis, TermOrNumber length, TermOrNumber number) {
  SmallVector<TermOrNumber> shape;
  for (std::int64_t k = 0; k < x.rank(); ++k) shape.push_back(k == axis ? length : size_along(x, k));
  return number.like(x).then(Expand{}, {list_of(x.builder(), shape)});
}

/// 0, 1, 2... along `axis` of a tensor like `model`, and of size 1 on the axes after it.
inline Term places_along(Term model, std::int64_t axis) {
  const Term places = iota(size_along(model, axis));
  const Ints later = axis_range(1, model.rank() - axis);
  return later.empty() ? places : unsqueeze(places, later);
}

inline bool may_be_negative(const Value& integers) {
  const Node* maker = integers.producer;
  if (made_by<Cast>(&integers) != nullptr && maker->input(0).dtype == boolean) return false;
  if (made_by<Range>(&integers) != nullptr && is_integral(integers.type.dtype))
    return may_be_negative(*maker->operand(Range::start)) || may_be_negative(*maker->operand(Range::delta));
  const std::optional<Dims> elements = dims_of(integers);
  return !elements ||
         !std::all_of(elements->begin(), elements->end(), [](Dim k) { return provably_at_most(0, k); });
}

/// Counts from the start those indices that count from the end. Older opsets have no Where.
inline Term wrapped(Term index, TermOrNumber size) {
  if (!may_be_negative(*index.value())) return index;
  return index + cast(index < 0, index.dtype()) * cast(size.like(index), index.dtype());
}

/// The places that `index` picks along `axis`, as GatherElements does, in the flattened `x`. Ranks are known.
inline Term flat_places(Term x, Term index, std::int64_t axis) {
  Term place;
  for (std::int64_t k = 0; k < x.rank(); ++k) {
    const Term size = size_along(x, k);
    place = sum_of(place ? place * size : Term(),
                   k == wrap_axis(axis, x.rank()) ? wrapped(cast(index, i64), size) : places_along(index, k));
  }
  return place;
}

/// The places that tuples of `depth` indices pick, as GatherND does, once those axes of `x` are merged into
/// one.
inline Term merged_places(Term x, Term tuples, std::int64_t depth) {
  Term place;
  for (std::int64_t axis = 0; axis < depth; ++axis) {
    const Term size = size_along(x, axis);
    place = sum_of(place ? place * size : Term(), wrapped(gather(tuples, tuples.rank() - 1, axis), size));
  }
  return place;
}

/// A list with an entry for every axis: those of `list` for `axes`, and `defaults` for the others.
inline Term spread(Term list, Span<std::int64_t> axes, Term defaults, std::int64_t rank) {
  Ints sources = leading_axes(rank);
  for (std::int64_t k = 0; k < axes.size(); ++k) sources[wrap_axis(axes[k], rank)] = rank + k;
  return gather(concat(0, {defaults, list}), 0, ints(list.builder(), sources));
}

/// For an axis that is known only at run time: the number of elements before it, along it and after it.
inline Term sizes_around(Term shape, Term axis) {
  Builder& b = shape.builder();
  const auto product_of = [&](Term sizes) {
    return concat(0, {ints(b, {1}), sizes}).then(ReduceProd{.keepdims = false});
  };
  return list_of(b, {product_of(slice(shape, 0, 0, axis)), gather(shape, 0, axis),
                     product_of(slice(shape, 0, axis + 1, to_the_end))});
}

/// The order that moves `axis` to the end, and is its own inverse.
inline Ints swap_with_last(std::int64_t axis, std::int64_t rank) {
  Ints order = leading_axes(rank);
  std::swap(order[wrap_axis(axis, rank)], order.back());
  return order;
}

/// The narrowest float that holds every value of an integer type; `undefined` if there is none.
constexpr DType float_holding(DType dtype) {
  if ((boolean | i8 | u8 | i16 | u16).contains(dtype)) return f32;
  return (i32 | u32).contains(dtype) ? f64 : undefined;
}

/// For an op that only selects among its elements: computes in `dtype`, which must hold them all.
template <Op T>
Status select_in(Builder& b, const T& op, DType dtype) {
  const DType own = b.input(0).dtype;
  if (dtype == undefined) return {};
  Operands operands(b.inputs);
  const Span<OperandRow> rows = op_def<T>.schema().inputs;
  for (std::int64_t k = 0; k < operands.size(); ++k) {
    if (b.has_input(k) && rows[k].type.index == rows[0].type.index)
      operands[k] = cast_to(b, operands[k], dtype);
  }
  Operands results = b.add(op, operands, b.outputs.size());
  results[0] = cast_to(b, results[0], own);
  return b.replace(results);
}

}  // namespace opkit::adapters
