// Adapters for targets without sequences. One whose items can be told apart when converting needs no such
// value: whoever reads it takes the items from where they were put in.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/sequence.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

inline constexpr int sequences_since = 11;

/// Piece `k` of what a SplitToSequence gives. `k` counts from the start.
inline Term piece_of(const SplitToSequence& op, Builder& b, const NodeView& node, std::int64_t k) {
  const Term whole = Term::of(b, node.operand(SplitToSequence::data));
  const Term split = cast(Term::of(b, node.operand(SplitToSequence::split)), i64);
  if (!split) return op.keepdims ? slice(whole, op.axis, k, k + 1) : gather(whole, op.axis, k);
  if (split.rank() == 0) return slice(whole, op.axis, split * k, split * (k + 1));
  const Term end = slice(split, 0, 0, k + 1).then(ReduceSum{.keepdims = false});
  return slice(whole, op.axis, end - gather(split, 0, k), end);
}

/// Item `k`, counted from the start. Absent unless every step on its way has a known position.
inline Term item_of(Builder& b, const Value* sequence, std::int64_t k) {
  while (const Node* maker = sequence->producer) {
    if (const auto* split = maker->as<SplitToSequence>()) {
      const bool is_clear =
          !maker->has_input(SplitToSequence::split) || maker->input(SplitToSequence::split).has_rank;
      return is_clear ? piece_of(*split, b, *maker, k) : Term();
    }
    if (maker->as<SequenceConstruct>() != nullptr) return Term::of(b, maker->operand(k));
    const bool inserts = maker->as<SequenceInsert>() != nullptr;
    if (!inserts && maker->as<SequenceErase>() == nullptr) break;

    sequence = maker->operand(0);
    const std::int64_t position =
        inserts ? std::int64_t{SequenceInsert::position} : std::int64_t{SequenceErase::position};
    const std::optional<std::int64_t> length = sequence->type.length().known();
    if (!length || (maker->has_input(position) && !maker->integer(position))) break;
    const std::int64_t place = wrap_axis(maker->integer(position).value_or(inserts ? *length : -1), *length);
    if (inserts && k == place) return Term::of(b, maker->operand(SequenceInsert::tensor));
    if (k >= place) k += inserts ? -1 : 1;
  }
  return {};
}

inline Status take_item(const SequenceAt&, Builder& b, OpsetChange opsets) {
  const std::optional<std::int64_t> position = b.integer(SequenceAt::position);
  if (!opsets.lacks(sequences_since) || !position) return {};
  const Dim k = *position < 0 ? b.input(0).length() + *position : *position;
  const Term item = k.is_known() ? item_of(b, b.operand(0), k.value()) : Term();
  return item ? replace(b, item) : Status();
}

inline Status state_length(const SequenceLength&, Builder& b, OpsetChange opsets) {
  const Dim length = b.input(0).length();
  return opsets.lacks(sequences_since) && length.is_known() ? replace(b, integer(b, length.value())) : Status();
}

inline Status join_items(const ConcatFromSequence& op, Builder& b, OpsetChange opsets) {
  const std::int64_t count = b.input(0).length().known().value_or(0);
  if (!opsets.lacks(sequences_since) || count < 1 || count > b.input(0).items().size()) return {};
  Terms items;
  for (std::int64_t k = 0; k < count; ++k) {
    const Term item = item_of(b, b.operand(0), k);
    if (!item) return {};
    items.push_back(op.new_axis ? unsqueeze(item, {op.axis}) : item);
  }
  return replace(b, concat(op.axis, items));
}

inline constexpr std::array sequence_items{adapter<take_item>, adapter<state_length>, adapter<join_items>};

}  // namespace opkit::adapters
