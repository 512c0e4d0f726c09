// Binds MatMulNBits to its SIMD kernel.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/integer/block_product.hpp"
#include "opkit/ops/microsoft/block_quantized.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdMatMulNBitsKernel {
  using Op = ops::microsoft::MatMulNBits;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "matmul_nbits.simd";
  static constexpr InputTypes types{f32};

  static Status accepts(const Op& op, const NodeView& node, const KernelOptions& /*options*/) {
    for (const Op::Input k : {Op::B, Op::scales, Op::zero_points}) {
      if (node.has_input(k) && node.constant(k) == nullptr) return unsupported("needs constant weights");
    }
    if (node.has_input(Op::g_idx) ||
        (node.has_input(Op::zero_points) && node.input(Op::zero_points).dtype != u8))
      return unsupported("needs blocks in order, and zero points that are levels");
    const bool fills_words = op.K * op.bits % kernels::BlockProductParams::word_bits == 0;
    return fills_words ? Status() : unsupported("needs columns that fill whole words");
  }

  static Status pack(const Op& op, PackContext& ctx) {
    const kernels::BlockProductParams params =
        params_for(op, ctx.options.target, 0, ctx.has_input(Op::zero_points));
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(params.packed_size()));
    std::fill_n(packed, params.packed_size(), 0.0F);
    for (std::int64_t column = 0; column < op.N; ++column) pack_column(op, ctx, params, column, packed);
    for (const Op::Input k : {Op::B, Op::scales, Op::zero_points}) ctx.release(k);
    return {};
  }

  static Result<kernels::BlockProductParams> prepare(const Op& op, PrepareContext& ctx) {
    const kernels::BlockProductParams params =
        params_for(op, ctx.target(), ctx.input(Op::A).size() / op.K, ctx.has_input(Op::zero_points));
    ctx.request_scratch<float>(ctx.workers() * block_product_scratch_size(params));
    return params;
  }

  static void run(const kernels::BlockProductParams& params, RunContext& ctx) {
    kernels::block_product(params,
                           {ctx.in<float>(Op::A), ctx.packed<float>(0), ctx.in<float>(Op::bias),
                            ctx.out<float>(0), ctx.scratch<float>()},
                           ctx.executor());
  }

 private:
  static kernels::BlockProductParams params_for(const Op& op, simd::Target target, std::int64_t rows,
                                                bool has_zero_points) {
    return {target, rows, op.N, op.K, op.bits, op.block_size, has_zero_points};
  }

  static void pack_column(const Op& op, const NodeView& node, const kernels::BlockProductParams& params,
                          std::int64_t column, float* packed) {
    const DType level = *ops::microsoft::packed_level(op.bits);
    const std::int64_t blocks = op.block_count();
    const Tensor& scales = *node.constant(Op::scales);
    const Tensor* zero_points = node.constant(Op::zero_points);
    const auto scale_of = [&](std::int64_t block) {
      const std::uint64_t zero_point =
          zero_points != nullptr
              ? read_bits(level, zero_points->as<std::byte>() + column * byte_size(level, blocks), block)
              : 0;
      return kernels::BlockScale{scales.at<float>(column * blocks + block),
                                 static_cast<std::uint8_t>(zero_point)};
    };
    const std::byte* levels =
        node.constant(Op::B)->as<std::byte>() + column * byte_size(level, blocks * op.block_size);
    pack_block_column(params, column, levels, scale_of, packed);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
