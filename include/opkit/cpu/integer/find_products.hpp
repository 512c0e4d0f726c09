// Finds the products that can run on bytes: ConvInteger and MatMulInteger, which the other quantized products
// decompose into, and a Conv, MatMul or Gemm of dequantized operands. Their weights must be constant.
//
// Convolutions put their channels last, and the Transposes sink as they do for float images.
#pragma once

#include <algorithm>
#include <optional>

#include "opkit/cpu/integer/product.hpp"
#include "opkit/cpu/tuned/channels_last.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FindIntegerProducts : ChannelsLast {
 public:
  using Ops = registry<ops::DequantizeLinear, ops::ConvInteger, ops::MatMulInteger>;
  using Parts = registry<IntegerProduct, ops::Add, ops::Transpose, ops::Reshape>;
  static constexpr bool is_early = true;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) {
    if (!node.has_output(0) || !node.output(0).has_rank) return {};
    if (const auto* op = node.as<ops::ConvInteger>()) return from_integers(node, {.conv = ops::Conv{*op}}, b);
    if (node.as<ops::MatMulInteger>() != nullptr) return from_integers(node, {}, b);
    if (const auto* op = node.as<ops::Conv>()) return from_floats(node, {.conv = *op}, b);
    if (node.as<ops::MatMul>() != nullptr) return from_floats(node, {}, b);
    if (const auto* op = node.as<ops::Gemm>()) {
      if (op->transA || (op->beta != 1 && node.has_input(ops::Gemm::C))) return {};
      return from_floats(node, {.transposes_w = op->transB}, b, op->alpha);
    }

    // What would become a float convolution waits until its weights are folded.
    const bool reads_image = std::any_of(node.inputs.begin(), node.inputs.end(),
                                         [&](const Value* input) { return is_image(input); });
    if (!reads_image || node.as<ops::ConvTranspose>() != nullptr ||
        node.as<ops::BatchNormalization>() != nullptr)
      return {};
    if (node.as<ops::QuantizeLinear>() == nullptr && node.as<ops::DequantizeLinear>() == nullptr)
      return ChannelsLast::rewrite(node, b, options);
    if (!is_image(node.operand(0)) || !ops::is_per_tensor(node.input(ops::LinearQuantization::scale)))
      return {};
    return replace(b, b.add(node.op, with_image_last(b), 1));
  }

 private:
  using Op = IntegerProduct;

  /// Up to this many products, a sum cannot wrap.
  static constexpr std::int64_t deepest_exact_sum = INT32_MAX / (UINT8_MAX * UINT8_MAX);

  Status from_integers(const Node& node, Op op, Builder& b) {
    using Integer = ops::MatMulInteger;
    Operands operands{node.operand(Integer::A), node.operand(Integer::a_zero_point), node.operand(Integer::B),
                      node.operand(Integer::b_zero_point)};
    if (!suits(op, {operands, {}})) return {};
    const bool moves_channels = put_channels_last(op);
    if (moves_channels) operands[Op::X] = last(b, operands[Op::X], node.input(0).rank());
    return finish(op, operands, nullptr, moves_channels, b);
  }

  Status from_floats(const Node& node, Op op, Builder& b, float alpha = 1) {
    using Dequantize = ops::DequantizeLinear;
    const bool is_last_already =
        op.conv && op.conv->layout == ops::Layout::channels_first && is_image(node.operand(0));
    const Value* x = is_last_already ? node.operand(0)->producer->operand(0) : node.operand(0);
    const Node* w = dequantized_weights(node.operand(1), op);
    const std::optional<TensorScale> x_scale = TensorScale::making<Dequantize>(x);
    if (!x_scale || w == nullptr) return {};
    Operands operands{x->producer->operand(0), x->producer->operand(Dequantize::zero_point), w->operand(0),
                      w->operand(Dequantize::zero_point)};
    if (!suits(op, {operands, {}})) return {};
    const std::int64_t filters = w->constant(0)->shape[op.filter_axis()];
    if (w->constant(0)->size() / filters > deepest_exact_sum) return {};

    const PerChannel w_scales(w->constant(Dequantize::scale), 1);
    operands.resize(Op::input_count);
    operands[Op::multipliers] = add_floats(
        b, {filters}, [&](std::int64_t filter) { return w_scales[filter] * x_scale->scale * alpha; });
    op.epilogue.result = Op::Output::floats;
    op.to = f32;
    const bool moves_channels = put_channels_last(op);
    if (moves_channels && !is_last_already) operands[Op::X] = last(b, operands[Op::X], x->type.rank());
    return finish(op, operands, node.operand(2), moves_channels, b);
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

  static bool suits(const Op& op, const NodeView& node) {
    const Tensor* w = node.constant(Op::W);
    if (w == nullptr || w->size() == 0 || !node.input(Op::X).has_rank) return false;
    if (node.has_input(Op::x_zero_point) && !ops::is_per_tensor(node.input(Op::x_zero_point))) return false;
    if (node.has_input(Op::w_zero_point) && node.constant(Op::w_zero_point) == nullptr) return false;
    return op.conv ? w->rank() <= 4 &&
                         has_modest_window(*op.conv, op.conv->axes(node.input(Op::X).dims, to_dims(w->shape)))
                   : w->rank() == 2;
  }

  /// True unless they were last already, or the op is no convolution.
  static bool put_channels_last(Op& op) {
    return op.conv && std::exchange(op.conv->layout, ops::Layout::channels_last) != ops::Layout::channels_last;
  }

  static bool has_wide_weights(const Op& op, const NodeView& node) {
    const Tensor& w = *node.constant(Op::W);
    const std::int64_t centre = w.dtype == i8 ? 0 : kernels::signed_flip;
    const Filters filters(node);
    for (std::int64_t filter = 0; filter < w.shape[op.filter_axis()]; ++filter) {
      if (filters.zero_point(filter) != centre) return true;
    }
    return false;
  }

  /// `addend` may be null. A later pass fuses it, once it is folded.
  Status finish(Op op, const Operands& operands, const Value* addend, bool moves_channels, Builder& b) {
    op.has_wide_weights = has_wide_weights(op, {operands, {}});
    const Value* result = b.add(std::move(op), operands);
    if (addend != nullptr) result = b.add(ops::Add{}, {result, addend});
    return moves_channels ? replace(b, {result}) : b.replace(result);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
