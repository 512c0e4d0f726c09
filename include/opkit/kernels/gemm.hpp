// Matrix products in float32: C = activation(A B + bias + residual).
//
//   pack_matrix(target, {.depth = k, .columns = n, .stride = n}, b, packed);  // once, for weights
//   gemm(dense_gemm(target, m, n, k), {.a = a, .packed_b = packed, .c = c}, executor);
//
// It needs no scratch. Inside a task of your own, pass a `SerialExecutor`.
#pragma once

#include <cstdint>

#include "opkit/kernels/gemm_driver.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// A is `rows` by `depth`, and C `rows` by `columns`; any of them may be 0. Strides are between rows, in
/// floats.
struct GemmParams {
  simd::Target target = simd::Target::portable;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t depth = 0;
  std::int64_t a_stride = 0;
  std::int64_t c_stride = 0;
  std::int64_t residual_stride = 0;
  simd::Activation activation{};
};

/// For matrices with no gaps between their rows.
constexpr GemmParams dense_gemm(simd::Target target, std::int64_t rows, std::int64_t columns,
                                std::int64_t depth) {
  return {target, rows, columns, depth, depth, columns, columns, {}};
}

inline void gemm(const GemmParams& params, const GemmOperands& operands, Executor& executor) {
  multiply_pixels({.target = params.target,
                   .width = params.rows,
                   .a_steps = {.x = params.a_stride},
                   .c_steps = {.x = params.c_stride},
                   .residual_steps = {.x = params.residual_stride},
                   .pattern = {.run = params.depth},
                   .columns = params.columns,
                   .activation = params.activation},
                  operands, executor);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
