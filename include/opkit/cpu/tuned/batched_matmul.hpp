// MatMul of two stacks of float32 matrices. Each right matrix is packed as its turn comes.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/cpu/tuned/matrix_stack.hpp"
#include "opkit/kernels/gemm.hpp"
#include "opkit/ops/matmul.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct BatchedMatMulKernel {
  using Ops = registry<ops::MatMul>;
  static constexpr std::string_view name = "matmul.simd";
  static constexpr InputTypes types{f32};

  struct Params {
    kernels::GemmParams gemm;
    std::int64_t count;
    std::int64_t worker_floats;
  };

  static Result<Params> prepare(const ops::MatMul& /*op*/, PrepareContext& ctx) {
    const Ints& a = ctx.input(0).shape;
    const Ints& b = ctx.input(1).shape;
    const kernels::GemmParams gemm = kernels::dense_gemm(ctx.target(), a.size() > 1 ? a[a.size() - 2] : 1,
                                                         b.size() > 1 ? b.back() : 1, a.back());
    const std::int64_t count = ctx.output(0).size() / (gemm.rows * gemm.columns);
    const std::int64_t floats = round_up(kernels::packed_matrix_size(gemm.target, gemm.depth, gemm.columns),
                                         buffer_alignment / std::int64_t{sizeof(float)});
    ctx.request_scratch<float>(floats * (count < ctx.workers() ? 1 : ctx.workers()));
    return Params{gemm, count, floats};
  }

  static void run(const Params& params, RunContext& ctx) {
    Executor& executor = ctx.executor();
    if (params.count < executor.workers()) {
      multiply(params, ctx, 0, params.count, ctx.scratch<float>(), executor);
      return;
    }
    const std::int64_t cost = params.worker_floats * (1 + params.gemm.rows / kernels::multiply_adds_per_float);
    kernels::for_ranges(executor, params.count, cost, [&](std::int64_t begin, std::int64_t end, int worker) {
      SerialExecutor serial;
      multiply(params, ctx, begin, end, ctx.scratch<float>() + worker * params.worker_floats, serial);
    });
  }

 private:
  static void multiply(const Params& params, const RunContext& ctx, std::int64_t begin, std::int64_t end,
                       float* packed, Executor& executor) {
    const kernels::GemmParams& gemm = params.gemm;
    const Tensor& left = ctx.input(0);
    const Tensor& right = ctx.input(1);
    std::int64_t packed_matrix = -1;
    for (std::int64_t index = begin; index < end; ++index) {
      if (const std::int64_t b = matrix_for(index, right, left); b != packed_matrix) {
        kernels::pack_matrix(gemm.target, {gemm.depth, gemm.columns, gemm.columns},
                             ctx.in<float>(1) + b * gemm.depth * gemm.columns, packed);
        packed_matrix = b;
      }
      kernels::gemm(gemm,
                    {.a = ctx.in<float>(0) + matrix_for(index, left, right) * gemm.rows * gemm.depth,
                     .packed_b = packed,
                     .c = ctx.out<float>(0) + index * gemm.rows * gemm.columns},
                    executor);
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
