// Ops that repeat a tensor.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

/// Broadcasts both ways: a 1 in `shape` keeps the input's size.
struct Expand final {
  static constexpr std::string_view name = "Expand";
  enum Input : std::uint8_t { input, shape };

  void describe(Schema& s) {
    s.since(8);
    const TypeVar t = movable_types(s);
    s.input("input", t);
    s.input("shape", i64);
    s.output("output", t);
  }

  Status infer(InferContext& ctx) const {
    const Dims& x = ctx.input(input).dims;
    const std::optional<Dims> target = ctx.dims(shape);
    if (!target) return {};
    for (const Dim wanted : *target) {
      if (provably_less(wanted, 0)) return invalid("the shape is {}, expected no negative size", *target);
    }
    const bool is_complete = !target->contains(Dim::invalid());
    OPKIT_TRY_ASSIGN(Dims result, broadcast_shapes(ctx, x, *target));
    // Whatever an unknown entry is, it cannot change a size other than 1.
    for (std::int64_t back = 1; !is_complete && back <= x.size(); ++back) {
      const Dim kept = x[x.size() - back];
      if (provably_different(kept, 1)) result[result.size() - back] = kept;
    }
    return ctx.set_shape(0, result);
  }

  static Walk walk(Span<std::int64_t> from, Span<std::int64_t> to) {
    const Ints strides = row_major_strides(from);
    Walk result;
    for (std::int64_t axis = 0; axis < to.size(); ++axis) {
      const std::int64_t own = axis - (to.size() - from.size());
      result.add_loop(to[axis], own < 0 || from[own] == 1 ? 0 : strides[own]);
    }
    return result;
  }

  void infer_contents(InferContext& ctx) const {
    if (const std::optional<Ints> from = followed_shape(ctx))
      follow(ctx, walk(*from, *ctx.output(0).static_shape()));
  }
};

struct Tile final {
  static constexpr std::string_view name = "Tile";
  enum Input : std::uint8_t { input, repeats };

  void describe(Schema& s) {
    const TypeVar t = s.type(floats).since(6, classic).since(13, bf16);
    s.input("input", t);
    s.input("repeats", s.type(i64).until(6, floats));
    s.input("axis", floats | i64).optional().until(6);  // `upgrade` requires it, and takes it away
    s.output("output", t);
  }

  /// Before opset 6, one count for one axis.
  Status upgrade(const SourceNode& written, Builder& b) {
    constexpr std::int64_t old_axis = 2;
    if (written.opset >= 6) return {};
    OPKIT_TRY_ASSIGN(const Ints count, read_whole_numbers(b, repeats));
    OPKIT_TRY_ASSIGN(const Ints along, read_whole_numbers(b, old_axis));
    if (!b.has_input(input) || !b.input(input).has_rank || count.size() != 1 || along.size() != 1)
      return unsupported("at opset 1, it needs an input of known rank, one count and one axis");
    Ints counts(b.input(input).rank(), 1);
    OPKIT_TRY_ASSIGN(const std::int64_t axis, resolve_axis(along[0], counts.size()));
    counts[axis] = count[0];
    b.set_input(repeats, b.add_ints(counts));
    b.set_input(old_axis, nullptr);
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, repeats, 1));
    Dims result = ctx.input(input).dims;
    OPKIT_TRY_ASSIGN(const Dims counts, read_list(ctx, repeats, result.size()));
    for (std::int64_t axis = 0; axis < result.size(); ++axis) {
      OPKIT_TRY(
          ctx.require(at_least(counts[axis], 0), "the repeats are {}, expected none to be negative", counts));
      result[axis] *= counts[axis];
    }
    return ctx.set_shape(0, result);
  }

  /// The output is not empty.
  static Walk walk(Span<std::int64_t> from, Span<std::int64_t> to) {
    const Ints strides = row_major_strides(from);
    Walk result;
    for (std::int64_t axis = 0; axis < from.size(); ++axis) {
      result.add_loop(to[axis] / from[axis], 0);
      result.add_loop(from[axis], strides[axis]);
    }
    return result;
  }

  void infer_contents(InferContext& ctx) const {
    if (const std::optional<Ints> from = followed_shape(ctx))
      follow(ctx, walk(*from, *ctx.output(0).static_shape()));
  }
};

using repetitions = registry<Expand, Tile>;

}  // namespace opkit::ops
