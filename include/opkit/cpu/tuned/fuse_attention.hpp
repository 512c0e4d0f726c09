// Turns MatMul, Softmax, MatMul into `FusedAttention`, with the scales, the masks and the transposes around
// them.
//
// The plain form needs no proof that sizes agree, since the fused op broadcasts as its parts do.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "opkit/cpu/tuned/attention_logits.hpp"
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
    if (const std::optional<HeadProduct> mix = HeadProduct::of(node.outputs[0])) return fuse(*mix, b);
    const auto* transpose = node.as<ops::Transpose>();
    return transpose != nullptr ? absorb(*transpose, node.operand(0), b) : Status();
  }

 private:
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

  /// Q, K and V.
  static std::array<HeadOperand, 3> operands_of(const HeadProduct& scores, const HeadProduct& mix,
                                                bool takes_repeats) {
    std::array operands{HeadOperand::of(scores.left, false, {.scales = true, .repeats = false}),
                        HeadOperand::of(scores.right, true, {.scales = true, .repeats = takes_repeats}),
                        HeadOperand::of(mix.right, false, {.scales = false, .repeats = takes_repeats})};
    operands[FusedAttention::K].repeats *= scores.group;
    operands[FusedAttention::V].repeats *= mix.group;
    return operands;
  }

  static Status fuse(const HeadProduct& mix, Builder& b) {
    const Node* guarded = match_guarded_softmax(mix.left);
    const Node* softmax = guarded != nullptr ? guarded : private_node_of<ops::Softmax>(mix.left);
    const std::int64_t rank = mix.left->type.rank();
    if (softmax == nullptr || ops::wrap_axis(softmax->as<ops::Softmax>()->axis, rank) != rank - 1) return {};
    const std::optional<AttentionLogits> logits = AttentionLogits::of(softmax->operand(0), b);
    if (!logits || logits->product.group != mix.group) return {};

    std::array operands = operands_of(logits->product, mix, true);
    const auto& [q, k, v] = operands;
    if (k.repeats != v.repeats) operands = operands_of(logits->product, mix, false);
    FusedAttention op{.scale = static_cast<float>(logits->scale * q.scale * k.scale),
                      .output_order = ops::axis_range(0, b.output(0).rank()),
                      .zeroes_nan_weights = guarded != nullptr,
                      .heads_per_key = k.repeats,
                      .tiles_mask = logits->tiles_mask,
                      .forcing_level = logits->forcing_level};
    if (!std::isnormal(op.scale)) return {};
    Operands inputs;
    for (const HeadOperand& operand : operands) {
      const bool is_readable = keeps_last_axis(operand.order);
      op.orders[to_size(inputs.size())] =
          is_readable ? operand.order : ops::axis_range(0, operand.order.size());
      inputs.push_back(is_readable ? operand.value
                                   : b.add(ops::Transpose{.perm = operand.order}, {operand.value}));
    }
    inputs.push_back(logits->mask);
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
