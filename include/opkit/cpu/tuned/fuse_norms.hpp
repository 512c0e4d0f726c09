// Turns layer and RMS normalization over the last axis, as exporters spell them out, into those ops.
//
// The division by the deviation becomes a norm with a scale of ones. The constant scale and bias that follow
// are then folded into it, one node at a time.
#pragma once

#include <algorithm>
#include <optional>

#include "opkit/cpu/tuned/arithmetic_patterns.hpp"
#include "opkit/ops/normalization.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FuseNorms {
 public:
  using Ops = registry<ops::Sqrt>;
  using Parts = registry<ops::LayerNormalization, ops::RMSNormalization>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    if (!makes_ranked_floats(node) || node.output(0).rank() == 0) return {};
    const Value* fused =
        node.as<ops::Div>() != nullptr ? normalize(b, node.operand(0), node.operand(1)) : nullptr;
    const bool is_product = node.as<ops::Mul>() != nullptr;
    for (std::int64_t k = 0; k < 2 && (is_product || node.as<ops::Add>() != nullptr); ++k) {
      if (fused == nullptr && is_product)
        fused = normalize(b, node.operand(k), inverse_of(node.operand(1 - k)));
      if (fused == nullptr) fused = fold_affine(b, node.operand(k), node.operand(1 - k), is_product);
    }
    return fused != nullptr ? b.replace(fused) : Status();
  }

 private:
  // Each of these four gives the x that `value` is that function of, or null. They pass a null on.

  static const Value* inverse_of(const Value* value) {
    if (const Node* node = node_of<ops::Reciprocal>(value)) return node->operand(0);
    const Node* node = node_of<ops::Div>(value);
    return node != nullptr && scalar_operand(*node, 0) == 1.0 ? node->operand(1) : nullptr;
  }

  static const Value* square_of(const Value* value) {
    if (const Node* node = node_of<ops::Pow>(value))
      return scalar_operand(*node, 1) == 2.0 ? node->operand(0) : nullptr;
    const Node* node = node_of<ops::Mul>(value);
    return node != nullptr && node->operand(0) == node->operand(1) ? node->operand(0) : nullptr;
  }

  static const Value* row_mean_of(const Value* value) {
    const auto* mean = made_by<ops::ReduceMean>(value);
    if (mean == nullptr || !mean->keepdims) return nullptr;
    const std::optional<Ints> axes = ops::reduced_axes(*value->producer, mean->mode());
    return axes && axes->size() == 1 && axes->front() == value->type.rank() - 1 ? value->producer->operand(0)
                                                                                : nullptr;
  }

  static const Value* centered_rows_of(const Value* value) {
    const Node* node = node_of<ops::Sub>(value);
    return node != nullptr && row_mean_of(node->operand(1)) == node->operand(0) ? node->operand(0) : nullptr;
  }

  /// One op for `x / deviation`, or null.
  static const Value* normalize(Builder& b, const Value* x, const Value* deviation) {
    const Node* root = private_node_of<ops::Sqrt>(deviation);
    const std::optional<WithScalar> variance =
        root != nullptr ? match_with_scalar<ops::Add>(root->operand(0)) : std::nullopt;
    if (!variance) return nullptr;
    const Value* squared = square_of(row_mean_of(variance->value));
    const Value* uncentered = centered_rows_of(x);
    // Some exporters subtract the mean twice over, once for each reader.
    const bool is_same = squared == x || (uncentered != nullptr && centered_rows_of(squared) == uncentered);
    if (!is_same || !x->type.dim(-1).is_known()) return nullptr;

    const Value* ones = add_ones(b, x->type.dim(-1).value());
    const auto epsilon = static_cast<float>(variance->scalar);
    if (uncentered == nullptr) return b.add(ops::RMSNormalization{.epsilon = epsilon}, {x, ones});
    return b.add(ops::LayerNormalization{.epsilon = epsilon}, {uncentered, ones});
  }

  static const Value* add_ones(Builder& b, std::int64_t count) {
    Result<Tensor> ones = Tensor::allocate(f32, {count}, b.memory());
    if (ones) std::fill_n(ones->writable<float>(), count, 1.0F);
    return b.add_constant(std::move(ones));
  }

  static bool is_constant_row(const Value* value, Dim length) {
    return value->constant != nullptr && value->type.rank() == 1 && value->type.dim(0) == length;
  }

  /// One op for `normalized * row` or `normalized + row`, or null.
  static const Value* fold_affine(Builder& b, const Value* normalized, const Value* row, bool is_product) {
    const Node* norm = private_node_of<ops::LayerNormalization>(normalized);
    if (norm == nullptr && is_product) norm = private_node_of<ops::RMSNormalization>(normalized);
    if (norm == nullptr || norm->has_output(1) || norm->has_output(2) || norm->has_input(2)) return nullptr;
    const Dim length = normalized->type.dim(-1);
    if (!is_constant_row(row, length) || !is_constant_row(norm->operand(1), length)) return nullptr;
    if (!is_product) return b.add(norm->op, {norm->operand(0), norm->operand(1), row}, 1).front();
    return b.add(norm->op, {norm->operand(0), b.add(ops::Mul{}, {norm->operand(1), row})}, 1).front();
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
