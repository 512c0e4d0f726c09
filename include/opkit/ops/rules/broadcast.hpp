// NumPy's broadcasting, on symbolic shapes.
#pragma once

#include <cstdint>
#include <string_view>

#include "opkit/registry/infer_context.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::ops {

/// Two symbols need not be equal, since either may be 1.
inline Result<Dims> broadcast_shapes(InferContext& ctx, Span<Dim> a, Span<Dim> b) {
  const Span<Dim> shorter = a.size() < b.size() ? a : b;
  Dims result(a.size() < b.size() ? b : a);
  Dim* aligned = result.end() - shorter.size();
  for (const Dim dim : shorter) {
    Dim& other = *aligned++;
    if (dim == other || dim == 1) continue;
    if (other != 1 && !is_broadcast_of(other, dim) && !is_broadcast_of(dim, other)) {
      OPKIT_TRY(ctx.require_any({equals(other, dim), equals(other, 1), equals(dim, 1)},
                                "the shapes {} and {} do not broadcast", a, b));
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
inline Status expect_broadcast_to(InferContext& ctx, std::int64_t k, Span<Dim> shape) {
  if (!ctx.has_input(k)) return {};
  constexpr std::string_view complaint = "input {} is {}, which does not broadcast to {}";
  const Type& found = ctx.input(k);
  if (found.rank() > shape.size()) return invalid(complaint, k, found, shape);
  const Dim* wanted = shape.end() - found.rank();
  for (const Dim dim : found.dims)
    OPKIT_TRY(ctx.require_any({equals(dim, *wanted++), equals(dim, 1)}, complaint, k, found, shape));
  return {};
}

}  // namespace opkit::ops
