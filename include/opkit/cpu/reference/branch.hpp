// The kernel of an If whose condition depends on data. Planning settles the others.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/ops/branch.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// No rule sees the concrete shapes around a subgraph or a sequence, so their kernels check them.
inline Result<std::int64_t> only_element(const Tensor& tensor, std::string_view what) {
  if (!is_integral(tensor.dtype) || tensor.size() != 1)
    return invalid("{} is {}, expected one element", what, tensor);
  return read_integer(tensor, 0);
}

struct IfKernel {
  using Ops = registry<ops::If>;
  static constexpr std::string_view name = "if";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::If& op, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const std::int64_t condition, only_element(ctx.input(0), "the condition"));
    OPKIT_TRY_ASSIGN(const std::vector<Data> results,
                     ctx.run_body(condition != 0 ? op.then_branch : op.else_branch, {}));
    for (std::int64_t k = 0; k < ctx.output_count(); ++k) OPKIT_TRY(ctx.set_output(k, results[to_size(k)]));
    return {};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
