// Turns products into `Linear`, and folds what follows a product or a convolution into it: a scale for each
// channel into the weights, a shift into the bias, then a residual, then an activation.
#pragma once

#include <optional>

#include "opkit/cpu/tuned/activation_of.hpp"
#include "opkit/cpu/tuned/fused_conv.hpp"
#include "opkit/cpu/tuned/linear.hpp"
#include "opkit/cpu/tuned/per_channel.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/transpose.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// A `Linear` or a `FusedConv` that has room for more. They have their operands in the same places.
class OpenProduct {
 public:
  enum Input : std::uint8_t { X, W, bias, residual };

  /// Nothing if others read the value too, or if it has been activated.
  static std::optional<OpenProduct> making(const Value* value) {
    const auto* linear = made_by<Linear>(value);
    const auto* conv = made_by<FusedConv>(value);
    if ((linear == nullptr && conv == nullptr) || value->uses != 1 || !value->type.has_rank)
      return std::nullopt;
    const simd::Activation& activation = linear != nullptr ? linear->activation : conv->activation;
    if (activation.kind != simd::Activation::Kind::none) return std::nullopt;
    return OpenProduct(*value->producer);
  }

  const Type& result() const { return node_->output(0); }

  // Each of these changes the product, or returns false if it cannot.

  bool shift(Builder& b, const PerChannel& amounts, double sign = 1) {
    return change_bias(b, [&](std::int64_t c, double old) { return old + sign * amounts[c]; });
  }

  bool scale(Builder& b, const PerChannel& factors) {
    if (operands_[residual] != nullptr || operands_[W]->constant == nullptr) return false;
    for (std::int64_t c = 0; c < channels(); ++c) {
      if (!is_tame(factors[c])) return false;
    }
    if (operands_[bias] != nullptr &&
        !change_bias(b, [&](std::int64_t c, double old) { return old * factors[c]; }))
      return false;
    if (node_->as<Linear>() != nullptr && factors.is_uniform()) {
      alpha_ *= static_cast<float>(factors[0]);
    } else {
      operands_[W] = b.add_constant(scaled_weights(factors, b.memory()));
    }
    return true;
  }

  bool add(const Value* addend) {
    if (operands_[residual] != nullptr || !addend->type.has_rank || addend->type.dims != result().dims)
      return false;
    operands_[residual] = addend;
    return true;
  }

  /// The changed product takes the place of the builder's node.
  Status finish(Builder& b, const simd::Activation& activation = {}) const {
    if (const auto* linear = node_->as<Linear>()) {
      Linear changed = *linear;
      changed.alpha *= alpha_;
      changed.activation = activation;
      return b.replace(b.add_like(*node_, changed, operands_));
    }
    FusedConv changed = *node_->as<FusedConv>();
    changed.activation = activation;
    return b.replace(b.add_like(*node_, std::move(changed), operands_));
  }

 private:
  explicit OpenProduct(const Node& node) : node_(&node), operands_(node.inputs) {
    operands_.resize(residual + 1);
  }

  /// An infinite or huge factor could turn a weight into an infinity, and a sum that was finite into NaN.
  static bool is_tame(double factor) {
    constexpr double largest = 0x1p32;
    return factor > -largest && factor < largest;
  }

  std::int64_t channels() const { return result().dim(-1).value(); }

  bool change_bias(Builder& b, FunctionRef<double(std::int64_t channel, double old)> change) {
    const Value* old = operands_[bias];
    if (old != nullptr && old->constant == nullptr) return false;
    const PerChannel before(old != nullptr ? old->constant : nullptr, 0);
    operands_[bias] = add_floats(b, {channels()}, [&](std::int64_t c) { return change(c, before[c]); });
    return true;
  }

  /// The weights are [groups, repeats, channels of a group, run].
  Result<Tensor> scaled_weights(const PerChannel& factors, const MemoryBudget& memory) const {
    const Tensor& weights = *node_->constant(W);
    const auto* linear = node_->as<Linear>();
    const auto* conv = node_->as<FusedConv>();
    const std::int64_t axis = (linear != nullptr ? !linear->transposes_w : conv->is_transposed()) ? 1 : 0;
    const std::int64_t group_channels = weights.shape[axis];
    const std::int64_t run = element_count(weights.shape.from(axis + 1));
    const std::int64_t slices = element_count(weights.shape.first(axis));
    OPKIT_TRY_ASSIGN(Tensor scaled, Tensor::copy_of(weights, memory));
    float* next = scaled.writable<float>();
    for (std::int64_t slice = 0; group_channels > 0 && slice < slices; ++slice) {
      const std::int64_t first = slice * (channels() / group_channels) / slices * group_channels;
      for (std::int64_t c = first; c < first + group_channels; ++c) {
        const auto factor = static_cast<float>(factors[c]);
        for (std::int64_t k = 0; k < run; ++k) *next++ *= factor;
      }
    }
    return scaled;
  }

