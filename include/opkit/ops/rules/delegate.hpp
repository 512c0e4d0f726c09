// Reuses the shape rule of another op.
#pragma once

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// Runs the rule of `op` as if the node had these inputs, which have ranks.
template <class Op>
Status infer_like(InferContext& ctx, const Op& op, Span<const Value*> operands) {
  InferContext narrowed = ctx;
  narrowed.inputs = operands;
  return op.infer(narrowed);
}

}  // namespace opkit::ops
