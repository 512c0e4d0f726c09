// Turns MatMul, Softmax, MatMul into `FusedAttention`, with the scales, the mask and the transposes around
// them.
//
// It relies on ranks alone and needs no proof that sizes agree, since the fused op broadcasts as its parts do.
#pragma once

#include <cmath>
#include <optional>
#include <utility>

#include "opkit/cpu/tuned/arithmetic_patterns.hpp"
#include "opkit/cpu/tuned/fused_attention.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FuseAttention {
 public:
  using Ops = registry<ops::MatMul>;
  using Parts = registry<FusedAttention, ops::Transpose>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    if (!makes_ranked_floats(node) || node.output(0).rank() > FusedAttention::max_rank) return {};
    if (node.as<ops::MatMul>() != nullptr) return fuse(node, b);
    const auto* transpose = node.as<ops::Transpose>();
    return transpose != nullptr ? absorb(*transpose, node.operand(0), b) : Status();
  }

 private:
  struct Scores {
    const Node* product;
    double scale;
    const Value* mask = nullptr;
  };

  /// `scale * Transpose(value, order)`.
  struct Operand {
    const Value* value;
    Ints order;
    double scale = 1;
  };

  /// Weights are better left to a product that packs them once.
  static bool multiplies_matrices(const Node& product) {
    return product.input(0).rank() >= 2 && product.input(1).rank() >= 2 && product.constant(1) == nullptr;
  }

  static std::optional<Scores> match_product(const Value* value) {
    double scale = 1;
    while (value->uses <= 1) {
      const std::optional<WithScalar> scaled = match_scaled(value);
      if (!scaled) break;
      scale *= scaled->scalar;
      value = scaled->value;
    }
    const Node* product = private_node_of<ops::MatMul>(value);
    return product != nullptr && multiplies_matrices(*product) ? std::optional(Scores{product, scale})
                                                               : std::nullopt;
  }

  static std::optional<Scores> match_scores(const Value* logits) {
    const Node* sum = private_node_of<ops::Add>(logits);
    if (sum == nullptr) return match_product(logits);
    for (const std::int64_t k : {0, 1}) {
      if (const std::optional<Scores> scores = match_product(sum->operand(k)))
        return Scores{scores->product, scores->scale, sum->operand(1 - k)};
    }
    return std::nullopt;
  }

  /// The softmax in `Where(IsNaN(softmax), 0, softmax)`, which is how PyTorch exports its attention; else null.
  static const Node* match_guarded_softmax(const Value* weights) {
    const Node* choice = private_node_of<ops::Where>(weights);
    if (choice == nullptr || choice->real(1) != 0.0) return nullptr;
    const Node* test = private_node_of<ops::IsNaN>(choice->operand(0));
    const Value* raw = choice->operand(2);
    const bool is_guard =
        test != nullptr && test->operand(0) == raw && raw->type.rank() == weights->type.rank();
    return is_guard && raw->uses <= 2 ? node_of<ops::Softmax>(raw) : nullptr;
  }

  static bool keeps_last_axis(const Ints& order) { return order.back() == order.size() - 1; }

  /// Looks through transposes, and through scales if asked to.
  static Operand trace(const Value* value, bool is_transposed, bool takes_scale) {
    const std::int64_t rank = value->type.rank();
    Operand operand{value, ops::axis_range(0, rank)};
    if (is_transposed) std::swap(operand.order[rank - 1], operand.order[rank - 2]);
    while (true) {
      const std::optional<WithScalar> scaled = takes_scale ? match_scaled(operand.value) : std::nullopt;
      const auto* transpose = made_by<ops::Transpose>(operand.value);
      if (scaled) {
        operand.scale *= scaled->scalar;
        operand.value = scaled->value;
      } else if (transpose != nullptr && operand.value->producer->input(0).has_rank) {
        operand.order = reordered(transpose->permutation(rank), operand.order);
        operand.value = operand.value->producer->operand(0);
      } else {
        return operand;
      }
    }
  }

  static Status fuse(const Node& mix, Builder& b) {
    const Node* guarded = match_guarded_softmax(mix.operand(0));
    const Node* softmax = guarded != nullptr ? guarded : private_node_of<ops::Softmax>(mix.operand(0));
    if (softmax == nullptr || !multiplies_matrices(mix)) return {};
    const std::int64_t rank = mix.input(0).rank();
    if (ops::wrap_axis(softmax->as<ops::Softmax>()->axis, rank) != rank - 1) return {};
    const std::optional<Scores> scores = match_scores(softmax->operand(0));
    if (!scores) return {};

    const std::array operands{trace(scores->product->operand(0), false, true),
                              trace(scores->product->operand(1), true, true),
                              trace(mix.operand(1), false, false)};
    FusedAttention op{.scale = static_cast<float>(scores->scale * operands[0].scale * operands[1].scale),
                      .output_order = ops::axis_range(0, mix.output(0).rank()),
                      .zeroes_nan_weights = guarded != nullptr};
    if (!std::isnormal(op.scale)) return {};
    Operands inputs;
    for (const Operand& operand : operands) {
      const bool is_readable = keeps_last_axis(operand.order);
      op.orders[to_size(inputs.size())] =
          is_readable ? operand.order : ops::axis_range(0, operand.order.size());
      inputs.push_back(is_readable ? operand.value
                                   : b.add(ops::Transpose{.perm = operand.order}, {operand.value}));
    }
    inputs.push_back(scores->mask);
    return b.replace(b.add(std::move(op), inputs));
  }

  static Status absorb(const ops::Transpose& transpose, const Value* attended, Builder& b) {
    const Node* attention = private_node_of<FusedAttention>(attended);
    if (attention == nullptr) return {};
    FusedAttention op = *attention->as<FusedAttention>();
    op.output_order = reordered(op.output_order, transpose.permutation(op.output_order.size()));
    return keeps_last_axis(op.output_order) ? b.replace(b.add(std::move(op), attention->inputs)) : Status();
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
