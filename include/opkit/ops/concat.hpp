// Ops that join tensors along an axis, or cut one up.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

struct Concat final {
  static constexpr std::string_view name = "Concat";
  std::int64_t axis = 1;

  void describe(Schema& s) {
    const TypeVar t = s.type(floats).since(4, classic).since(13, bf16);
    s.input("inputs", t).variadic();
    s.output("concat_result", t);
    s.attribute("axis", axis).required({.since = 4});
  }

  Status infer(InferContext& ctx) const {
    Dims result = ctx.input(0).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t joined, resolve_axis(axis, result.size()));
    for (std::int64_t k = 1; k < ctx.inputs.size(); ++k) {
      OPKIT_TRY(expect_rank(ctx, k, result.size()));
      const Type& part = ctx.input(k);
      for (std::int64_t other = 0; other < result.size(); ++other) {
        if (other == joined) continue;
        OPKIT_TRY(ctx.require(equals(part.dims[other], result[other]),
                              "input {} is {} and input 0 is {}: they differ on axis {}", k, part, ctx.input(0),
                              other));
        if (part.dims[other].is_known()) result[other] = part.dims[other];
      }
      result[joined] += part.dims[joined];
    }
    return ctx.set_shape(0, result);
  }

  void infer_contents(InferContext& ctx) const {
    const Type& result = ctx.output(0);
    const std::int64_t rows = product(result.dims.first(wrap_axis(axis, result.rank()))).value();
    Contents joined;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (const Value* input : ctx.inputs) {
        const std::optional<Contents> part = contents_of(*input);
        if (!part) return;
        const std::int64_t length = part->size() / rows;
        joined.append(part->between(row * length, (row + 1) * length));
      }
    }
    ctx.set_contents(0, joined);
  }
};

using concatenations = registry<Concat>;

}  // namespace opkit::ops
