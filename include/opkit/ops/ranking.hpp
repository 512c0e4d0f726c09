// Ops that find the largest or the smallest elements along an axis.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/reduction.hpp"

namespace opkit::ops {

template <bool Largest>
struct ArgExtreme final {
  static constexpr std::string_view name = Largest ? "ArgMax" : "ArgMin";
  std::int64_t axis = 0;
  bool keepdims = true;
  bool select_last_index = false;  ///< Among equal elements.

  void describe(Schema& s) {
    s.input("data", s.type(numbers).since(13, bf16));
    s.output("reduced", i64);
    s.attribute("axis", axis);
    s.attribute("keepdims", keepdims);
    s.attribute("select_last_index", select_last_index).since(12);
  }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    OPKIT_TRY_ASSIGN(const std::int64_t searched, resolve_axis(axis, x.rank()));
    const Dims result = reduced_shape(x.dims, {searched}, keepdims);
    if (x.dims[searched] == 0 && provably_different(product(result), 0))
      return invalid("axis {} of {} is empty", searched, x);
    return ctx.set_shape(0, result);
  }
};

using ArgMax = ArgExtreme<true>;
using ArgMin = ArgExtreme<false>;

/// Of equal elements, the earlier comes first. NaN counts as larger than any number.
struct TopK final {
  static constexpr std::string_view name = "TopK";
  std::int64_t axis = -1;
  bool largest = true;
  bool sorted = true;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 24).since(11, integers);
    s.input("X", t);
    s.input("K", i64).attribute_before(10, "k");
    s.output("Values", t);
    s.output("Indices", i64);
    s.attribute("axis", axis);
    s.attribute("largest", largest).since(11);
    s.attribute("sorted", sorted).since(11);
  }

  Status infer(InferContext& ctx) const {
    Dims result = ctx.input(0).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t ranked, resolve_axis(axis, result.size()));
    OPKIT_TRY_ASSIGN(const Dim k, read_one(ctx, 1));
    constexpr std::string_view complaint = "k is {}, expected 0 to {}";
    OPKIT_TRY(ctx.require(at_least(k, 0), complaint, k, result[ranked]));
    OPKIT_TRY(ctx.require(at_most(k, result[ranked]), complaint, k, result[ranked]));
    result[ranked] = k.is_valid() ? k : ctx.fresh_dim(result[ranked]);
    OPKIT_TRY(ctx.set_shape(0, result));
    return ctx.set_shape(1, result);
  }
};

using rankings = registry<ArgMax, ArgMin, TopK>;

}  // namespace opkit::ops
