// Turns products into `Linear`, and folds what follows a product or a convolution into it: a scale for each
// channel into the weights, a shift into the bias, then a residual, then an activation.
#pragma once

#include <optional>

#include "opkit/cpu/tuned/activation_of.hpp"
#include "opkit/cpu/tuned/fused_conv.hpp"
#include "opkit/cpu/tuned/linear.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/transpose.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// A constant that has one element, or one for each channel of a result whose channels are last.
class PerChannel {
 public:
  static std::optional<PerChannel> of(const Value* value, const Type& result) {
    const Tensor* tensor = value != nullptr ? value->constant : nullptr;
    if (tensor == nullptr || tensor->dtype != f32 || tensor->rank() > result.rank() ||
        !result.dim(-1).is_known())
      return std::nullopt;
    const std::int64_t channels = result.dim(-1).value();
    if (tensor->size() != 1 && (tensor->size() != channels || tensor->shape.back() != channels))
      return std::nullopt;
    return PerChannel(*tensor);
  }

  bool is_uniform() const { return is_uniform_; }
  float operator[](std::int64_t channel) const { return tensor_->at<float>(is_uniform_ ? 0 : channel); }

 private:
  explicit PerChannel(const Tensor& tensor) : tensor_(&tensor), is_uniform_(tensor.size() == 1) {}

  const Tensor* tensor_;
  bool is_uniform_;
};

inline const Value* add_floats(Builder& b, std::int64_t count, FunctionRef<float(std::int64_t)> element) {
  Result<Tensor> vector = Tensor::allocate(f32, {count});
  for (std::int64_t k = 0; vector && k < count; ++k) vector->writable<float>()[k] = element(k);
  return b.add_constant(std::move(vector));
}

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

  Status activate(Builder& b, const simd::Activation& activation) {
    activation_ = activation;
    return replace(b);
  }

  Status add(Builder& b, const Value* addend) {
    if (operands_[residual] != nullptr || !addend->type.has_rank || addend->type.dims != result().dims)
      return {};
    operands_[residual] = addend;
    return replace(b);
  }

  Status shift(Builder& b, const PerChannel& amounts, float sign) {
    if (!has_constant_bias()) return {};
    operands_[bias] = add_floats(b, channels(), [&](std::int64_t c) { return bias_at(c) + sign * amounts[c]; });
    return replace(b);
  }

  Status scale(Builder& b, const PerChannel& factors) {
    if (!has_constant_bias() || operands_[residual] != nullptr || node_->constant(W) == nullptr) return {};
    for (std::int64_t c = 0; c < channels(); ++c) {
      if (!is_tame(factors[c])) return {};
    }
    if (node_->as<Linear>() != nullptr && factors.is_uniform()) {
      alpha_ = factors[0];
    } else {
      operands_[W] = b.add_constant(scaled_weights(factors));
    }
    if (node_->has_input(bias))
      operands_[bias] = add_floats(b, channels(), [&](std::int64_t c) { return bias_at(c) * factors[c]; });
    return replace(b);
  }

 private:
  explicit OpenProduct(const Node& node) : node_(&node), operands_(node.inputs) {
    operands_.resize(residual + 1);
  }

  /// An infinite or huge factor could turn a weight into an infinity, and a sum that was finite into NaN.
  static bool is_tame(float factor) {
    constexpr float largest = 0x1p32F;
    return factor > -largest && factor < largest;
  }

  std::int64_t channels() const { return result().dim(-1).value(); }
  bool has_constant_bias() const { return !node_->has_input(bias) || node_->constant(bias) != nullptr; }
  float bias_at(std::int64_t channel) const {
    return node_->has_input(bias) ? node_->constant(bias)->at<float>(channel) : 0;
  }

  /// The weights are [groups, repeats, channels of a group, run].
  Result<Tensor> scaled_weights(const PerChannel& factors) const {
    const Tensor& weights = *node_->constant(W);
    const auto* linear = node_->as<Linear>();
    const auto* conv = node_->as<FusedConv>();
    const std::int64_t axis = (linear != nullptr ? !linear->transposes_w : conv->is_transposed()) ? 1 : 0;
    const std::int64_t group_channels = weights.shape[axis];
    const std::int64_t run = element_count(weights.shape.from(axis + 1));
    const std::int64_t slices = element_count(weights.shape.first(axis));
    OPKIT_TRY_ASSIGN(Tensor scaled, Tensor::copy_of(weights));
    float* next = scaled.writable<float>();
    for (std::int64_t slice = 0; group_channels > 0 && slice < slices; ++slice) {
      const std::int64_t first = slice * (channels() / group_channels) / slices * group_channels;
      for (std::int64_t c = first; c < first + group_channels; ++c) {
        const float factor = factors[c];
        for (std::int64_t k = 0; k < run; ++k) *next++ *= factor;
      }
    }
    return scaled;
  }

  Status replace(Builder& b) const {
    if (const auto* linear = node_->as<Linear>()) {
      Linear changed = *linear;
      changed.alpha *= alpha_;
      changed.activation = activation_;
      return b.replace(b.add_like(*node_, changed, operands_));
    }
    FusedConv changed = *node_->as<FusedConv>();
    changed.activation = activation_;
    return b.replace(b.add_like(*node_, std::move(changed), operands_));
  }

  const Node* node_;
  Operands operands_;
  simd::Activation activation_{};
  float alpha_ = 1;
};

struct FuseProducts {
  using Ops = registry<ops::MatMul, ops::Gemm, FusedConv>;
  using Parts = registry<Linear, ops::Transpose>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (!node.has_input(0) || node.input(0).dtype != f32) return {};
    if (const auto* gemm = node.as<ops::Gemm>()) return from_gemm(node, *gemm, b);
    if (node.as<ops::MatMul>() != nullptr) return from_matmul(node, b);
    if (const std::optional<simd::Activation> activation = activation_of(node)) {
      std::optional<OpenProduct> product = OpenProduct::making(node.operand(0));
      return product ? product->activate(b, *activation) : Status();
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
      operands[Linear::bias] =
          add_floats(b, node.output(0).dim(1).value(), [&](std::int64_t c) { return gemm.beta * (*bias)[c]; });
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
    if (node.as<ops::Add>() != nullptr || node.as<ops::Sum>() != nullptr)
      return constants ? product->shift(b, *constants, 1) : product->add(b, other);
    if (!constants) return {};
    if (node.as<ops::Sub>() != nullptr && k == 0) return product->shift(b, *constants, -1);
    return node.as<ops::Mul>() != nullptr ? product->scale(b, *constants) : Status();
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
