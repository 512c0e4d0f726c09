// Adapters for the ops that read, make or change shapes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/cumulative.hpp"
#include "opkit/ops/filter.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// Before opset 9, only an initializer can hold anything but floats.
inline Status constant_as_initializer(const Constant& op, Builder& b, OpsetChange opsets) {
  return opsets.lacks(9) && !floats.contains(op.value.dtype) ? b.replace(b.add_constant(op.value)) : Status();
}

inline Status fill_by_expanding(const ConstantOfShape& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9) && !(opsets.lacks(20) && op.value.dtype == bf16)) return {};
  const Value* element =
      op.value.dtype == undefined ? b.add_scalar(f32, 0) : b.add_constant(op.value.reshaped({}));
  return rebuild(b, Expand{}, {element, b.operand(0)});
}

inline Status slice_whole_shape(const Shape& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(15) || (op.start == 0 && !op.end)) return {};
  const Term whole = Term(b, 0).then(Shape{});
  return replace(b, whole.then(Slice{}, {ints(b, {op.start}), ints(b, {op.end.value_or(to_the_end)})}));
}

/// Whether a 0 in the shape could mean something else than the size of the input on that axis.
inline bool may_misread_zero(const NodeView& node) {
  const std::optional<Dims> target = node.dims(Reshape::shape);
  const Type& x = node.input(Reshape::data);
  if (!target) return true;
  if (target->contains(-1)) return false;  // which no valid node combines with a 0
  if (x.has_rank && provably_less(0, x.size())) return false;
  for (std::int64_t axis = 0; axis < target->size(); ++axis) {
    const Dim entry = (*target)[axis];
    if (!provably_different(entry, 0) && !(axis < x.rank() && provably_equal(entry, x.dims[axis]))) return true;
  }
  return false;
}

/// Without `allowzero`, a 0 copies a size of the input. So the input first gets a 0 on those very axes, by an
/// Expand that changes nothing unless the tensor is empty.
inline Status reshape_without_allowzero(const Reshape& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(14) || !op.allowzero) return {};
  if (!may_misread_zero(b)) return rebuild(b, Reshape{}, b.inputs);
  const Term shape(b, Reshape::shape);
  const Term zeros_and_ones = cast(cast(shape, boolean), i64);
  return replace(
      b, reshape(Term(b, Reshape::data), {-1}).then(Expand{}, {zeros_and_ones}).then(Reshape{}, {shape}));
}

/// Flatten took only floats before opset 9.
inline Status flatten_by_reshaping(const Flatten& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(9) || floats.contains(b.input(0).dtype)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  std::array sizes{scalar(b, i64, 1), scalar(b, i64, 1)};
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    Term& size = sizes[axis < wrap_axis(op.axis, x.rank()) ? 0 : 1];
    size = size * size_along(x, axis);
  }
  return replace(b, reshaped(x, list_of(b, {sizes[0], sizes[1]})));
}

/// For axes that are known only at run time: whether each of `rank` axes is among them.
inline Term is_listed(Term axes, std::int64_t rank) {
  Builder& b = axes.builder();
  const Term matches = is_equal(reshape(wrapped(axes, rank), {-1, 1}), ints(b, leading_axes(rank)));
  return cast(matches, f32).then(ReduceSum{.keepdims = false}, {ints(b, {0})}) > 0;
}

/// The number of `axes`, if it is known, tells the rank of the result.
inline Term shape_without(Term x, Term is_dropped, const std::optional<Dims>& axes) {
  if (axes && axes->size() >= x.rank()) return ints(x.builder(), {});
  const Term shape = x.then(Shape{}).then(Compress{0}, {negated(is_dropped)});
  return axes ? reshape(shape, {x.rank() - axes->size()}) : shape;
}

inline Status squeeze_by_reshaping(const Squeeze&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(13) || !b.has_input(Squeeze::axes) || b.ints(Squeeze::axes)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  if (!b.dims(Squeeze::axes)) return needs_opset("a list of axes of unknown length", 13);
  const Term x(b, 0);
  return replace(
      b, reshaped(x, shape_without(x, is_listed(Term(b, Squeeze::axes), x.rank()), b.dims(Squeeze::axes))));
}

