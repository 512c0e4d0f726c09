// Reduces [outer, length, inner] to [outer, inner].
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// `min` and `max` propagate NaN.
enum class ReduceFunction : std::uint8_t { sum, mean, min, max };

struct ReduceParams {
  simd::Target target = simd::Target::portable;
  ReduceFunction function = ReduceFunction::sum;
  AxisSplit split;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/reduce.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

constexpr float reduction_of_nothing(ReduceFunction function) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  if (function == ReduceFunction::min) return infinity;
  if (function == ReduceFunction::max) return -infinity;
  return function == ReduceFunction::mean ? std::numeric_limits<float>::quiet_NaN() : 0;
}

inline void apply_reduction(const ReduceParams& params, const float* x, float* y, Executor& executor) {
  constexpr std::int64_t strip_width = 1024;  // partial results stay in the nearest cache
  const AxisSplit& split = params.split;
  if (split.length == 0) {
    std::fill_n(y, split.outer * split.inner, reduction_of_nothing(params.function));
    return;
  }
  const auto reduce = OPKIT_DISPATCH(params.target, reduce_strip);
  if (ShortRows::suit(split)) {
    ShortRows::for_batches(executor, split, x, [&](std::int64_t first, const AxisSplit& batch, float* columns) {
      reduce({params.target, params.function, batch}, columns, y + first, batch.inner);
    });
    return;
  }
  for_strips(executor, split, strip_width, [&](std::int64_t outer, std::int64_t column, std::int64_t columns) {
    reduce(params, x + outer * split.length * split.inner + column, y + outer * split.inner + column, columns);
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
