// Glow's elementwise ops and products.
#pragma once

#include "opkit/ops/glow/common.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/reduce.hpp"

namespace opkit::glow {

/// The result has the shape of input 0.
struct ShapeKeepingOp : GlowOp {
  Status infer(InferContext& ctx) const { return ctx.set_shape(0, ctx.input(0).dims); }
};

struct Sqr final : ShapeKeepingOp {
  static constexpr std::string_view name = "Sqr";

  void describe(Schema& s) { describe_alike(s, plain_numbers, {"X"}); }
  Status decompose(Builder& b) const { return replace(b, {Term(b, 0) * Term(b, 0)}); }
};

struct ReplaceNaN final : ShapeKeepingOp {
  static constexpr std::string_view name = "ReplaceNaN";
  using Parts = registry<ops::Where, ops::IsNaN>;
  float value = 0;

  void describe(Schema& s) {
    describe_alike(s, real_types, {"X"});
    s.attribute("value", value);
  }

  Status decompose(Builder& b) const {
    const Term x(b, 0);
    return replace(b, {where(x.then(ops::IsNaN{}), scalar_like(x, value), x)});
  }
};

struct CmpLTE final : TypedOp {
  static constexpr std::string_view name = "CmpLTE";

  void describe(Schema& s) { describe_unlike(s, any_type - boolean, {"A", "B"}, boolean); }

  Status infer(InferContext& ctx) const { return ops::infer_broadcast(ctx); }

  Status decompose(Builder& b) const { return replace(b, {real(b, 0) <= real(b, 1)}); }
};

struct BatchedAdd final : TypedOp {
  static constexpr std::string_view name = "BatchedAdd";

  void describe(Schema& s) {
    describe_alike(s, any_type - boolean, {"Batch"});
    s.input("Slice", any_type - boolean);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank_at_least(ctx, 0, 1));
    OPKIT_TRY(ops::expect_shape(ctx, 1, ctx.input(0).dims.from(1)));
    if (!is_quantized(type_of(0).kind)) return ctx.set_shape(0, ctx.input(0).dims);
    OPKIT_TRY(expect_quantized(1));
    return type_of(0).set_output(ctx, 0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    const Term batch = real(b, 0);
    const Term sum = batch + cast(real(b, 1), batch.dtype());
    return replace(b, {is_quantized(type_of(0).kind) ? stored(sum, type_of(0), Ties::away_from_zero) : sum});
  }
};

/// The Box-Cox transform of each column, with its own exponent L1 and shift L2.
struct BatchBoxCox final : GlowOp {
  static constexpr std::string_view name = "BatchBoxCox";
  using Parts = registry<basic_parts, ops::Pow, ops::Log>;

  void describe(Schema& s) { describe_alike(s, real_types, {"Data", "L1", "L2"}); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 0, 2));
    for (const std::int64_t k : {1, 2}) OPKIT_TRY(ops::expect_shape(ctx, k, {ctx.input(0).dim(1)}));
    return ctx.set_shape(0, ctx.input(0).dims);
  }

  Status decompose(Builder& b) const {
    constexpr double least = 1e-6;
    const Term exponent(b, 1);
    const Term shifted = (Term(b, 0) + Term(b, 2)).then(ops::Clip{}, {scalar_like(exponent, least)});
    const Term power = (shifted.then(ops::Pow{}, {exponent}) - 1) / exponent;
    return replace(b, {where(is_equal(exponent, 0), shifted.then(ops::Log{}), power)});
  }
};

/// Of each pair of rows; of vectors, the elementwise product.
struct DotProduct final : GlowOp {
  static constexpr std::string_view name = "DotProduct";
  using Parts = registry<ops::Mul, ops::ReduceSum>;

  void describe(Schema& s) { describe_alike(s, plain_numbers, {"X", "Y"}); }

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    if (x.rank() != 1 && x.rank() != 2) return invalid("input 0 is {}, expected rank 1 or 2", x);
    OPKIT_TRY(ops::expect_shape(ctx, 1, x.dims));
    return ctx.set_shape(0, {x.dim(0)});
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(ops::expect_known_ranks(b));
    const Term products = Term(b, 0) * Term(b, 1);
    return replace(
        b,
        {products.rank() == 1 ? products : products.then(ops::ReduceSum{.keepdims = false}, {ints(b, {1})})});
  }
};

