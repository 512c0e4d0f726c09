// Recognises what a softmax reads as a scaled product and one mask, however many ops apply parts of that mask.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "opkit/cpu/tuned/attention_operands.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The last three members are those of `FusedAttention`.
struct AttentionLogits {
  HeadProduct product;
  double scale = 1;
  const Value* mask = nullptr;
  bool tiles_mask = false;
  float forcing_level = -std::numeric_limits<float>::infinity();

  /// Adds the nodes that put the mask together. They go again if nothing comes to read them.
  static std::optional<AttentionLogits> of(const Value* value, Builder& b, int masks_left = 4) {
    if (std::optional<AttentionLogits> unmasked = of_product(value)) return unmasked;
    if (masks_left == 0) return std::nullopt;
    if (const Node* sum = private_node_of<ops::Add>(value)) return of_sum(*sum, b, masks_left - 1);
    if (const Node* choice = private_node_of<ops::Where>(value)) return of_choice(*choice, b, masks_left - 1);
    return of_windows(value, b, masks_left - 1);
  }

 private:
  /// A sum with this or anything lower loses the score to rounding, so adding it and putting it are the same.
  static constexpr float overwhelming = -1e30F;

  static std::optional<AttentionLogits> of_product(const Value* value) {
    double scale = 1;
    while (value->uses <= 1) {
      const std::optional<WithScalar> scaled = match_scaled(value);
      if (!scaled) break;
      scale *= scaled->scalar;
      value = scaled->value;
    }
    const std::optional<HeadProduct> product = HeadProduct::of(value);
    return product ? std::optional(AttentionLogits{*product, scale}) : std::nullopt;
  }

  bool can_add_mask() const { return !tiles_mask && forcing_level <= overwhelming; }

  void add_mask(const Node& sum, const Value* more, Builder& b) {
    mask = mask != nullptr ? b.add(sum.op, {mask, more}, 1).front() : more;
  }

  static std::optional<AttentionLogits> of_sum(const Node& sum, Builder& b, int masks_left) {
    for (const std::int64_t k : {0, 1}) {
      std::optional<AttentionLogits> logits = of(sum.operand(k), b, masks_left);
      if (!logits || !logits->can_add_mask()) continue;
      logits->add_mask(sum, sum.operand(1 - k), b);
      return logits;
    }
    return std::nullopt;
  }

  /// `Where` puts a negative constant in place of some scores. It does the same to the mask instead.
  static std::optional<AttentionLogits> of_choice(const Node& choice, Builder& b, int masks_left) {
    const std::int64_t kept = choice.real(1) ? 2 : 1;
    const auto filler = static_cast<float>(choice.real(3 - kept).value_or(0));
    std::optional<AttentionLogits> logits =
        filler < -1 ? of(choice.operand(kept), b, masks_left) : std::nullopt;
    if (!logits || !logits->can_add_mask() || (logits->mask != nullptr && filler > overwhelming))
      return std::nullopt;
    Operands operands(choice.inputs);
    operands[kept] = logits->mask != nullptr ? logits->mask : b.add_scalar(f32, 0);
    logits->mask = b.add(choice.op, operands, 1).front();
    logits->forcing_level = std::fmax(logits->forcing_level, std::nextafter(filler, 0.0F));
    return logits;
  }

  /// Swin has the windows of all images as its batch. It parts the two axes to add a mask for each window.
  static std::optional<AttentionLogits> of_windows(const Value* value, Builder& b, int masks_left) {
    const Node* reshape = private_node_of<ops::Reshape>(value);
    const Node* sum = reshape != nullptr ? private_node_of<ops::Add>(reshaped_from(value, 4, 5)) : nullptr;
    const Value* scores =
        sum != nullptr && sum->operand(0)->uses <= 1 ? reshaped_from(sum->operand(0), 5, 4) : nullptr;
    if (scores == nullptr || sum->output(0).dims != sum->input(0).dims ||
        !ends_in_sizes(sum->operand(0), scores->type.dims.from(1)) ||
        !ends_in_sizes(value, scores->type.dims.from(1)))
      return std::nullopt;

    const Type& windows = sum->input(1);
    std::optional<Ints> shape =
        windows.rank() == 5 && windows.dim(0) == 1 ? to_ints(windows.dims.from(2)) : std::nullopt;
    std::optional<AttentionLogits> logits =
        shape && !shape->contains(0) ? of(scores, b, masks_left) : std::nullopt;
    if (!shape || !logits || !logits->can_add_mask()) return std::nullopt;
    if (logits->mask != nullptr && logits->mask->type.rank() == 4 && logits->mask->type.dim(0) != 1)
      return std::nullopt;
    shape->insert(0, -1);
    logits->add_mask(*sum, b.add(reshape->op, {sum->operand(1), b.add_ints(*shape)}, 1).front(), b);
    logits->tiles_mask = true;
    return logits;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
