// Ops whose result is a pattern of places: a triangle, a diagonal, or one place in each row.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// Keeps the part of each matrix above or below diagonal `k`, and that diagonal, and zeroes the rest.
struct Trilu final {
  static constexpr std::string_view name = "Trilu";
  enum Input : std::uint8_t { input, k };

  bool upper = true;

  void describe(Schema& s) {
    s.since(14);
    const TypeVar t = movable_types(s);
    s.input("input", t);
    s.input("k", i64).optional();
    s.output("output", t);
    s.attribute("upper", upper);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, input, 2));
    OPKIT_TRY(expect_one_element(ctx, k));
    return ctx.set_shape_like(0, ctx.input(input));
  }
};

struct EyeLike final {
  static constexpr std::string_view name = "EyeLike";
  DType dtype = undefined;  ///< By default, the input's.
  std::int64_t k = 0;

  void describe(Schema& s) {
    s.since(9);
    s.handles_unknown_rank = true;
    s.input("input", s.type(numbers | boolean).since(22, bf16));
    s.output("output", s.type(numbers | boolean).since(22, bf16));
    s.attribute("dtype", dtype);
    s.attribute("k", k);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, 0, 2));
    const Type& x = ctx.input(0);
    ctx.set_dtype(0, dtype != undefined ? dtype : x.dtype);
    return ctx.set_shape(0, x.has_rank ? x.dims : ctx.fresh_dims(2));
  }
};

/// `values` is the pair (off, on). An index out of range leaves its whole row off.
struct OneHot final {
  static constexpr std::string_view name = "OneHot";
  enum Input : std::uint8_t { indices, depth, values };

  std::int64_t axis = -1;

  void describe(Schema& s) {
    s.since(9);
    s.input("indices", numbers);
    s.input("depth", numbers);
    const TypeVar t = s.type(classic);
    s.input("values", t);
    s.output("output", t);
    s.attribute("axis", axis);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_one_element(ctx, depth));
    OPKIT_TRY(ctx.match(ctx.input(values).size(), 2, "the number of values").status());
    Dims result = ctx.input(indices).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t added, resolve_axis(axis, result.size() + 1));
    result.insert(added, classes(ctx));
    return ctx.set_shape(0, result);
  }

 private:
  static Dim classes(const NodeView& node) {
    const std::optional<Contents> contents = node.contents(depth);
    if (!contents) return Dim::invalid();
    const Scalar count = contents->front();
    return count.factor != 1 && count.real() ? Dim(truncate_to_integer(*count.real())) : count.integer();
  }
};

using masks = registry<Trilu, EyeLike, OneHot>;

}  // namespace opkit::ops
