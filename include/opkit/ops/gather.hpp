// Ops that read at indices which are data. A negative index counts from the end.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/indexing.hpp"
#include "opkit/ops/rules/positions.hpp"
#include "opkit/ops/rules/walk.hpp"

namespace opkit::ops {

inline void describe_gathering(Schema& s, DTypeSet index_types) {
  const TypeVar t = movable_types(s);
  s.input("data", t);
  s.input("indices", index_types);
  s.output("output", t);
}

/// Whole slices along one axis.
struct Gather final {
  static constexpr std::string_view name = "Gather";
  enum Input : std::uint8_t { data, indices };

  std::int64_t axis = 0;

  void describe(Schema& s) {
    describe_gathering(s, i32 | i64);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    const Dims& x = ctx.input(data).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t indexed, resolve_axis(axis, x.size()));
    Dims result = x.first(indexed);
    result.append(ctx.input(indices).dims);
    result.append(x.from(indexed + 1));
    OPKIT_TRY(expect_positions_within(ctx, x[indexed], result));
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const {
    const std::optional<Ints> shape = followed_shape(ctx);
    const std::optional<Ints> chosen = ctx.ints(indices);
    if (!shape || !chosen) return;
    const std::int64_t indexed = wrap_axis(axis, shape->size());
    const std::int64_t length = (*shape)[indexed];
    const std::int64_t inner = element_count(shape->from(indexed + 1));

    const Contents source = *ctx.contents(data);
    Contents result;
    for (std::int64_t row = 0; row < element_count(shape->first(indexed)); ++row) {
      for (const std::int64_t index : *chosen) {
        if (index < -length || index >= length) return;  // the kernel reports it, if it ever runs
        result.append(source.from((row * length + wrap_axis(index, length)) * inner).first(inner));
      }
    }
    ctx.set_contents(0, result);
  }
};

/// Single elements along one axis.
struct GatherElements final {
  static constexpr std::string_view name = "GatherElements";
  enum Input : std::uint8_t { data, indices };

  std::int64_t axis = 0;

  void describe(Schema& s) {
    s.since(11);
    describe_gathering(s, i32 | i64);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_element_indices(ctx, axis));
    return ctx.set_shape_like(0, ctx.input(indices));
  }
};

/// Slices at tuples of indices, which lie along the last axis of `indices`.
struct GatherND final {
  static constexpr std::string_view name = "GatherND";
  enum Input : std::uint8_t { data, indices };

  std::int64_t batch_dims = 0;

  void describe(Schema& s) {
    s.since(11);
    describe_gathering(s, i64);
    s.attribute("batch_dims", batch_dims).since(12);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const std::optional<Dims> shape, picked_slices(ctx, batch_dims));
    if (!shape) return {};
    if (ctx.input(indices).dim(-1) == 1)
      OPKIT_TRY(expect_positions_within(ctx, ctx.input(data).dim(batch_dims), *shape));
    return ctx.set_shape(0, *shape);
  }
};

/// Reverses the first `sequence_lens[b]` steps of each batch entry `b`.
struct ReverseSequence final {
  static constexpr std::string_view name = "ReverseSequence";
  enum Input : std::uint8_t { input, sequence_lens };

  std::int64_t batch_axis = 1;
  std::int64_t time_axis = 0;

  void describe(Schema& s) {
    s.since(10);
    const TypeVar t = s.type(classic);
    s.input("input", t);
    s.input("sequence_lens", i64);
    s.output("Y", t);
    s.attribute("batch_axis", batch_axis);
    s.attribute("time_axis", time_axis);
  }

  Status infer(InferContext& ctx) const {
    if ((batch_axis != 0 && batch_axis != 1) || time_axis != 1 - batch_axis)
      return invalid("batch_axis is {} and time_axis is {}, expected 0 and 1 in either order", batch_axis,
                     time_axis);
    OPKIT_TRY(expect_rank_at_least(ctx, input, 2));
    OPKIT_TRY(expect_rank(ctx, sequence_lens, 1));
    Dims result = ctx.input(input).dims;
    OPKIT_TRY_ASSIGN(result[batch_axis],
                     ctx.match(ctx.input(sequence_lens).dims[0], result[batch_axis], "the number of lengths"));
    return ctx.set_shape(0, result);
  }
};

using gathers = registry<Gather, GatherElements, GatherND, ReverseSequence>;

}  // namespace opkit::ops
