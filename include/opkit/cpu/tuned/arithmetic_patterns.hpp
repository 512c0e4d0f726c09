// Recognises arithmetic with constant scalars, for the passes that put exported formulas back together.
#pragma once

#include <cmath>
#include <limits>
#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/binary.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The node that makes `value`, if it is an `Op`; else null.
template <class Op>
const Node* node_of(const Value* value) {
  return made_by<Op>(value) != nullptr ? value->producer : nullptr;
}

/// The same, if it has no other reader, so that fusing it saves its work.
template <class Op>
const Node* private_node_of(const Value* value) {
  return value != nullptr && value->uses <= 1 ? node_of<Op>(value) : nullptr;
}

inline bool makes_ranked_floats(const Node& node) {
  return node.has_output(0) && node.output(0).dtype == f32 && node.output(0).has_rank;
}

/// Operand `k` of a binary node, if it is a finite constant scalar that leaves the other's shape as it is.
inline std::optional<double> scalar_operand(const Node& node, std::int64_t k) {
  const Type& other = node.input(1 - k);
  if (node.constant(k) == nullptr || !other.has_rank || node.input(k).rank() > other.rank())
    return std::nullopt;
  const std::optional<double> number = node.real(k);
  return number && std::abs(*number) <= std::numeric_limits<double>::max() ? number : std::nullopt;
}

struct WithScalar {
  const Value* value;
  double scalar;
};

/// `value` as `x Op scalar`, or as `scalar Op x`.
template <class Op>
std::optional<WithScalar> match_with_scalar(const Value* value) {
  const Node* node = node_of<Op>(value);
  for (std::int64_t k = 0; node != nullptr && k < 2; ++k) {
    if (const std::optional<double> scalar = scalar_operand(*node, k))
      return WithScalar{node->operand(1 - k), *scalar};
  }
  return std::nullopt;
}

/// `value` as `x * scalar`, whether it is written as a product or as a quotient.
inline std::optional<WithScalar> match_scaled(const Value* value) {
  const Node* quotient = node_of<ops::Div>(value);
  if (quotient == nullptr) return match_with_scalar<ops::Mul>(value);
  const double divisor = scalar_operand(*quotient, 1).value_or(0);
  return divisor != 0 ? std::optional(WithScalar{quotient->operand(0), 1 / divisor}) : std::nullopt;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
