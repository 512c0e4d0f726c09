// Where the first of the largest, or of the smallest, floats along an axis is. A NaN wins only if it comes
// first.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/reference/ranking.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct ArgExtremeParams {
  static constexpr std::int64_t strip_width = 256;  ///< columns whose records are kept at a time

  simd::Target target = simd::Target::portable;
  bool largest = true;
  AxisSplit split;  ///< Its length is not 0.
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/arg_extreme.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

inline void find_arg_extremes(const ArgExtremeParams& params, const float* x, std::int64_t* indices,
                              Executor& executor) {
  constexpr std::int64_t shortest_row = 16;  // in less, combining the lanes costs more than they save
  const AxisSplit& split = params.split;
  if (split.inner == 1 ? split.length < shortest_row : split.length > INT32_MAX)
    return reference::find_extremes({split, params.largest}, x, indices);

  const auto along_row = OPKIT_DISPATCH(params.target, arg_extreme_of_row);
  const auto along_columns = OPKIT_DISPATCH(params.target, arg_extremes_of_columns);
  const float sign = params.largest ? 1 : -1;
  for_strips(executor, split, ArgExtremeParams::strip_width,
             [&](std::int64_t outer, std::int64_t column, std::int64_t columns) {
               const float* first = x + outer * split.length * split.inner + column;
               if (split.inner == 1) {
                 indices[outer] = along_row(sign, first, split.length);
               } else {
                 along_columns(sign, split, first, columns, indices + outer * split.inner + column);
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
