// Recognises the products that can run on bytes: ConvInteger and MatMulInteger, which the other quantized
// products decompose into, and a Conv, MatMul or Gemm of dequantized operands. Their weights must be constant,
// so only an early pass can find them. Nothing here depends on a target.
#pragma once

#include <optional>
#include <utility>

#include "opkit/cpu/integer/product.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ProductMatch {
  using Op = IntegerProduct;

  Op op;  ///< A convolution still has the layout of the node.
  Operands operands;
  const Value* addend = nullptr;  ///< A float bias. `FuseIntegerEpilogues` fuses it once it is folded.

  /// `x` stands for the node's first operand, and may have another layout.
  static std::optional<ProductMatch> of(const Node& node, const Value* x, Builder& b) {
    if (const auto* conv = node.as<ops::ConvInteger>()) return of_integers(node, x, {.conv = ops::Conv{*conv}});
    if (node.as<ops::MatMulInteger>() != nullptr) return of_integers(node, x, {});
    if (const auto* conv = node.as<ops::Conv>()) return of_floats(node, x, {.conv = *conv}, b);
    if (node.as<ops::MatMul>() != nullptr) return of_floats(node, x, {}, b);
    const auto* gemm = node.as<ops::Gemm>();
    if (gemm == nullptr || gemm->transA || (gemm->beta != 1 && node.has_input(ops::Gemm::C)))
      return std::nullopt;
    return of_floats(node, x, {.transposes_w = gemm->transB}, b, gemm->alpha);
  }

  /// Adds the nodes, once the channels of X are last.
  const Value* add_channels_last(Builder& b) {
    if (op.conv) op.conv->layout = ops::Layout::channels_last;
    const Value* result = b.add(op, operands);
    return addend != nullptr ? b.add(ops::Add{}, {result, addend}) : result;
  }

 private:
  using Dequantize = ops::DequantizeLinear;

  /// Up to this many products, a sum cannot wrap.
  static constexpr std::int64_t deepest_exact_sum = INT32_MAX / (UINT8_MAX * UINT8_MAX);

  static std::optional<ProductMatch> of_integers(const Node& node, const Value* x, Op op) {
    using Integer = ops::MatMulInteger;
    return of_operands(std::move(op), {x, node.operand(Integer::a_zero_point), node.operand(Integer::B),
                                       node.operand(Integer::b_zero_point)});
  }

  static std::optional<ProductMatch> of_floats(const Node& node, const Value* x, Op op, Builder& b,
                                               float alpha = 1) {
    const std::optional<TensorScale> x_scale = TensorScale::making<Dequantize>(x);
    const Node* w = dequantized_weights(node.operand(1), op);
    if (!x_scale || w == nullptr) return std::nullopt;
    op.epilogue.result = Op::Output::floats;
    op.to = f32;
    std::optional<ProductMatch> match =
        of_operands(op, {x->producer->operand(0), x->producer->operand(Dequantize::zero_point), w->operand(0),
                         w->operand(Dequantize::zero_point)});
    if (!match) return std::nullopt;
    const std::int64_t filters = w->constant(0)->shape[op.filter_axis()];
    if (w->constant(0)->size() / filters > deepest_exact_sum) return std::nullopt;

    const PerChannel w_scales(w->constant(Dequantize::scale), 1);
    match->operands[Op::multipliers] = add_floats(
        b, {filters}, [&](std::int64_t filter) { return w_scales[filter] * x_scale->scale * alpha; });
    match->addend = node.operand(2);
    return match;
  }

  /// The node that dequantizes the weights, if it has a constant scale for each filter or one for all.
  static const Node* dequantized_weights(const Value* weights, Op& op) {
    if (const auto* transpose = made_by<ops::Transpose>(weights); transpose != nullptr && !op.conv) {
      if (transpose->permutation(2) != Ints{1, 0}) return nullptr;
      op.transposes_w = !op.transposes_w;
      weights = weights->producer->operand(0);
    }
    const auto* dequantize = made_by<ops::DequantizeLinear>(weights);
    if (dequantize == nullptr || !converts_bytes(*weights->producer, *dequantize)) return nullptr;
    const Tensor* scales = weights->producer->constant(ops::DequantizeLinear::scale);
    if (scales == nullptr) return nullptr;
    const bool is_per_filter = ops::wrap_axis(dequantize->axis, weights->type.rank()) == op.filter_axis();
    return scales->size() == 1 || is_per_filter ? weights->producer : nullptr;
  }

  static std::optional<ProductMatch> of_operands(Op op, Operands operands) {
    operands.resize(Op::input_count);
    const NodeView node{operands, {}};
    const Tensor* w = node.constant(Op::W);
    if (w == nullptr || w->size() == 0 || (!op.conv && w->rank() != 2) || !node.input(Op::X).has_rank ||
        (node.has_input(Op::x_zero_point) && !ops::is_per_tensor(node.input(Op::x_zero_point))) ||
        (node.has_input(Op::w_zero_point) && node.constant(Op::w_zero_point) == nullptr))
      return std::nullopt;
    const Filters filters(node);
    for (std::int64_t filter = 0; filter < w->shape[op.filter_axis()]; ++filter) {
      if (filters.zero_point(filter) != middle_byte(w->dtype)) op.has_wide_weights = true;
    }
    return ProductMatch{std::move(op), std::move(operands)};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