struct BatchMatMul final : GlowOp {
  static constexpr std::string_view name = "BatchMatMul";
  using Parts = registry<ops::MatMul, ops::Transpose>;
  bool trans_a = false;
  bool trans_b = false;

  void describe(Schema& s) {
    describe_alike(s, plain_numbers, {"A", "B"});
    s.attribute("trans_a", trans_a);
    s.attribute("trans_b", trans_b);
  }

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {0, 1}) OPKIT_TRY(ops::expect_rank_at_least(ctx, k, 2));
    OPKIT_TRY_ASSIGN(const Dims shape,
                     ops::matmul_shape(ctx, swapped(ctx.input(0), trans_a), swapped(ctx.input(1), trans_b)));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const { return ops::matmul_multiply_adds(node, trans_a ? -2 : -1); }

  Status decompose(Builder& b) const {
    OPKIT_TRY(ops::expect_known_ranks(b));
    const Term left = swapped(Term(b, 0), trans_a);
    return replace(b, {left.then(ops::MatMul{}, {swapped(Term(b, 1), trans_b)})});
  }

 private:
  static Type swapped(Type type, bool swaps) {
    if (swaps) std::swap(type.dims[type.rank() - 2], type.dims.back());
    return type;
  }

  static Term swapped(Term x, bool swaps) {
    if (!swaps) return x;
    Ints order = ops::axis_range(0, x.rank());
    std::swap(order[x.rank() - 2], order.back());
    return transpose(x, order);
  }
};

/// `X * W + B`. An operand that is not a matrix is first flattened at its axis.
struct DenseLayer : GlowOp {
  using Parts = registry<ops::Gemm, ops::Flatten, ops::Cast>;
  std::int64_t axis = 1;
  std::int64_t axis_w = 1;

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank_at_least(ctx, 1, 2));
    OPKIT_TRY_ASSIGN(const Type x, as_matrix(ctx.input(0), axis));
    OPKIT_TRY_ASSIGN(const Type w, as_matrix(ctx.input(1), axis_w));
    OPKIT_TRY(ops::expect_shape(ctx, 2, {w.dim(1)}));
    OPKIT_TRY_ASSIGN(const Dims shape, ops::matmul_shape(ctx, x, w));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const {
    const bool is_known = node.has_output(0) && node.output(0).has_rank;
    return is_known ? node.output(0).dim(0) * node.input(1).size() : Dim::invalid();
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(ops::expect_known_ranks(b));
    const Term x = as_matrix(Term(b, 0), axis);
    return replace(b, {x.then(ops::Gemm{}, {as_matrix(Term(b, 1), axis_w), cast(Term(b, 2), x.dtype())})});
  }

 protected:
  void describe_layer(Schema& s) {
    describe_alike(s, real_types, {"X", "W"});
    s.input("B", real_types);
    s.attribute("axis", axis);
  }

 private:
  static Result<Type> as_matrix(const Type& x, std::int64_t boundary) {
    if (x.rank() == 2) return x;
    OPKIT_TRY_ASSIGN(const std::int64_t cut, ops::resolve_boundary(boundary, x.rank()));
    return Type(x.dtype, {product(x.dims.first(cut)), product(x.dims.from(cut))});
  }

  static Term as_matrix(Term x, std::int64_t boundary) {
    return x.rank() == 2 ? x : x.then(ops::Flatten{.axis = boundary});
  }
};

struct FullyConnected final : DenseLayer {
  static constexpr std::string_view name = "FullyConnected";

  void describe(Schema& s) { describe_layer(s); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ops::expect_rank(ctx, 1, 2));
    return DenseLayer::infer(ctx);
  }
};

/// In spite of the name, W is [K, N] here too.
struct FCTransposed final : DenseLayer {
  static constexpr std::string_view name = "FCTransposed";

  void describe(Schema& s) {
    describe_layer(s);
    s.attribute("axis_w", axis_w);
  }
};

using arithmetic_ops = registry<Sqr, ReplaceNaN, CmpLTE, BatchedAdd, BatchBoxCox, DotProduct, BatchMatMul,
                                FullyConnected, FCTransposed>;

}  // namespace opkit::glow
