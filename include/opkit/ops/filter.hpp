// Ops that keep some elements, so that a size of their result depends on data.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// One row per axis, and one column per element that is not zero.
struct NonZero final {
  static constexpr std::string_view name = "NonZero";

  void describe(Schema& s) {
    s.since(9);
    s.handles_unknown_rank = true;
    s.input("X", movable_types(s));
    s.output("Y", i64);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    return ctx.set_shape(0, x.has_rank ? Dims{x.rank(), ctx.fresh_dim(x.size())} : ctx.fresh_dims(2));
  }
};

/// For an op that works along an axis or, without one, on the flattened tensor.
struct FilteredAxis {
  Dims shape;
  std::int64_t axis = 0;

  static Result<FilteredAxis> of(const Type& x, std::optional<std::int64_t> written) {
    if (!written) return FilteredAxis{{x.size()}, 0};
    OPKIT_TRY_ASSIGN(const std::int64_t resolved, resolve_axis(*written, x.rank()));
    return FilteredAxis{x.dims, resolved};
  }

  Dim length() const { return shape[axis]; }

  Dims with_length(Dim kept) const {
    Dims result = shape;
    result[axis] = kept;
    return result;
  }
};

/// The slices whose condition is true. Those beyond the end of a short condition are dropped.
struct Compress final {
  static constexpr std::string_view name = "Compress";
  enum Input : std::uint8_t { input, condition };

  std::optional<std::int64_t> axis{};

  void describe(Schema& s) {
    s.since(9);
    const TypeVar t = s.type(classic);
    s.input("input", t);
    s.input("condition", boolean);
    s.output("output", t);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, condition, 1));
    OPKIT_TRY_ASSIGN(const FilteredAxis filtered, FilteredAxis::of(ctx.input(input), axis));
    const std::optional<Ints> flags = ctx.ints(condition);
    if (!flags || !provably_at_most(flags->size(), filtered.length()))
      return ctx.set_shape(0, filtered.with_length(ctx.fresh_dim(filtered.length())));
    std::int64_t kept = 0;
    for (const std::int64_t flag : *flags) kept += flag != 0 ? 1 : 0;
    return ctx.set_shape(0, filtered.with_length(kept));
  }
};

struct Unique final {
  static constexpr std::string_view name = "Unique";
  enum Output : std::uint8_t { Y, indices, inverse_indices, counts };

  std::optional<std::int64_t> axis{};
  bool sorted = true;  ///< If not, in order of first occurrence.

  void describe(Schema& s) {
    s.since(11);
    const TypeVar t = s.type(classic);
    s.input("X", t);
    s.output("Y", t);
    for (const char* output : {"indices", "inverse_indices", "counts"}) s.output(output, i64).optional();
    s.attribute("axis", axis);
    s.attribute("sorted", sorted);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const FilteredAxis filtered, FilteredAxis::of(ctx.input(0), axis));
    const Dim distinct = ctx.fresh_dim(filtered.length());
    OPKIT_TRY(ctx.set_shape(Y, filtered.with_length(distinct)));
    OPKIT_TRY(ctx.set_shape(indices, {distinct}));
    OPKIT_TRY(ctx.set_shape(inverse_indices, {filtered.length()}));
    return ctx.set_shape(counts, {distinct});
  }
};

using filter_ops = registry<NonZero, Compress, Unique>;

}  // namespace opkit::ops
