// Binds max and average pooling on channels-last images to their SIMD kernel.
#pragma once

#include "opkit/cpu/window.hpp"
#include "opkit/kernels/pool.hpp"
#include "opkit/ops/pool.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdPoolKernel {
  using Ops = registry<ops::MaxPool, ops::AveragePool, ops::GlobalMaxPool, ops::GlobalAveragePool>;
  static constexpr std::string_view name = "pool.simd";
  static constexpr InputTypes types{f32};

  /// Whether it would take the node if that were channels-last.
  static Status suits(const ops::GlobalPool& /*op*/, const NodeView& node) {
    const Type& x = node.input(0);
    if (x.dtype != f32 || !x.has_rank || (x.rank() != 3 && x.rank() != 4))
      return unsupported("needs f32 with one or two spatial axes");
    return node.has_output(1) ? unsupported("gives no indices") : Status();
  }

  static Status suits(const ops::SlidingPool& op, const NodeView& node) {
    OPKIT_TRY(suits(ops::GlobalPool{}, node));
    for (const ops::WindowAxis& axis : op.axes(node.input(0).dims)) {
      const Dim pad = max(axis.pad_before, axis.pad_after);
      if (pad != 0 && (axis.dilation > 1 || provably_at_most(axis.kernel, pad)))
        return unsupported("a window may lie wholly in the padding");
    }
    return {};
  }

  template <class Pool>
  static Status accepts(const Pool& op, const NodeView& node, const KernelOptions& /*options*/) {
    return op.layout == ops::Layout::channels_last ? suits(op, node) : unsupported("needs channels last");
  }

  template <class Pool>
  static Result<kernels::PoolParams> prepare(const Pool& op, PrepareContext& ctx) {
    const Ints& x = ctx.input(0).shape;
    return params(ctx.target(), kind_of(op), x, op.axes(to_dims(x)));
  }

  static void run(const kernels::PoolParams& params, RunContext& ctx) {
    kernels::pool(params, ctx.in<float>(0), ctx.out<float>(0), ctx.executor());
  }

  static kernels::PoolParams params(simd::Target target, kernels::PoolParams::Kind kind, Span<std::int64_t> x,
                                    const ops::WindowAxes& axes) {
    const ImageAxes window = image_axes(axes);
    return {target,        kind,    x.front(), window.size() == 2 ? window.front() : kernels::ImageAxis{},
            window.back(), x.back()};
  }

 private:
  using Kind = kernels::PoolParams::Kind;

  static Kind kind_of(const ops::MaxPool& /*op*/) { return Kind::max; }
  static Kind kind_of(const ops::GlobalMaxPool& /*op*/) { return Kind::max; }
  static Kind kind_of(const ops::GlobalAveragePool& /*op*/) { return Kind::average; }
  static Kind kind_of(const ops::AveragePool& op) {
    return op.count_include_pad ? Kind::average_with_padding : Kind::average;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
