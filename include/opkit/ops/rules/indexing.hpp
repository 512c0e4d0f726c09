// The shapes of indexing, which gathering and scattering share. Input 0 is the data and input 1 the indices.
#pragma once

#include <cstdint>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

/// One index per element, along `axis`. On the other axes the indices may cover less than the data.
inline Status expect_element_indices(InferContext& ctx, std::int64_t axis) {
  const Type& data = ctx.input(0);
  const Type& chosen = ctx.input(1);
  OPKIT_TRY_ASSIGN(const std::int64_t indexed, resolve_axis(axis, data.rank()));
  OPKIT_TRY(expect_rank(ctx, 1, data.rank()));
  for (std::int64_t other = 0; other < data.rank(); ++other) {
    if (other == indexed) continue;
    OPKIT_TRY(ctx.require(at_most(chosen.dims[other], data.dims[other]),
                          "the indices are {}, larger than the data {} on axis {}", chosen, data, other));
  }
  return {};
}

/// The shape of the slices that tuples of indices pick. Nothing if the length of the tuples is not known.
inline Result<std::optional<Dims>> picked_slices(InferContext& ctx, std::int64_t batch_dims) {
  const Type& data = ctx.input(0);
  const Type& tuples = ctx.input(1);
  if (batch_dims < 0 || batch_dims >= data.rank() || batch_dims >= tuples.rank())
    return invalid("the data {} and the indices {} need more than {} axes each", data, tuples, batch_dims);
  const std::optional<std::int64_t> length = tuples.dims.back().known();
  if (!length) return std::optional<Dims>();
  if (*length > data.rank() - batch_dims)
    return invalid("the indices {} address more axes than the data {} has", tuples, data);

  Dims shape = tuples.dims.first(tuples.rank() - 1);
  for (std::int64_t axis = 0; axis < batch_dims; ++axis) {
    OPKIT_TRY_ASSIGN(shape[axis], ctx.match(shape[axis], data.dims[axis], "a batch size of the indices"));
  }
  shape.append(data.dims.from(batch_dims + *length));
  return std::optional(shape);
}

}  // namespace opkit::ops
