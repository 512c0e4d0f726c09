// Slice: evenly spaced elements along some axes.
#pragma once

#include <algorithm>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

/// What a slice takes of one axis. `first` means nothing if `count` is 0.
struct SliceExtent {
  Dim first;
  Dim count;

  /// Exact for any bounds, and for any size including 0. The step is not 0.
  static SliceExtent of(Dim start, Dim end, std::int64_t step, Dim size) {
    const Dim from = position(start, size);
    const Dim to = position(end, size);
    const std::int64_t stride = std::clamp(step, -max_element_count, max_element_count);
    if (step > 0) {
      const Dim stop = min(to, size);
      return {max(from, 0), max(ceil_divide(min(stop - from, stop), stride), 0)};
    }
    const Dim last = min(max(from, 0), size - 1);
    return {last, max(ceil_divide(last - max(to, -1), -stride), 0)};
  }

 private:
  /// Counted from the start of the axis, but not yet clamped to it.
  static Dim position(Dim bound, Dim size) {
    if (bound.is_known() && bound.value() >= max_element_count) return size;
    if (bound.is_known() && bound.value() < -max_element_count) return -1;
    if (provably_at_most(0, bound)) return bound;
    if (provably_less(bound, 0)) return bound + size;
    const Dim is_negative = min(max(-bound, 0), 1);
    return bound + is_negative * size;
  }
};

struct Slice final {
  static constexpr std::string_view name = "Slice";
  enum Input : std::uint8_t { data, starts, ends, axes, steps };

  void describe(Schema& s) {
    const TypeVar t = movable_types(s);
    const TypeVar index = s.type(indices);
    s.input("data", t);
    s.input("starts", index).attribute_before(10);
    s.input("ends", index).attribute_before(10);
    s.input("axes", index).optional().attribute_before(10);
    s.input("steps", index).optional().since(10);
    s.output("output", t);
  }

  Status infer(InferContext& ctx) const {
    for (const Input list : {starts, ends, axes, steps}) OPKIT_TRY(expect_rank(ctx, list, 1));
    Dims result = ctx.input(data).dims;
    const std::optional<Ints> listed = listed_axes(ctx);
    if (!listed) {
      for (Dim& dim : result) dim = ctx.fresh_dim(dim);
      return ctx.set_shape(0, result);
    }

    OPKIT_TRY_ASSIGN(const Ints sliced, resolve_axes(*listed, result.size()));
    OPKIT_TRY_ASSIGN(const Dims from, read_list(ctx, starts, sliced.size()));
    OPKIT_TRY_ASSIGN(const Dims to, read_list(ctx, ends, sliced.size()));
    OPKIT_TRY_ASSIGN(const Dims by,
                     ctx.has_input(steps) ? read_list(ctx, steps, sliced.size()) : Dims(sliced.size(), 1));
    if (by.contains(0)) return invalid("the steps are {}, expected none to be 0", by);
    for (std::int64_t k = 0; k < sliced.size(); ++k) {
      Dim& dim = result[sliced[k]];
      const Dim count = count_of(ctx, from[k], to[k], by[k], dim);
      dim = count.is_valid() ? count : ctx.fresh_dim(dim);
    }
    return ctx.set_shape(0, result);
  }

  /// The inputs after the first, once they are known. An absent one is empty.
  struct Lists {
    Ints starts;
    Ints ends;
    Ints axes;
    Ints steps;
  };

  static Walk walk(Span<std::int64_t> shape, const Lists& lists) {
    Walk result = Walk::over(shape);
    for (std::int64_t k = 0; k < lists.starts.size(); ++k) {
      const std::int64_t axis = lists.axes.empty() ? k : wrap_axis(lists.axes[k], shape.size());
      const std::int64_t step = lists.steps.empty() ? 1 : lists.steps[k];
      const SliceExtent extent = SliceExtent::of(lists.starts[k], lists.ends[k], step, shape[axis]);
      result.narrow(axis, extent.count == 0 ? 0 : extent.first.value(), extent.count.value(), step);
    }
    return result;
  }

  void infer_contents(InferContext& ctx) const {
    const std::optional<Ints> shape = followed_shape(ctx);
    const std::optional<Ints> from = ctx.ints(starts);
    const std::optional<Ints> to = ctx.ints(ends);
    const std::optional<Ints> along = listed_axes(ctx);
    const std::optional<Ints> by = ctx.has_input(steps) ? ctx.ints(steps) : Ints();
    if (shape && from && to && along && by) follow(ctx, walk(*shape, {*from, *to, *along, *by}));
  }

 private:
  static std::optional<Ints> listed_axes(const NodeView& node) {
    if (node.has_input(axes)) return node.ints(axes);
    const std::optional<Dims> from = node.dims(starts);
    return from ? std::optional(leading_axes(from->size())) : std::nullopt;
  }

  static Dim count_of(InferContext& ctx, Dim start, Dim end, Dim step, Dim size) {
    if (!start.is_valid() || !end.is_valid() || !step.is_known()) return Dim::invalid();
    return SliceExtent::of(plainest(ctx, start, size), plainest(ctx, end, size), step.value(), size).count;
  }

  /// Settles the bounds that mean something else only for an empty or a vast tensor, if that may be assumed.
  static Dim plainest(InferContext& ctx, Dim bound, Dim size) {
    constexpr std::int64_t vast = 1'000'000'000;  // exporters write this, or INT32_MAX, for "to the end"
    if (!bound.is_known()) {
      // PyTorch's `roll` writes the number of all elements for it.
      if (bound != size && bound == ctx.input(data).size() && ctx.assume(at_least(bound, 1))) return INT64_MAX;
      const Bounds range = bounds(bound);
      // `n - 1` and `-n` change sides when n is 0, which does not matter if the axis is then empty too.
      if (range.low == -1 && range.high > 0 &&
          (provably_at_most(size, bound + 1) || ctx.assume(at_least(bound, 0))))
        return max(bound, 0);
      if (range.high == 0 && (provably_at_most(size, -bound) || ctx.assume(at_most(bound, -1))))
        return min(bound, -1);
      return bound;
    }
    const std::int64_t value = bound.value();
    if (value >= vast && value < max_element_count && ctx.assume(at_most(size, value))) return INT64_MAX;
    if (value <= -vast && value > -max_element_count && ctx.assume(at_most(size, -value - 1))) return INT64_MIN;
    return bound;
  }
};

}  // namespace opkit::ops
