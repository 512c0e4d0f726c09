// Checks on the sizes of inputs.
#pragma once

#include <cstdint>

#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// An input that is absent, or of unknown rank, passes.
inline Status expect_shape(InferContext& ctx, std::int64_t k, Span<Dim> shape) {
  if (!ctx.has_input(k) || !ctx.input(k).has_rank) return {};
  constexpr std::string_view complaint = "input {} is {}, expected the shape {}";
  const Type& found = ctx.input(k);
  if (found.rank() != shape.size()) return invalid(complaint, k, found, shape);
  for (std::int64_t axis = 0; axis < shape.size(); ++axis)
    OPKIT_TRY(ctx.require(equals(found.dims[axis], shape[axis]), complaint, k, found, shape));
  return {};
}

}  // namespace opkit::ops
