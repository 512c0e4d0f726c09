// Checks on the ranks of inputs. An absent input passes. Only `expect_known_ranks` refuses an unknown rank.
#pragma once

#include <cstdint>

#include "opkit/registry/node.hpp"

namespace opkit::ops {

inline Status expect_rank(const NodeView& node, std::int64_t k, std::int64_t rank) {
  if (!node.has_input(k) || !node.input(k).has_rank || node.input(k).rank() == rank) return {};
  return invalid("input {} is {}, expected rank {}", k, node.input(k), rank);
}

inline Status expect_rank_at_least(const NodeView& node, std::int64_t k, std::int64_t rank) {
  if (!node.has_input(k) || !node.input(k).has_rank || node.input(k).rank() >= rank) return {};
  return invalid("input {} is {}, expected rank {} or more", k, node.input(k), rank);
}

/// Exporters write `[1]` as often as `[]` where the specification says "scalar".
inline Status expect_one_element(const NodeView& node, std::int64_t k) {
  if (!node.has_input(k) || !node.input(k).has_rank || !provably_different(node.input(k).size(), 1)) return {};
  return invalid("input {} is {}, expected one element", k, node.input(k));
}

/// For a decomposition that depends on the ranks of its inputs from `first` on, or on the checks of a rule,
/// which is not called without them.
inline Status expect_known_ranks(const NodeView& node, std::int64_t first = 0) {
  for (std::int64_t k = first; k < node.inputs.size(); ++k) {
    if (node.has_input(k) && !node.input(k).has_rank)
      return unsupported("the rank of input {} is not known", k);
  }
  return {};
}

}  // namespace opkit::ops
