// Kinds of ops that passes treat alike. Asking instantiates none of the ops' rules.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/ops/elementwise_ops.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

template <class... Listed>
bool is_one_of(const Node& node, opkit::detail::TypeList<Listed...> /*ops*/) {
  return Span<OpId>{op_id<Listed>...}.contains(node.op.def->id);
}

/// Whether each element of the result depends only on the elements that broadcast to it.
inline bool is_elementwise(const Node& node) {
  using Elementwise =
      registry<ops::Cast, ops::unary_math, ops::binary_ops, ops::variadic_ops, ops::activations>;
  return is_one_of(node, Elementwise::OpList{});
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
