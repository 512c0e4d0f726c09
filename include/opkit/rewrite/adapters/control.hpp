// Adapters for subgraphs and optionals, mostly to refuse what their schemas do not tell apart by opset.
#pragma once

#include <array>

#include "opkit/ops/control_ops.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

template <class T>
Status check_containers(const T&, Builder& b, OpsetChange opsets) {
  for (const Span<const Value*> side : {b.inputs, b.outputs}) {
    for (const Value* value : side) {
      if (value == nullptr || value->type.is_tensor()) continue;
      const int since = value->type.container == Container::sequence ? 13 : 16;
      if (opsets.loses(since)) return needs_opset(format("passing on {}", value->type.container), since);
    }
  }
  return {};
}

/// Before opset 11, both branches give the same shapes. Ranks are what checkers can compare.
inline Status check_branch_ranks(const If&, Builder& b, OpsetChange opsets) {
  for (std::int64_t k = 0; opsets.loses(11) && k < b.outputs.size(); ++k) {
    if (b.has_output(k) && !b.output(k).has_rank)
      return needs_opset("a result whose rank may depend on the branch", 11);
  }
  return {};
}

inline bool is_optional(const Type& type) { return without_optional(type.container) != type.container; }

/// What an `Optional` node wraps, or else the input itself; null for nothing.
inline const Value* unwrapped(const NodeView& node) {
  const Value* x = node.operand(0);
  return made_by<Optional>(x) != nullptr ? x->producer->operand(0) : x;
}

/// Opset 18 let these two take what is not an optional.
inline Status know_presence(const OptionalHasElement&, Builder& b, OpsetChange opsets) {
  const Value* x = unwrapped(b);
  if (!opsets.lacks(18) || (x != nullptr && is_optional(x->type))) return {};
  return b.replace(b.add_constant(Tensor::scalar(x != nullptr)));
}

inline Status pass_element_on(const OptionalGetElement&, Builder& b, OpsetChange opsets) {
  const Value* x = unwrapped(b);
  return opsets.lacks(18) && x != nullptr && !is_optional(x->type) ? b.replace(x) : Status();
}

/// Before opset 14, Identity takes no sequence, but adding an item and taking it away again copies one.
inline Status copy_sequence(const Identity&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(14) || b.input(0).container != Container::sequence) return {};
  const Term item = Term::of(b, b.add_constant(Tensor::allocate(b.input(0).dtype, {0})));
  return replace(b, Term(b, 0).then(SequenceInsert{}, {item}).then(SequenceErase{}));
}

inline constexpr std::array control{adapter<check_containers<If>>, adapter<check_containers<Loop>>,
                                    adapter<check_branch_ranks>,   adapter<know_presence>,
                                    adapter<pass_element_on>,      adapter<copy_sequence>};

}  // namespace opkit::adapters
