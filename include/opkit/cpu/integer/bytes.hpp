// Binds quantizing, dequantizing, table look-ups and max pooling of bytes to their SIMD kernels.
#pragma once

#include "opkit/cpu/integer/keep_bytes.hpp"
#include "opkit/cpu/integer/tabulate.hpp"
#include "opkit/cpu/tuned/pool.hpp"
#include "opkit/kernels/integer/lookup.hpp"
#include "opkit/kernels/integer/pool.hpp"
#include "opkit/kernels/integer/quantize.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdQuantizeKernel {
  using Ops = registry<ops::QuantizeLinear, ops::DequantizeLinear>;
  static constexpr std::string_view name = "quantize.simd";

  template <class Op>
  static Status accepts(const Op& op, const NodeView& node, const KernelOptions& /*options*/) {
    return converts_per_tensor(node, op) ? Status()
                                         : unsupported("needs f32, bytes, and one scale for the tensor");
  }

  static Result<kernels::QuantizeParams> prepare(const ops::LinearQuantization& /*op*/, PrepareContext& ctx) {
    const Tensor& bytes = ctx.input(0).dtype == f32 ? ctx.output(0) : ctx.input(0);
    return kernels::QuantizeParams{ctx.target(), bytes.size(), flip_of(bytes.dtype)};
  }

  static void run(const kernels::QuantizeParams& params, RunContext& ctx) {
    using Op = ops::LinearQuantization;
    const kernels::QuantizeScale scale{*ctx.in<float>(Op::scale), stored_zero_point(ctx, Op::zero_point)};
    if (ctx.input(0).dtype == f32) {
      kernels::quantize(params, scale, ctx.in<float>(0), ctx.out<std::uint8_t>(0), ctx.executor());
    } else {
      kernels::dequantize(params, scale, bytes_of(ctx.input(0)), ctx.out<float>(0), ctx.executor());
    }
  }
};

struct SimdDynamicQuantizeKernel {
  using Op = ops::DynamicQuantizeLinear;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "dynamic_quantize.simd";
  static constexpr InputTypes types{f32};

  static Result<kernels::QuantizeParams> prepare(const Op& /*op*/, PrepareContext& ctx) {
    return kernels::QuantizeParams{ctx.target(), ctx.input(0).size()};
  }

  static void run(const kernels::QuantizeParams& params, RunContext& ctx) {
    const kernels::DynamicRange range = kernels::dynamic_range(params, ctx.in<float>(0));
    if (ctx.has_output(Op::y_scale)) *ctx.out<float>(Op::y_scale) = range.scale;
    if (ctx.has_output(Op::y_zero_point)) *ctx.out<std::uint8_t>(Op::y_zero_point) = range.zero_point;
    if (!ctx.has_output(Op::y)) return;
    kernels::quantize(params, {range.scale, range.zero_point}, ctx.in<float>(0), ctx.out<std::uint8_t>(Op::y),
                      ctx.executor());
  }
};

struct ByteLookupKernel {
  using Ops = registry<ByteLookup>;
  static constexpr std::string_view name = "lookup.bytes";
  static constexpr KernelTraits traits{.in_place_of = ByteLookup::X};

  static Result<kernels::LookupParams> prepare(const ByteLookup& /*op*/, PrepareContext& ctx) {
    return kernels::LookupParams{ctx.target(), ctx.output(0).size()};
  }

  static void run(const kernels::LookupParams& params, RunContext& ctx) {
    kernels::look_up_bytes(params, bytes_of(ctx.input(ByteLookup::table)), bytes_of(ctx.input(ByteLookup::X)),
                           ctx.out<std::uint8_t>(0), ctx.executor());
  }
};

struct BytePoolKernel {
  using Ops = registry<ops::MaxPool>;
  static constexpr std::string_view name = "pool.bytes";
  static constexpr InputTypes types{ops::eight_bit_ints};

  static Status accepts(const ops::MaxPool& op, const NodeView& node, const KernelOptions& /*options*/) {
    return suits_byte_pool(op, node)
               ? Status()
               : unsupported("needs channels last, at most two spatial axes and no indices");
  }

  static Result<kernels::BytePoolParams> prepare(const ops::MaxPool& op, PrepareContext& ctx) {
    const Ints& x = ctx.input(0).shape;
    const kernels::PoolParams pool =
        SimdPoolKernel::params(ctx.target(), kernels::PoolParams::Kind::max, x, op.axes(to_dims(x)));
    return kernels::BytePoolParams{pool.target, pool.images,   pool.y,
                                   pool.x,      pool.channels, flip_of(ctx.input(0).dtype)};
  }

  static void run(const kernels::BytePoolParams& params, RunContext& ctx) {
    kernels::max_pool_bytes(params, bytes_of(ctx.input(0)), ctx.out<std::uint8_t>(0), ctx.executor());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
