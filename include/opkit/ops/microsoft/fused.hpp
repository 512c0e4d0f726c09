// Activations, products and convolutions as ONNX Runtime's optimizer fuses them. They are taken apart again, so
// that a back end can fuse in its own way.
#pragma once

#include <algorithm>
#include <string>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/term.hpp"
#include "opkit/ops/unary.hpp"

namespace opkit::ops::microsoft {

/// An activation of input 0, plus a bias along its last axis if there is one.
struct BiasedActivation {
  static constexpr Domain domain = microsoft_domain;
  using Parts = registry<Add, Mul, Sigmoid, ops::Gelu>;

  Status infer(InferContext& ctx) const {
    const Type& x = ctx.input(0);
    if (ctx.has_input(1)) {
      OPKIT_TRY(expect_rank_at_least(ctx, 0, 1));
      OPKIT_TRY(expect_shape(ctx, 1, {x.dim(-1)}));
    }
    return ctx.set_shape(0, x.dims);
  }

 protected:
  static TypeVar describe_ends(Schema& s, std::string_view input, std::string_view output) {
    const TypeVar t = s.type(floats | bf16);
    s.input(input, t);
    s.output(output, t);
    return t;
  }

  static Status replace_by(Builder& b, ops::Gelu gelu) {
    return terms::replace(b, {sum_of(Term(b, 0), Term(b, 1)).then(gelu)});
  }
};

struct Gelu final : BiasedActivation {
  static constexpr std::string_view name = "Gelu";

  void describe(Schema& s) { describe_ends(s, "X", "Y"); }
  Status decompose(Builder& b) const { return replace_by(b, {}); }
};

struct BiasGelu final : BiasedActivation {
  static constexpr std::string_view name = "BiasGelu";

  void describe(Schema& s) { s.input("B", describe_ends(s, "A", "C")); }
  Status decompose(Builder& b) const { return replace_by(b, {}); }
};

struct FastGelu final : BiasedActivation {
  static constexpr std::string_view name = "FastGelu";

  void describe(Schema& s) { s.input("bias", describe_ends(s, "X", "Y")).optional(); }

  Status decompose(Builder& b) const { return replace_by(b, {.approximate = ops::Gelu::Approximate::tanh}); }
};

struct QuickGelu final : BiasedActivation {
  static constexpr std::string_view name = "QuickGelu";
  float alpha = 1.702F;

  void describe(Schema& s) {
    describe_ends(s, "X", "Y");
    s.attribute("alpha", alpha);
  }

  Status decompose(Builder& b) const {
    const Term x(b, 0);
    return terms::replace(b, {x * (alpha == 1 ? x : x * alpha).then(Sigmoid{})});
  }
};

/// An activation that is given by its op's name, with its attributes in a list.
struct ActivatedOp {
  static constexpr Domain domain = microsoft_domain;
  using Activations = registry<Relu, Sigmoid, Tanh, Softplus, Softsign, LeakyRelu, Elu, ThresholdedRelu,
                               HardSigmoid, Selu, Clip, HardSwish>;

  std::string activation{};  ///< Empty for none.

 protected:
  template <class T>
  static T with_alpha(Span<float> parameters) {
    T op;
    if (!parameters.empty()) op.alpha = parameters[0];
    return op;
  }

  Status replace_activated(Term x, Span<float> parameters) const {
    const auto by = [&](Term result) { return terms::replace(x.builder(), {result}); };
    if (activation.empty()) return by(x);
    if (activation == Relu::name) return by(x.then(Relu{}));
    if (activation == Sigmoid::name) return by(x.then(Sigmoid{}));
    if (activation == Tanh::name) return by(x.then(Tanh{}));
    if (activation == Softplus::name) return by(x.then(Softplus{}));
    if (activation == Softsign::name) return by(x.then(Softsign{}));
    if (activation == HardSwish::name) return by(x.then(HardSwish{}));
    if (activation == LeakyRelu::name) return by(x.then(with_alpha<LeakyRelu>(parameters)));
    if (activation == Elu::name) return by(x.then(with_alpha<Elu>(parameters)));
    if (activation == ThresholdedRelu::name) return by(x.then(with_alpha<ThresholdedRelu>(parameters)));
    if (parameters.size() == 2) {
      if (activation == Clip::name)
        return by(x.then(Clip{}, {scalar_like(x, parameters[0]), scalar_like(x, parameters[1])}));
      if (activation == HardSigmoid::name)
        return by(x.then(HardSigmoid{.alpha = parameters[0], .beta = parameters[1]}));
      if (activation == Selu::name) return by(x.then(Selu{.alpha = parameters[0], .gamma = parameters[1]}));
    }
    return unsupported("there is no activation \"{}\" with {} parameters", activation, parameters.size());
  }
};

/// `activation(Conv(X, W, B) + Z)`.
struct FusedConv final : ActivatedOp {
  static constexpr std::string_view name = "FusedConv";
  enum Input : std::uint8_t { X, W, B, Z };
  using Parts = registry<Activations, Conv, Add>;