inline Status unsqueeze_by_reshaping(const Unsqueeze&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(13)) return {};
  const std::optional<Dims> axes = b.dims(Unsqueeze::axes);
  if (!axes) return needs_opset("a list of axes of unknown length", 13);
  if (axes->empty()) return b.replace(b.operand(0));
  if (to_ints(*axes)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const Term is_old = cast(is_listed(Term(b, Unsqueeze::axes), x.rank() + axes->size()).then(Not{}), i64);
  const Term places = is_old.then(CumSum{}, {scalar(b, i64, 0)}) * is_old;
  return replace(b, reshaped(x, gather(concat(0, {ints(b, {1}), x.then(Shape{})}), 0, places)));
}

inline Status split_by_slicing(const Split& op, Builder& b, Term sizes) {
  Operands parts;
  Term start = scalar(b, i64, 0);
  for (std::int64_t k = 0; k < b.outputs.size(); ++k) {
    const Term stop = start + gather(sizes, 0, k);
    parts.push_back(slice(Term(b, 0), op.axis, start, stop).value());
    start = stop;
  }
  return b.replace(parts);
}

/// From opset 18 a Split states its sizes or their number, and the last part may be smaller. Before opset 13
/// the sizes are an attribute.
inline Status state_split_sizes(const Split& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const std::int64_t count = b.outputs.size();
  const bool lists_sizes = b.has_input(Split::split) && b.input(Split::split).size() != 0;
  if (!opsets.lacks(18))
    return lists_sizes || op.num_outputs ? Status() : rebuild(b, Split{op.axis, count}, {x.value()});

  Term sizes = lists_sizes ? Term(b, Split::split) : Term();
  if (!sizes && op.num_outputs && !provably_equal(modulo(x.dim(op.axis), count), 0)) {
    const Term total = size_along(x, op.axis);
    const Term part = (total + (count - 1)) / count;
    SmallVector<TermOrNumber> entries(count - 1, part);
    entries.push_back(total - part * (count - 1));
    sizes = list_of(b, entries);
  }
  if (sizes && opsets.lacks(13) && sizes.value()->constant == nullptr) return split_by_slicing(op, b, sizes);
  return op.num_outputs ? rebuild(b, Split{op.axis}, {x.value(), sizes.value()}) : Status();
}

/// Opset 10 brought steps, and opset 11 negative axes.
inline Status plain_slice(const Slice& op, Builder& b, OpsetChange opsets) {
  const std::optional<Ints> steps = b.ints(Slice::steps);
  if (opsets.lacks(10) && steps && *steps == Ints(steps->size(), 1))
    return rebuild(b, op, with_input(b, Slice::steps, {}));
  if (opsets.to != 10 || !opsets.loses(11) || !b.has_input(Slice::axes) ||
      !may_be_negative(*b.operand(Slice::axes)))
    return {};
  OPKIT_TRY(expect_known_ranks(b));
  return rebuild(b, op, with_input(b, Slice::axes, wrapped(Term(b, Slice::axes), b.input(0).rank())));
}

inline Status range_without_stash(const Range& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(27) || op.stash_type == f32) return {};
  const DType own = b.input(0).dtype;
  const DType wide = (f16 | bf16).contains(own) ? op.stash_type : own;
  return replace(
      b, cast(cast(Term(b, 0), wide).then(Range{}, {cast(Term(b, 1), wide), cast(Term(b, 2), wide)}), own));
}

inline constexpr std::array shapes{
    adapter<constant_as_initializer>,   adapter<fill_by_expanding>,    adapter<slice_whole_shape>,
    adapter<reshape_without_allowzero>, adapter<flatten_by_reshaping>, adapter<squeeze_by_reshaping>,
    adapter<unsqueeze_by_reshaping>,    adapter<state_split_sizes>,    adapter<plain_slice>,
    adapter<range_without_stash>};

}  // namespace opkit::adapters
