// A float32 product with one matrix, with the ops that were fused into it, and its kernel.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/common.hpp"
#include "opkit/cpu/tuned/finite_weights.hpp"
#include "opkit/kernels/gemm.hpp"
#include "opkit/ops/matmul.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// `activation(alpha * A W + bias + beta * Z)`. All axes of A but the last count as rows. The bias has an
/// element for each column. Z has the shape of the result, or broadcasts to it if that is a matrix.
struct Linear final {
  static constexpr std::string_view name = "Linear";
  enum Input : std::uint8_t { A, W, bias, Z };

  bool transposes_w = false;
  float alpha = 1;
  float beta = 1;
  simd::Activation activation{};

  void describe(Schema& s) {
    const TypeVar t = s.type(f32);
    for (const char* input : {"A", "W"}) s.input(input, t);
    for (const char* input : {"bias", "Z"}) s.input(input, t).optional();
    s.output("Y", t);
  }

  Status infer(InferContext& ctx) const {
    const Type& a = ctx.input(A);
    const Type& w = ctx.input(W);
    OPKIT_TRY(ops::expect_same_depth(ctx, a, a.dim(-1), w, w.dim(transposes_w ? 1 : 0)));
    Dims shape = a.dims;
    shape.back() = w.dim(transposes_w ? 0 : 1);
    OPKIT_TRY(ops::expect_broadcast_to(ctx, Z, shape));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return ops::matmul_multiply_adds(node); }

  kernels::MatrixSource matrix(Span<std::int64_t> w) const {
    return {w[transposes_w ? 1 : 0], w[transposes_w ? 0 : 1], w[1], transposes_w};
  }
};

struct LinearKernel {
  using Ops = registry<Linear>;
  static constexpr std::string_view name = "linear.simd";
  static constexpr KernelTraits traits{.in_place_of = Linear::Z};

  struct Params {
    kernels::GemmParams gemm;
    kernels::MatrixSource w;
    float alpha;
    float beta;
    bool spreads_z;  ///< Z cannot be added as it is.
  };

  static Status pack(const Linear& op, PackContext& ctx) {
    const Tensor* weights = ctx.constant(Linear::W);
    if (weights == nullptr) return {};
    const kernels::MatrixSource w = op.matrix(weights->shape);
    OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(packed_size(ctx.options.target, w)));
    if (std::abs(op.alpha) <= 1) OPKIT_TRY(note_if_finite(ctx, *weights));
    pack_scaled(ctx.options.target, w, op.alpha, weights->data, packed);
    ctx.release(Linear::W);
    return {};
  }

  static Result<Params> prepare(const Linear& op, PrepareContext& ctx) {
    const kernels::MatrixSource w = op.matrix(ctx.input(Linear::W).shape);
    const std::int64_t size = ctx.output(0).size();
    kernels::GemmParams gemm = kernels::dense_gemm(ctx.target(), size / w.columns, w.columns, w.depth);
    gemm.activation = op.activation;
    if (ctx.packed<float>(0) == nullptr) ctx.request_scratch<float>(packed_size(ctx.target(), w));
    const bool spreads_z = ctx.has_input(Linear::Z) && (op.beta != 1 || ctx.input(Linear::Z).size() != size);
    return Params{gemm, w, op.alpha, op.beta, spreads_z};
  }

  static void run(const Params& params, RunContext& ctx) {
    kernels::GemmOperands operands{ctx.in<float>(Linear::A), ctx.packed<float>(0), ctx.in<float>(Linear::bias),
                                   ctx.in<float>(Linear::Z), ctx.out<float>(0),    has_finite_weights(ctx)};
    if (operands.packed_b == nullptr) {
      pack_scaled(params.gemm.target, params.w, params.alpha, ctx.in<float>(Linear::W), ctx.scratch<float>());
      operands.packed_b = ctx.scratch<float>();
    }
    if (params.spreads_z) {
      spread(params, ctx.input(Linear::Z), operands.c);
      operands.residual = operands.c;
    }
    kernels::gemm(params.gemm, operands, ctx.executor());
  }

 private:
  static std::int64_t packed_size(simd::Target target, const kernels::MatrixSource& w) {
    return kernels::packed_matrix_size(target, w.depth, w.columns);
  }

  static void pack_scaled(simd::Target target, const kernels::MatrixSource& w, float alpha, const void* source,
                          float* packed) {
    kernels::pack_matrix(target, w, source, packed);
    if (alpha == 1) return;
    for (std::int64_t k = 0, size = packed_size(target, w); k < size; ++k) packed[k] *= alpha;
  }

  /// Fills the result with `beta * z`.
  static void spread(const Params& params, const Tensor& z, float* result) {
    const std::int64_t z_columns = z.rank() > 0 ? z.shape.back() : 1;
    const std::int64_t row_step = z.size() > z_columns ? z_columns : 0;
    const std::int64_t column_step = z_columns > 1 ? 1 : 0;
    for (std::int64_t row = 0; row < params.gemm.rows; ++row) {
      const float* from = z.as<float>() + row * row_step;
      for (std::int64_t column = 0; column < params.gemm.columns; ++column)
        *result++ = params.beta * from[column * column_step];
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
