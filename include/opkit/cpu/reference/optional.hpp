// The kernels of the optional ops. At run time an optional that has a value is just that value.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/ops/optional.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct OptionalKernel {
  using Ops = ops::optionals;
  static constexpr std::string_view name = "optional";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::Optional&, RunContext& ctx) {
    return ctx.set_output(0, ctx.has_input(0) ? ctx.data(0) : Data());
  }

  static Status run(const ops::OptionalHasElement&, RunContext& ctx) {
    return ctx.set_output(0, Tensor::scalar(ctx.has_input(0) && !ctx.data(0).is_none()));
  }

  static Status run(const ops::OptionalGetElement&, RunContext& ctx) {
    if (ctx.data(0).is_none()) return invalid("the optional is empty");
    return ctx.set_output(0, ctx.data(0));
  }
};

using optional_kernels = backend<OptionalKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
