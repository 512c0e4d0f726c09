// Recognises Reshapes, for the passes that see through those which exporters put around an op.
#pragma once

#include "opkit/cpu/tuned/arithmetic_patterns.hpp"
#include "opkit/ops/reshape.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// What `value` is a Reshape of, if those two have these ranks; else null. It passes a null on.
inline const Value* reshaped_from(const Value* value, std::int64_t rank, std::int64_t source_rank) {
  const Node* node = made_by<ops::Unsqueeze>(value) != nullptr ? value->producer : node_of<ops::Reshape>(value);
  return node != nullptr && value->type.rank() == rank && node->input(0).rank() == source_rank
             ? node->operand(0)
             : nullptr;
}

/// Whether the last axes of a reshaped value have these sizes, or were asked to. The type of a Reshape does not
/// show a size that is computed, since a 0 would mean something else. Models do not mean that.
inline bool ends_in_sizes(const Value* reshaped, Span<Dim> sizes) {
  const Dims& dims = reshaped->type.dims;
  const Node* reshape = node_of<ops::Reshape>(reshaped);
  const Dims asked = reshape != nullptr ? reshape->dims(ops::Reshape::shape).value_or(dims) : dims;
  for (std::int64_t k = 0, axis = dims.size() - sizes.size(); k < sizes.size(); ++k, ++axis) {
    if (dims[axis] != sizes[k] && (asked[axis].is_known() || asked[axis] != sizes[k])) return false;
  }
  return true;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