  const Node* node_;
  Operands operands_;
  float alpha_ = 1;
};

struct FuseProducts {
  using Ops = registry<ops::MatMul, ops::Gemm, FusedConv>;
  using Parts = registry<Linear, ops::Transpose>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (!node.has_input(0) || node.input(0).dtype != f32) return {};
    if (const auto* gemm = node.as<ops::Gemm>()) return from_gemm(node, *gemm, b);
    if (node.as<ops::MatMul>() != nullptr) return from_matmul(node, b);
    if (const auto* conv = node.as<FusedConv>()) return fold_single_tap(node, *conv, b);
    if (const std::optional<simd::Activation> activation = activation_of(node)) {
      std::optional<OpenProduct> product = OpenProduct::making(node.operand(0));
      return product ? product->finish(b, *activation) : Status();
    }
    // Of two products, the later is the likelier to have its operands in the cache.
    if (node.inputs.size() != 2 || !node.has_input(1)) return {};
    const std::int64_t later = node.operand(0)->id > node.operand(1)->id ? 0 : 1;
    OPKIT_TRY(fold_arithmetic(node, later, b));
    return b.is_replaced() ? Status() : fold_arithmetic(node, 1 - later, b);
  }

 private:
  static Status from_matmul(const Node& node, Builder& b) {
    if (!node.input(0).has_rank || !node.input(1).has_rank || node.input(1).rank() != 2) return {};
    const Value* right = node.operand(1);
    const auto* transpose = made_by<ops::Transpose>(right);
    const bool is_transposed = transpose != nullptr && transpose->permutation(2) == Ints{1, 0};
    return b.replace(b.add(Linear{.transposes_w = is_transposed},
                           {node.operand(0), is_transposed ? right->producer->operand(0) : right}));
  }

  static Status from_gemm(const Node& node, const ops::Gemm& gemm, Builder& b) {
    if (!node.output(0).has_rank) return {};
    const Value* a = node.operand(ops::Gemm::A);
    Operands operands{gemm.transA ? b.add(ops::Transpose{}, {a}) : a, node.operand(ops::Gemm::B), nullptr,
                      nullptr};
    Linear op{.transposes_w = gemm.transB, .alpha = gemm.alpha};
    // ONNX Runtime does not read C if beta is 0.
    const Value* addend = gemm.beta != 0 ? node.operand(ops::Gemm::C) : nullptr;
    if (const std::optional<PerChannel> bias = PerChannel::of(addend, node.output(0))) {
      operands[Linear::bias] = add_floats(b, {node.output(0).dim(1).value()},
                                          [&](std::int64_t c) { return gemm.beta * (*bias)[c]; });
    } else if (addend != nullptr) {
      operands[Linear::Z] = addend;
      op.beta = gemm.beta;
    }
    return b.replace(b.add(op, operands));
  }

  /// For a binary op whose input `k` may be a product.
  static Status fold_arithmetic(const Node& node, std::int64_t k, Builder& b) {
    std::optional<OpenProduct> product = OpenProduct::making(node.operand(k));
    if (!product) return {};
    const Value* other = node.operand(1 - k);
    const std::optional<PerChannel> constants = PerChannel::of(other, product->result());
    bool is_folded = false;
    if (node.as<ops::Add>() != nullptr || node.as<ops::Sum>() != nullptr) {
      is_folded = constants ? product->shift(b, *constants) : product->add(other);
    } else if (constants && node.as<ops::Sub>() != nullptr) {
      is_folded = k == 0 && product->shift(b, *constants, -1);
    } else if (constants && node.as<ops::Mul>() != nullptr) {
      is_folded = product->scale(b, *constants);
    }
    return is_folded ? product->finish(b) : Status();
  }

  /// A depthwise convolution of one tap, only scales and shifts.
  static Status fold_single_tap(const Node& node, const FusedConv& conv, Builder& b) {
    const Tensor* weights = node.constant(FusedConv::W);
    const Tensor* bias = node.constant(FusedConv::B);
    std::optional<OpenProduct> product = OpenProduct::making(node.operand(FusedConv::X));
    if (!product || conv.algorithm != kernels::ConvAlgorithm::depthwise || weights == nullptr ||
        product->result().dim(-1) != weights->size() || node.has_input(FusedConv::B) != (bias != nullptr) ||
        node.has_input(FusedConv::Z))
      return {};
    for (const ops::WindowAxis& axis :
         conv.axes(node.input(FusedConv::X).dims, node.input(FusedConv::W).dims)) {
      if (axis.stride != 1 || axis.pad_before != 0 || axis.pad_after != 0) return {};
    }
    const bool is_folded = product->scale(b, {weights, 1}) && product->shift(b, {bias, 0});
    return is_folded ? product->finish(b, conv.activation) : Status();
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
