// Kernels that join tensors or cut them up.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/copy.hpp"
#include "opkit/ops/concat.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ConcatKernel {
  using Ops = registry<ops::Concat>;
  static constexpr std::string_view name = "concat";
  static constexpr InputTypes types{whole_byte_types};

  struct Params {
    std::int64_t rows;  ///< The product of the sizes before the axis.
  };

  static Result<Params> prepare(const ops::Concat& op, PrepareContext& ctx) {
    const Tensor& result = ctx.output(0);
    return Params{element_count(result.shape.first(ops::wrap_axis(op.axis, result.rank())))};
  }

  static void run(const Params& params, RunContext& ctx) {
    const std::int64_t stride = ctx.output(0).bytes() / params.rows;
    std::byte* target = ctx.out<std::byte>(0);
    for (std::int64_t k = 0; k < ctx.input_count(); ++k) {
      const std::int64_t row_bytes = ctx.input(k).bytes() / params.rows;
      kernels::copy_rows({params.rows, row_bytes, row_bytes, stride}, ctx.in<std::byte>(k), target);
      target += row_bytes;
    }
  }
};

using concat_kernels = backend<ConcatKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
