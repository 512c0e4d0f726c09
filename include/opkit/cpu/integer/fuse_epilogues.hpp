// Folds what follows an integer product into it. Sums take a bias and a Cast; floats take scales, shifts, a
// residual, an activation and a QuantizeLinear; levels take the quantized Add of a residual.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "opkit/cpu/integer/product.hpp"
#include "opkit/cpu/tuned/activation_of.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// An `IntegerProduct` that has room for more. Each change returns false if it cannot be made.
class OpenIntegerProduct {
  using Op = IntegerProduct;
  using Kind = simd::Activation::Kind;

 public:
  /// Nothing if others read the value too.
  static std::optional<OpenIntegerProduct> making(const Value* value) {
    if (made_by<Op>(value) == nullptr || value->uses != 1 || !value->type.has_rank) return std::nullopt;
    return OpenIntegerProduct(*value->producer);
  }

  bool cast(DType to) {
    if (op_.to != i32 || to != f32) return false;
    op_.to = f32;
    op_.epilogue.result = Op::Output::floats;
    return true;
  }

  bool add(Builder& b, const Value* addend) {
    if (op_.to == i32) return !has(Op::bias) && is_per_filter(addend) && set(Op::bias, addend);
    if (!is_linear()) return false;
    if (!is_per_filter(addend)) return takes_residual(addend) && set(Op::Z, addend);
    const PerChannel amounts(addend->constant, 0);
    const Filters before(*node_);
    return set(Op::shifts,
               add_floats(b, {filters()}, [&](std::int64_t k) { return before.shifts[k] + amounts[k]; }));
  }

  bool multiply(Builder& b, const Value* factor) {
    if (!is_linear() || has(Op::shifts) || has(Op::Z)) return false;
    if (is_per_filter(factor)) return scale(b, factor);
    if (has(Op::x_scale)) return false;
    // Dynamic quantization multiplies the input's scale by that of the weights.
    for (std::int64_t k = 0; made_by<ops::Mul>(factor) != nullptr && k < 2; ++k) {
      const Value* constant = factor->producer->operand(k);
      const Value* scalar = factor->producer->operand(1 - k);
      if (is_per_filter(constant) && is_scalar(scalar)) return scale(b, constant) && set(Op::x_scale, scalar);
    }
    return is_scalar(factor) && set(Op::x_scale, factor);
  }

  bool activate(const simd::Activation& activation) {
    if (!is_linear()) return false;
    op_.epilogue.activation = activation;
    return true;
  }

  bool quantize(Builder& b, const TensorScale& to) {
    const simd::Activation activation = op_.epilogue.activation;
    if (has(Op::x_scale) || has(Op::Z) || (activation.kind != Kind::none && activation.kind != Kind::clamp))
      return false;
    const Filters before(*node_);
    for (std::int64_t k = 0; k < filters(); ++k) {
      if (!can_requantize(before, k, to.scale)) return false;
    }
    set(Op::multipliers,
        add_floats(b, {filters()}, [&](std::int64_t k) { return before.multipliers[k] / to.scale; }));
    set(Op::shifts, add_floats(b, {filters()}, [&](std::int64_t k) { return before.shifts[k] / to.scale; }));
    op_.epilogue = {.result = Op::Output::levels, .levels = levels_after(activation, to)};
    op_.to = dtype_of(to);
    return true;
  }

  /// The product, read with the scale `own`, plus a residual, then clamped or not, and quantized.
  bool add_levels(const TensorScale& own, const Value* residual, const TensorScale& other,
                  const simd::Activation& activation, const TensorScale& to) {
    using kernels::LevelSum;
    if (!takes_residual(residual) || own.levels.zero_point != op_.epilogue.levels.zero_point ||
        std::max(own.scale, other.scale) / to.scale > LevelSum::largest_weight)
      return false;
    op_.epilogue.sum = {LevelSum::weight(own.scale / to.scale), LevelSum::weight(other.scale / to.scale),
                        other.levels, levels_after(activation, to)};
    op_.to = dtype_of(to);
    return set(Op::Z, residual);
  }

  /// The changed product takes the place of the builder's node.
  Status finish(Builder& b) const { return b.replace(b.add_like(*node_, op_, operands_)); }

 private:
  explicit OpenIntegerProduct(const Node& node) : node_(&node), op_(*node.as<Op>()), operands_(node.inputs) {
    operands_.resize(Op::input_count);
  }

  static DType dtype_of(const TensorScale& scale) {
    return scale.levels.flip == kernels::signed_flip ? i8 : u8;
  }

  static kernels::Levels levels_after(const simd::Activation& activation, const TensorScale& to) {
    return activation.kind == Kind::clamp ? to.levels_between(activation.alpha, activation.beta) : to.levels;
  }