  Conv conv{};
  Floats activation_params{};

  void describe(Schema& s) {
    conv.describe(s);
    s.input("Z", s.inputs.front().type).optional();
    s.attribute("activation", activation);
    s.attribute("activation_params", activation_params);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(conv.infer(ctx));
    return expect_shape(ctx, Z, ctx.output(0).dims);
  }

  Dim multiply_adds(const NodeView& node) const { return conv.multiply_adds(node); }

  Status decompose(Builder& b) const {
    return replace_activated(sum_of(Term(b, X).then(conv, {Term(b, W), Term(b, B)}), Term(b, Z)),
                             activation_params);
  }
};

struct FusedGemm final : ActivatedOp {
  static constexpr std::string_view name = "FusedGemm";
  using Parts = registry<Activations, Gemm>;

  Gemm gemm{};
  std::optional<float> activation_alpha{};
  std::optional<float> activation_beta{};
  std::optional<float> activation_gamma{};

  void describe(Schema& s) {
    gemm.describe(s);
    s.types.front().since(1, wide_ints);
    s.inputs.back().optional();
    s.attribute("activation", activation);
    s.attribute("activation_alpha", activation_alpha);
    s.attribute("activation_beta", activation_beta);
    s.attribute("activation_gamma", activation_gamma);
  }

  Status infer(InferContext& ctx) const { return gemm.infer(ctx); }
  Dim multiply_adds(const NodeView& node) const { return gemm.multiply_adds(node); }

  Status decompose(Builder& b) const {
    Floats parameters;
    for (const std::optional<float> parameter : {activation_alpha, activation_beta, activation_gamma}) {
      if (parameter) parameters.push_back(*parameter);
    }
    return replace_activated(Term::of(b, b.add(gemm, b.inputs)), parameters);
  }
};

/// `alpha * MatMul(A', B')`. `transBatch` moves an operand's first axis behind its stack, and `trans` then
/// swaps its last two.
struct FusedMatMul final {
  static constexpr std::string_view name = "FusedMatMul";
  static constexpr Domain domain = microsoft_domain;
  using Parts = registry<MatMul, Transpose, Mul>;

  float alpha = 1;
  bool transA = false;
  bool transB = false;
  bool transBatchA = false;
  bool transBatchB = false;

  void describe(Schema& s) {
    const TypeVar t = s.type(floats | bf16);
    s.input("A", t);
    s.input("B", t);
    s.output("Y", t);
    s.attribute("alpha", alpha);
    s.attribute("transA", transA);
    s.attribute("transB", transB);
    s.attribute("transBatchA", transBatchA);
    s.attribute("transBatchB", transBatchB);
  }

  Status infer(InferContext& ctx) const {
    for (const std::int64_t k : {0, 1}) OPKIT_TRY(expect_rank_at_least(ctx, k, 1));
    OPKIT_TRY_ASSIGN(const Dims shape, matmul_shape(ctx, arranged_type(ctx, 0), arranged_type(ctx, 1)));
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const {
    return node.input(0).has_rank ? matmul_multiply_adds(node, order(node, 0).back()) : Dim::invalid();
  }

  Status decompose(Builder& b) const {
    if (transA || transB || transBatchA || transBatchB) OPKIT_TRY(expect_known_ranks(b));
    const auto arranged = [&](std::int64_t k) {
      const Ints axes = order(b, k);
      return std::is_sorted(axes.begin(), axes.end()) ? Term(b, k) : transpose(Term(b, k), axes);
    };
    const Term left = arranged(0);
    const Term result = left.then(MatMul{}, {arranged(1)});
    return terms::replace(b, {alpha == 1 ? result : result * alpha});
  }

 private:
  Ints order(const NodeView& node, std::int64_t k) const {
    Ints axes = leading_axes(node.input(k).rank());
    if (axes.size() < 2) return axes;
    if (k == 0 ? transBatchA : transBatchB) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (k == 0 ? transA : transB) std::swap(axes[axes.size() - 2], axes.back());
    return axes;
  }

  Type arranged_type(const NodeView& node, std::int64_t k) const {
    Type type(node.input(k).dtype, {});
    for (const std::int64_t axis : order(node, k)) type.dims.push_back(node.input(k).dims[axis]);
    return type;
  }
};

using fusions = registry<Gelu, BiasGelu, FastGelu, QuickGelu, FusedConv, FusedGemm, FusedMatMul>;

}  // namespace opkit::ops::microsoft
