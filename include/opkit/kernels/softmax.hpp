// Softmax and its logarithm along one axis. The output may be the input.
#pragma once

#include <cstdint>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/simd/vector.hpp"

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/softmax.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/softmax.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/softmax.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/softmax.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::kernels {

struct SoftmaxParams {
  simd::Target target = simd::Target::portable;
  bool logarithm = false;
  AxisSplit split;
};

inline void apply_softmax(const SoftmaxParams& params, const float* x, float* y, Executor& executor) {
  const AxisSplit& split = params.split;
  if (split.length == 0) return;
  const auto along_row = OPKIT_DISPATCH(params.target, softmax_row);
  const auto along_columns = OPKIT_DISPATCH(params.target, softmax_columns);
  for_strips(executor, split, lanes_of(params.target),
             [&](std::int64_t outer, std::int64_t column, std::int64_t columns) {
               const std::int64_t start = outer * split.length * split.inner + column;
               if (split.inner == 1) {
                 along_row(params.logarithm, x + start, y + start, split.length);
               } else {
                 along_columns(params.logarithm, split, x + start, y + start, columns);
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
