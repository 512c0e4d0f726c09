// Kernels of the ops that make, measure and change shapes.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/copy.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/reshape.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ViewKernel {
  using Ops = ops::reshapes;
  static constexpr std::string_view name = "view";
  static constexpr KernelTraits traits{.aliases_input = true};
};

/// Planning settles these, except behind a size that depends on data.
struct MeasureKernel {
  using Ops = registry<ops::Shape, ops::Size>;
  static constexpr std::string_view name = "measure";

  static void run(const ops::Size&, RunContext& ctx) { *ctx.out<std::int64_t>(0) = ctx.input(0).size(); }

  static void run(const ops::Shape& op, RunContext& ctx) {
    const Type type(ctx.input(0).dtype, to_dims(ctx.input(0).shape));
    std::int64_t* size = ctx.out<std::int64_t>(0);
    for (const Dim dim : op.selected(type)) *size++ = dim.value();
  }
};

struct FillKernel {
  using Ops = registry<ops::ConstantOfShape>;
  static constexpr std::string_view name = "fill";

  static void run(const ops::ConstantOfShape& op, RunContext& ctx) {
    const Tensor& result = ctx.output(0);
    const std::uint64_t bits = op.value.dtype != undefined ? read_bits(op.value.dtype, op.value.data, 0) : 0;
    // Packed elements take a whole byte to repeat.
    const std::int64_t period = std::min<std::int64_t>(ceil_divide(8, bits_of(result.dtype)), result.size());
    for (std::int64_t k = 0; k < period; ++k) write_bits(result.dtype, ctx.out<std::byte>(0), k, bits);
    kernels::repeat_start(ctx.out<std::byte>(0), byte_size(result.dtype, period), result.bytes());
  }
};

using shape_kernels = backend<ViewKernel, MeasureKernel, FillKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
