// Permutes the axes of a float tensor: by copying runs if the last axis stays last, else by vector tiles.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>

#include "opkit/core/span.hpp"
#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/simd/vector.hpp"

#define OPKIT_KERNEL_BODY "opkit/kernels/transpose.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// In each axis the first stride is the input's and the second the output's.
struct TransposeParams {
  simd::Target target = simd::Target::portable;
  LoopNest::Axis rows;     ///< consecutive in the output
  LoopNest::Axis columns;  ///< consecutive in the input; of size 1 if the rows already are
  LoopNest planes;
};

/// Axis `i` of the output is axis `permutation[i]` of the input. Nothing if a `LoopNest` cannot hold the loops.
constexpr std::optional<TransposeParams> plan_transpose(simd::Target target, Span<std::int64_t> dims,
                                                        Span<std::int64_t> permutation) {
  TransposeParams params{target, {}, {}, {}};
  std::int64_t output_stride = 1;
  for (std::int64_t i = permutation.size() - 1; i >= 0; --i) {
    std::int64_t input_stride = 1;
    for (const std::int64_t dim : dims.from(permutation[i] + 1)) input_stride *= dim;
    if (!params.planes.wrap({dims[permutation[i]], input_stride, output_stride})) return std::nullopt;
    output_stride *= dims[permutation[i]];
  }
  params.rows = params.planes.remove(0);
  for (std::size_t i = 0; i < params.planes.rank; ++i) {
    if (params.planes.axes[i].first_stride != 1) continue;
    params.columns = params.planes.remove(i);
    break;
  }
  return params;
}

inline void apply_transpose(const TransposeParams& params, const float* x, float* y, Executor& executor) {
  constexpr std::int64_t band = 64;  // columns to a task
  const LoopNest::Axis& rows = params.rows;
  const LoopNest::Axis& columns = params.columns;
  if (rows.size == 0) return;
  const auto transpose = OPKIT_DISPATCH(params.target, transpose_matrix);
  const std::int64_t bands = ceil_divide(columns.size, band);
  const std::int64_t cost = rows.size * (bands > 1 ? band : columns.size);
  for_ranges(executor, params.planes.iterations() * bands, cost,
             [&](std::int64_t begin, std::int64_t end, int) {
               LoopCursor plane(params.planes, begin / bands);
               std::int64_t column = begin % bands * band;
               for (std::int64_t item = begin; item < end; ++item) {
                 const float* source = x + plane.first() + column;
                 float* destination = y + plane.second() + column * columns.second_stride;
                 if (columns.size == 1) {
                   std::memcpy(destination, source, to_size(rows.size) * sizeof(float));
                 } else {
                   transpose(source, rows.first_stride, destination, columns.second_stride, rows.size,
                             columns.size - column < band ? columns.size - column : band);
                 }
                 column += band;
                 if (column >= columns.size) {
                   column = 0;
                   plane.advance();
                 }
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
