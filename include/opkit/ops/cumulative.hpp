// Running sums and products along an axis.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

inline Status infer_cumulative(InferContext& ctx) {
  OPKIT_TRY(expect_one_element(ctx, 1));
  OPKIT_TRY(expect_rank_at_least(ctx, 0, 1));
  OPKIT_TRY(resolve_axis(ctx.integer(1).value_or(0), ctx.input(0).rank()).status());
  return ctx.set_shape(0, ctx.input(0).dims);
}

inline void describe_cumulative(Schema& s, int opset, bool& exclusive, bool& reverse) {
  s.since(opset);
  const TypeVar t = s.type(f32 | f64 | wide_ints).since(14, f16 | bf16);
  s.input("x", t);
  s.input("axis", indices);
  s.output("y", t);
  s.attribute("exclusive", exclusive);
  s.attribute("reverse", reverse);
}

struct CumSum final {
  static constexpr std::string_view name = "CumSum";
  bool exclusive = false;  ///< An element does not count towards its own result.
  bool reverse = false;

  void describe(Schema& s) { describe_cumulative(s, 11, exclusive, reverse); }
  Status infer(InferContext& ctx) const { return infer_cumulative(ctx); }
};

struct CumProd final {
  static constexpr std::string_view name = "CumProd";
  bool exclusive = false;
  bool reverse = false;

  void describe(Schema& s) { describe_cumulative(s, 26, exclusive, reverse); }
  Status infer(InferContext& ctx) const { return infer_cumulative(ctx); }
};

using cumulative_ops = registry<CumSum, CumProd>;

}  // namespace opkit::ops
