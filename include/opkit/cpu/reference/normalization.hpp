// Kernels of Softmax and the normalisations, for their common forms. Decompositions serve f64 and the rest.
#pragma once

#include <type_traits>

#include "opkit/cpu/reference/arithmetic.hpp"
#include "opkit/kernels/reference/normalize.hpp"
#include "opkit/ops/normalization.hpp"
#include "opkit/ops/softmax.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SoftmaxLinesKernel {
  using Ops = registry<ops::Softmax, ops::LogSoftmax>;
  using Params = kernels::reference::SoftmaxLines;
  static constexpr std::string_view name = "softmax";
  static constexpr InputTypes types{f32};
  static constexpr KernelTraits traits{.in_place = true};

  template <class Op>
  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    return Params{split_at(ctx.input(0), op.axis), std::is_same_v<Op, ops::LogSoftmax>};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::reference::softmax(params, ctx.in<float>(0), ctx.out<float>(0));
  }
};

struct RowNormKernel {
  using Ops = registry<ops::LayerNormalization, ops::RMSNormalization>;
  using Params = kernels::reference::RowNormParams;
  static constexpr std::string_view name = "normalize.rows";
  static constexpr InputTypes types{f32, f32};

  template <class Op>
  static Status accepts(const Op& op, const NodeView& node, const KernelOptions&) {
    if (node.has_output(1) || node.has_output(2)) return unsupported("its statistics are wanted");
    const Type& x = node.input(0);
    if (!x.has_rank) return unsupported("the rank of input 0 is not known");
    const Span<Dim> row = x.dims.from(ops::wrap_axis(op.axis, x.rank()));
    for (const Value* weights : node.inputs.from(1)) {
      if (!weights->type.has_rank || weights->type.dims.span() != row)
        return unsupported("its weights broadcast");
    }
    return {};
  }

  template <class Op>
  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const std::int64_t length = ctx.input(1).size();
    return Params{ctx.input(0).size() / length, length, op.epsilon,
                  std::is_same_v<Op, ops::LayerNormalization>};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::reference::normalize_rows(params, ctx.in<float>(0), ctx.in<float>(1), ctx.in<float>(2),
                                       ctx.out<float>(0));
  }
};

struct ChannelNormKernel {
  using Ops = registry<ops::BatchNormalization, ops::InstanceNormalization>;
  using Params = kernels::reference::ChannelNormParams;
  static constexpr std::string_view name = "normalize.channels";
  static constexpr InputTypes types{f32, f32, f32, f32, f32};

  static Status accepts(const ops::BatchNormalization& op, const NodeView&, const KernelOptions&) {
    return op.training_mode ? unsupported("it is training") : Status();
  }

  template <class Op>
  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const std::int64_t batch = ctx.input(0).shape.front();
    const std::int64_t channels = ctx.input(1).size();
    return Params{{batch, channels, ctx.input(0).size() / (batch * channels)}, op.epsilon};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::reference::normalize_channels(params, ctx.in<float>(0), ctx.in<float>(1), ctx.in<float>(2),
                                           ctx.in<float>(3), ctx.in<float>(4), ctx.out<float>(0));
  }
};

struct LocalNormKernel {
  using Ops = registry<ops::LRN>;
  using Params = kernels::reference::LocalNormParams;
  static constexpr std::string_view name = "normalize.local";
  static constexpr InputTypes types{Reals::set};

  static Result<Params> prepare(const ops::LRN& op, PrepareContext& ctx) {
    return Params{split_at(ctx.input(0), 1), op.size, op.alpha, op.beta, op.bias};
  }

  static void run(const Params& params, RunContext& ctx) {
    Reals::select(ctx.input(0).dtype, [&]<class T>() {
      kernels::reference::normalize_locally(params, ctx.in<T>(0), ctx.out<T>(0));
    });
  }
};

using normalization_kernels = backend<SoftmaxLinesKernel, RowNormKernel, ChannelNormKernel, LocalNormKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
