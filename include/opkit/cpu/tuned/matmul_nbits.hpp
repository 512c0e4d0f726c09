// The SIMD kernel of MatMulNBits, for constant weights.
#pragma once

#include <algorithm>

#include "opkit/cpu/reference/block_quantized.hpp"
#include "opkit/kernels/gemm_levels.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdMatMulNBitsKernel {
  using Op = ops::microsoft::MatMulNBits;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "matmul_nbits.simd";
  static constexpr InputTypes types{f32};

  static Status accepts(const Op&, const NodeView& node, const KernelOptions&) {
    if (node.has_input(Op::g_idx)) return unsupported("its blocks are scattered");
    for (const Op::Input k : {Op::B, Op::scales, Op::zero_points}) {
      if (node.has_input(k) && node.constant(k) == nullptr) return unsupported("its weights are not constant");
    }
    return {};
  }

  static Status pack(const Op& op, PackContext& ctx) {
    const Tensor* points = ctx.constant(Op::zero_points);
    const kernels::LevelMatrix matrix = matrix_of(op, points != nullptr);
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(matrix.packed_size()));
    std::fill_n(packed, matrix.packed_size(), 0.0F);
    const auto* levels = ctx.constant(Op::B)->as<std::byte>();
    const Tensor& scales = *ctx.constant(Op::scales);
    const std::int64_t blocks = op.block_count();
    const std::int64_t block_bytes = op.block_size * op.bits / 8;
    for (std::int64_t column = 0, index = 0; column < op.N; ++column) {
      for (std::int64_t block = 0; block < blocks; ++block, ++index) {
        const auto zero_point =
            static_cast<float>(points != nullptr ? block_zero_point(op, points, column, block) : 0);
        kernels::pack_levels(matrix, column, block, levels + index * block_bytes, scales.at<float>(index),
                             zero_point, packed);
      }
    }
    ctx.release(Op::B);
    ctx.release(Op::scales);
    return {};
  }

  static Result<kernels::LevelProductParams> prepare(const Op& op, PrepareContext& ctx) {
    return kernels::LevelProductParams{ctx.target(), ctx.input(Op::A).size() / op.K,
                                       matrix_of(op, ctx.has_input(Op::zero_points))};
  }

  static void run(const kernels::LevelProductParams& params, RunContext& ctx) {
    kernels::multiply_levels(params, ctx.in<float>(Op::A), ctx.packed<float>(0), ctx.in<float>(Op::bias),
                             ctx.out<float>(0), ctx.executor());
  }

 private:
  static kernels::LevelMatrix matrix_of(const Op& op, bool has_zero_points) {
    return {op.K, op.N, op.block_size, static_cast<std::int32_t>(op.bits), has_zero_points};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
