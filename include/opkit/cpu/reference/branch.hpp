// The kernel of an If whose condition depends on data. Planning settles the others.
#pragma once

#include "opkit/cpu/reference/pieces.hpp"
#include "opkit/ops/branch.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct IfKernel {
  using Ops = registry<ops::If>;
  static constexpr std::string_view name = "if";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::If& op, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const std::int64_t condition, only_element(ctx.input(0), "the condition"));
    OPKIT_TRY_ASSIGN(const std::vector<Data> results,
                     ctx.run_body(condition != 0 ? op.then_branch : op.else_branch, {}));
    return set_outputs(ctx, results);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
