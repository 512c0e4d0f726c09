// NumPy's broadcasting, on symbolic shapes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

inline bool can_stretch(Dim from, Dim to) {
  return !provably_different(from, 1) || !provably_different(from, to);
}

/// Two symbols need not be equal, since either may be 1.
inline Result<Dims> broadcast_shapes(InferContext& ctx, Span<Dim> a, Span<Dim> b) {
  const Span<Dim> shorter = a.size() < b.size() ? a : b;
  Dims result(a.size() < b.size() ? b : a);
  Dim* aligned = result.end() - shorter.size();
  for (const Dim dim : shorter) {
    Dim& other = *aligned++;
    if (dim == other || dim == 1) continue;
    if (provably_different(dim, 1) && provably_different(other, 1)) {
      OPKIT_TRY(ctx.require(equals(dim, other), "the shapes {} and {} do not broadcast", a, b));
    }
    other = broadcast(other, dim);
  }
  return result;
}

/// Of all inputs that are present.
inline Result<Dims> broadcast_inputs(InferContext& ctx) {
  Dims shape;
  for (const Value* input : ctx.inputs) {
    if (input == nullptr) continue;
    OPKIT_TRY_ASSIGN(shape, broadcast_shapes(ctx, shape, input->type.dims));
  }
  return shape;
}

/// The rule of an op whose output has the shape that its inputs broadcast to.
inline Status infer_broadcast(InferContext& ctx) {
  OPKIT_TRY_ASSIGN(const Dims shape, broadcast_inputs(ctx));
  return ctx.set_shape(0, shape);
}

/// Checks that input `k`, if present, stretches to `shape` without changing it.
inline Status expect_broadcast_to(const NodeView& node, std::int64_t k, Span<Dim> shape) {
  if (!node.has_input(k)) return {};
  const Dims& dims = node.input(k).dims;
  if (dims.size() <= shape.size() &&
      std::equal(dims.begin(), dims.end(), shape.end() - dims.size(), can_stretch))
    return {};
  return invalid("input {} is {}, which does not broadcast to {}", k, node.input(k), shape);
}

}  // namespace opkit::ops
