// Choosing among ordered candidates for a node: the first that takes it wins, and each one before it says why
// it did not. Kernels are chosen so, and so are the variants that lower a node to a task of the user's own.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opkit/registry/op.hpp"

namespace opkit {

/// The element types that a kernel takes for its first inputs; later inputs may have any. A node with narrower
/// types runs on the kernel between casts, so f32 serves f16 too, and i32 or i64 serves the small integers.
class InputTypes {
 public:
  constexpr InputTypes() = default;

  template <std::convertible_to<DTypeSet>... Sets>
  constexpr explicit InputTypes(Sets... sets) : sets_{DTypeSet(sets)...}, count_(sizeof...(Sets)) {}

  constexpr DTypeSet of(std::int64_t input) const {
    return input < count_ ? sets_[to_size(input)] : DTypeSet::every();
  }

  /// The first input that has another type.
  std::optional<std::int64_t> first_mismatch(const NodeView& node) const {
    for (std::int64_t k = 0; k < count_; ++k) {
      if (node.has_input(k) && !of(k).contains(node.input(k).dtype)) return k;
    }
    return std::nullopt;
  }

 private:
  std::array<DTypeSet, 8> sets_{};
  std::int64_t count_ = 0;
};

/// What the choice needs to know of one kernel or variant, for one op.
template <class Options>
struct Candidate {
  OpId op = nullptr;
  std::string_view name;
  InputTypes types{};
  Status (*accepts)(const void* op, const NodeView&, const Options&) = nullptr;

  /// An error says why it declines a node of its op.
  Status offer(const Node& node, const Options& options) const {
    if (const auto k = types.first_mismatch(node)) {
      return unsupported("input {} is {}, needs {}", *k, node.input(*k).dtype, types.of(*k));
    }
    return accepts != nullptr ? accepts(node.op.fields, node, options) : Status();
  }
};

template <class Def>
struct Choice {
  const Def* kernel = nullptr;  ///< Null if none takes the node.
  std::string passed_over;      ///< Each one that comes earlier, with its reason.

  /// For when none takes the node.
  Status refusal() const {
    if (passed_over.empty()) return unsupported("the back end has no kernel for it");
    return unsupported("no kernel takes it ({})", passed_over);
  }
};

/// `Def` derives from `Candidate<Options>`.
template <class Def, class Options>
Choice<Def> choose_first(Span<const Def*> candidates, const Node& node, const Options& options) {
  Choice<Def> choice;
  for (const Def* candidate : candidates) {
    if (!node.op || candidate->op != node.op.def->id) continue;
    const Status verdict = candidate->offer(node, options);
    if (verdict.ok()) {
      choice.kernel = candidate;
      break;
    }
    choice.passed_over +=
        format(choice.passed_over.empty() ? "{}: {}" : "; {}: {}", candidate->name, verdict.message());
  }
  return choice;
}

namespace detail {

template <class Options, class K, class T>
Status call_accepts(const void* op, const NodeView& node, const Options& options) {
  return K::accepts(*static_cast<const T*>(op), node, options);
}

template <class Options, class K, class T>
consteval Candidate<Options> candidate_of() {
  Candidate<Options> candidate{op_id<T>, K::name};
  if constexpr (requires { K::types; }) candidate.types = K::types;
  if constexpr (requires(const T& op, NodeView& node, Options& options) { K::accepts(op, node, options); })
    candidate.accepts = &call_accepts<Options, K, T>;
  return candidate;
}

}  // namespace detail
}  // namespace opkit
