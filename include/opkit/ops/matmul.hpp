// Products of matrices, and the determinant.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// The axes in front of a stack of matrices. A vector has none.
inline Span<Dim> stack_dims(const Type& matrices) {
  return matrices.dims.first(matrices.rank() < 2 ? 0 : matrices.rank() - 2);
}

inline Status expect_same_depth(InferContext& ctx, const Type& a, Dim a_depth, const Type& b, Dim b_depth) {
  return ctx.require(equals(a_depth, b_depth), "cannot multiply {} by {}: the inner sizes are {} and {}", a, b,
                     a_depth, b_depth);
}

/// NumPy's `matmul`: stacks broadcast, and a vector is a row on the left or a column on the right. Neither
/// operand is a scalar.
inline Result<Dims> matmul_shape(InferContext& ctx, const Type& a, const Type& b) {
  OPKIT_TRY(expect_same_depth(ctx, a, a.dim(-1), b, b.dim(b.rank() > 1 ? -2 : -1)));
  OPKIT_TRY_ASSIGN(Dims shape, broadcast_shapes(ctx, stack_dims(a), stack_dims(b)));
  if (a.rank() > 1) shape.push_back(a.dim(-2));
  if (b.rank() > 1) shape.push_back(b.dim(-1));
  return shape;
}

/// The same for two inputs.
inline Result<Dims> matmul_shape(InferContext& ctx, std::int64_t left, std::int64_t right) {
  OPKIT_TRY(expect_rank_at_least(ctx, left, 1));
  OPKIT_TRY(expect_rank_at_least(ctx, right, 1));
  return matmul_shape(ctx, ctx.input(left), ctx.input(right));
}

/// For a node whose every output is a sum along `depth_axis` of input 0.
inline Dim matmul_multiply_adds(const NodeView& node, std::int64_t depth_axis = -1) {
  if (!node.has_output(0)) return 0;
  if (!node.input(0).has_rank || !node.output(0).has_rank) return Dim::invalid();
  return node.output(0).size() * node.input(0).dim(depth_axis);
}

inline TypeVar product_types(Schema& s) { return s.type(floats).since(9, wide_ints).since(13, bf16); }

struct MatMul final {
  static constexpr std::string_view name = "MatMul";
  enum Input : std::uint8_t { A, B };

  void describe(Schema& s) {
    const TypeVar t = product_types(s);
    s.input("A", t);
    s.input("B", t);
    s.output("Y", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Dims shape, matmul_shape(ctx, A, B));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node); }
};

/// `alpha * A' * B' + beta * C`, where C broadcasts to the result.
struct Gemm final {
  static constexpr std::string_view name = "Gemm";
  enum Input : std::uint8_t { A, B, C };

  float alpha = 1;
  float beta = 1;
  bool transA = false;
  bool transB = false;

  void describe(Schema& s) {
    const TypeVar t = product_types(s);
    s.input("A", t);
    s.input("B", t);
    s.input("C", t).optional_since(11);
    s.output("Y", t);
    s.attribute("alpha", alpha);
    s.attribute("beta", beta);
    s.attribute("transA", transA);
    s.attribute("transB", transB);
    s.legacy_attribute("broadcast").until(7);
  }

  Status infer(InferContext& ctx) const { return infer_from(ctx, B, C); }

  /// For relatives that have B and C at other places.
  Status infer_from(InferContext& ctx, std::int64_t right, std::int64_t addend) const {
    OPKIT_TRY(expect_rank(ctx, A, 2));
    OPKIT_TRY(expect_rank(ctx, right, 2));
    const Type& a = ctx.input(A);
    const Type& b = ctx.input(right);
    OPKIT_TRY(expect_same_depth(ctx, a, a.dim(transA ? 0 : 1), b, b.dim(transB ? 1 : 0)));
    const Dims shape{a.dim(transA ? 1 : 0), b.dim(transB ? 0 : 1)};
    OPKIT_TRY(expect_broadcast_to(ctx, addend, shape));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return matmul_multiply_adds(node, transA ? 0 : -1); }
};

struct Det final {
  static constexpr std::string_view name = "Det";

  void describe(Schema& s) {
    s.since(11);
    const TypeVar t = float_types(s, 22);
    s.input("X", t);
    s.output("Y", t);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
    const Type& x = ctx.input(0);
    OPKIT_TRY(ctx.require(equals(x.dim(-2), x.dim(-1)), "input 0 is {}, expected square matrices", x));
    return ctx.set_shape(0, stack_dims(x));
  }
};

using matrix_ops = registry<MatMul, Gemm, Det>;

}  // namespace opkit::ops