  const Type& result() const { return node_->output(0); }
  std::int64_t filters() const { return result().dim(-1).value(); }
  bool has(Op::Input k) const { return operands_[k] != nullptr; }
  bool is_linear() const { return op_.to == f32 && op_.epilogue.activation.kind == Kind::none; }

  bool set(Op::Input k, const Value* value) {
    operands_[k] = value;
    return true;
  }

  bool is_scalar(const Value* value) const {
    return ops::is_per_tensor(value->type) && value->type.rank() <= result().rank();
  }

  bool is_per_filter(const Value* value) const {
    const Tensor* tensor = value->constant;
    if (tensor == nullptr || tensor->rank() > result().rank()) return false;
    return tensor->size() == 1 || (tensor->size() == filters() && tensor->shape.back() == filters());
  }

  bool takes_residual(const Value* value) const {
    return !has(Op::Z) && value->type.has_rank && value->type.dims == result().dims;
  }

  bool scale(Builder& b, const Value* constant) {
    const PerChannel factors(constant->constant, 1);
    const Filters before(*node_);
    return set(Op::multipliers,
               add_floats(b, {filters()}, [&](std::int64_t k) { return before.multipliers[k] * factors[k]; }));
  }

  /// The shift must move into the sums at a small part of a step, and no number on the way may overflow.
  bool can_requantize(const Filters& constants, std::int64_t k, double step) const {
    constexpr double largest_error = 1.0 / 16;
    constexpr double largest_number = 0x1.ffp30;
    const double multiplier = std::abs(constants.multipliers[k] / step);
    const double shift = constants.shift_in_sums(k);
    const std::int64_t depth = node_->constant(Op::W)->size() / filters();
    const double largest_sum =
        static_cast<double>(depth * UINT8_MAX * UINT8_MAX + std::abs(constants.bias(k))) + std::abs(shift);
    return std::abs(shift - std::round(shift)) * multiplier <= largest_error &&
           largest_sum * std::max(multiplier, 1.0) < largest_number &&
           multiplier >= std::numeric_limits<float>::min();
  }

  const Node* node_;
  Op op_;
  Operands operands_;
};

struct FuseIntegerEpilogues {
  using Ops = registry<IntegerProduct>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (!node.has_input(0) || !node.has_output(0)) return {};
    if (node.as<ops::Add>() != nullptr || node.as<ops::Mul>() != nullptr) return fold_arithmetic(node, b);
    const auto quantized = TensorScale::making<ops::QuantizeLinear>(node.outputs[0]);
    std::optional<OpenIntegerProduct> product = OpenIntegerProduct::making(node.operand(0));
    if (!product) return quantized ? fold_quantized_add(node.operand(0), *quantized, b) : Status();

    const auto* cast = node.as<ops::Cast>();
    const std::optional<simd::Activation> activation = activation_of(node);
    const bool is_folded = (quantized && product->quantize(b, *quantized)) ||
                           (cast != nullptr && product->cast(cast->to)) ||
                           (activation && product->activate(*activation));
    return is_folded ? product->finish(b) : Status();
  }

 private:
  /// Of two products, the later is the likelier to have its operands in the cache.
  static std::array<std::int64_t, 2> later_first(const Node& binary) {
    const std::int64_t later = binary.operand(0)->id > binary.operand(1)->id ? 0 : 1;
    return {later, 1 - later};
  }

  static Status fold_arithmetic(const Node& node, Builder& b) {
    for (const std::int64_t k : later_first(node)) {
      std::optional<OpenIntegerProduct> product = OpenIntegerProduct::making(node.operand(k));
      const Value* other = node.operand(1 - k);
      if (product && (node.as<ops::Add>() != nullptr ? product->add(b, other) : product->multiply(b, other)))
        return product->finish(b);
    }
    return {};
  }

  /// `real` is about to be quantized. It may be the sum of two dequantized tensors, clamped or not.
  static Status fold_quantized_add(const Value* real, const TensorScale& to, Builder& b) {
    if (real->producer == nullptr || real->uses != 1) return {};
    const simd::Activation activation = activation_of(*real->producer).value_or(simd::Activation{});
    if (activation.kind == simd::Activation::Kind::clamp) real = real->producer->operand(0);
    if (made_by<ops::Add>(real) == nullptr || real->uses != 1) return {};

    const Node& sum = *real->producer;
    for (const std::int64_t k : later_first(sum)) {
      const Value* own = sum.operand(k);
      const Value* other = sum.operand(1 - k);
      const auto own_scale = TensorScale::making<ops::DequantizeLinear>(own);
      const auto other_scale = TensorScale::making<ops::DequantizeLinear>(other);
      if (!own_scale || !other_scale || own->uses != 1) continue;
      std::optional<OpenIntegerProduct> product = OpenIntegerProduct::making(own->producer->operand(0));
      if (product && product->add_levels(*own_scale, other->producer->operand(0), *other_scale, activation, to))
        return product->finish(b);
    }
    return {};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
