// Finds the operands of attention's two products behind the ops that only arrange or scale them.
#pragma once

#include <optional>
#include <utility>

#include "opkit/cpu/tuned/fused_attention.hpp"
#include "opkit/cpu/tuned/reshape_patterns.hpp"
#include "opkit/ops/expand.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// `left * right`, matrix by matrix.
struct HeadProduct {
  const Value* left;
  const Value* right;
  std::int64_t group = 1;  ///< How many neighbouring heads on the left share one on the right.

  static std::optional<HeadProduct> of(const Value* value) {
    if (value->uses > 1) return std::nullopt;
    const Value* stacked = reshaped_from(value, 4, 4);
    const Node* product = private_node_of<ops::MatMul>(stacked != nullptr ? stacked : value);
    // Weights are better left to a product that packs them once.
    if (product == nullptr || product->input(0).rank() < 2 || product->input(1).rank() < 2 ||
        product->constant(1) != nullptr)
      return std::nullopt;
    if (stacked != nullptr) return unstacked(*product, value->type);
    return HeadProduct{product->operand(0), product->operand(1)};
  }

 private:
  /// The attention ops decompose so: the heads of a group become one matrix, and are parted again in `result`.
  static std::optional<HeadProduct> unstacked(const Node& product, const Type& result) {
    const Value* left = reshaped_from(product.operand(0), 4, 4);
    const Type& right = product.input(1);
    if (left == nullptr || product.operand(0)->uses > 1 || right.rank() != 4) return std::nullopt;
    const std::int64_t heads = left->type.dim(1).known().value_or(0);
    const std::int64_t shared = right.dim(1).known().value_or(0);
    if (heads == 0 || shared == 0 || heads % shared != 0) return std::nullopt;
    const bool agrees =
        regroups(left->type, product.input(0), shared) && regroups(product.output(0), result, heads);
    return agrees ? std::optional(HeadProduct{left, product.operand(1), heads / shared}) : std::nullopt;
  }

  /// Whether a Reshape only deals the same rows out to this many heads.
  static bool regroups(const Type& from, const Type& to, std::int64_t heads) {
    return to.dim(0) == from.dim(0) && to.dim(1) == heads && to.dim(3) == from.dim(3);
  }
};

/// `scale * Transpose(value, order)`, with each head repeated.
struct HeadOperand {
  const Value* value;
  Ints order;
  double scale = 1;
  std::int64_t repeats = 1;

  struct Allowed {
    bool scales;
    bool repeats;
  };

  /// For `value`, or for that with its last two axes swapped.
  static HeadOperand of(const Value* value, bool is_transposed, Allowed allowed) {
    const std::int64_t rank = value->type.rank();
    HeadOperand operand{value, ops::axis_range(0, rank)};
    if (is_transposed) std::swap(operand.order[rank - 1], operand.order[rank - 2]);
    while (operand.take_transpose() || operand.take_merged_transpose() ||
           (allowed.scales && operand.take_scale()) || (allowed.repeats && operand.take_repeats())) {
    }
    return operand;
  }

 private:
  // Each of these moves on to the source of `value`, or returns false.

  bool take_scale() {
    const std::optional<WithScalar> scaled = match_scaled(value);
    if (!scaled) return false;
    scale *= scaled->scalar;
    value = scaled->value;
    return true;
  }

  bool take_transpose() {
    const auto* transpose = made_by<ops::Transpose>(value);
    if (transpose == nullptr || !value->producer->input(0).has_rank) return false;
    order = reordered(transpose->permutation(order.size()), order);
    value = value->producer->operand(0);
    return true;
  }

  /// PyTorch's newer exporter merges the batch with the heads while it transposes the keys.
  bool take_merged_transpose() {
    const Value* swapped = reshaped_from(value, 4, 3);
    const auto* transpose = made_by<ops::Transpose>(swapped);
    if (transpose == nullptr || transpose->perm != Ints{0, 2, 1}) return false;
    const Value* merged = swapped->producer->operand(0);
    const Value* source = reshaped_from(merged, 3, 4);
    const Ints swap{0, 1, 3, 2};
    if (source == nullptr || !ends_in_sizes(merged, source->type.dims.from(2)) ||
        !ends_in_sizes(value, reordered(source->type.dims, swap)))
      return false;
    order = reordered(swap, order);
    value = source;
    return true;
  }

  /// Models with grouped queries give each head of keys and of values a new axis, expand it, and merge the two.
  bool take_repeats() {
    const Node* expand = node_of<ops::Expand>(reshaped_from(value, 4, 5));
    const Value* source = expand != nullptr ? reshaped_from(expand->operand(0), 5, 4) : nullptr;
    if (source == nullptr || order[1] != 1) return false;
    const std::int64_t count = expand->output(0).dim(2).known().value_or(0);
    const Dims& heads = source->type.dims;
    if (count == 0 || !ends_in_sizes(expand->operand(0), {heads[0], heads[1], 1, heads[2], heads[3]}) ||
        !ends_in_sizes(value, {heads[0], heads[1] * count, heads[2], heads[3]}))
      return false;
    repeats *= count;
    value = source;
    return true;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
