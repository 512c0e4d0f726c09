// Softmax and its logarithm along one axis. The output may be the input.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/simd/vector.hpp"

#define OPKIT_KERNEL_BODY "opkit/kernels/softmax.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct SoftmaxParams {
  simd::Target target = simd::Target::portable;
  bool logarithm = false;
  AxisSplit split;
};

inline void apply_softmax(const SoftmaxParams& params, const float* x, float* y, Executor& executor) {
  const AxisSplit& split = params.split;
  if (split.length == 0) return;
  const auto along_rows = OPKIT_DISPATCH(params.target, softmax_rows);
  const auto along_columns = OPKIT_DISPATCH(params.target, softmax_columns);
  const std::int64_t width = lanes_of(params.target);
  if (ShortRows::suit(split)) {
    ShortRows::for_batches(executor, split, x, [&](std::int64_t first, const AxisSplit& batch, float* columns) {
      const auto [one, length, rows] = batch;
      for (std::int64_t row = 0; row < rows; row += width)
        along_columns(params.logarithm, batch, columns + row, columns + row,
                      rows - row < width ? rows - row : width);
      for (std::int64_t k = 0; k < length; ++k) {
        for (std::int64_t row = 0; row < rows; ++row) y[(first + row) * length + k] = columns[k * rows + row];
      }
    });
    return;
  }
  if (split.inner == 1) {
    RowBand::for_each(executor, split.outer, split.length, [&](std::int64_t first, std::int64_t rows) {
      along_rows(params.logarithm, rows, x + first * split.length, y + first * split.length, split.length);
    });
    return;
  }
  for_strips(executor, split, width, [&](std::int64_t outer, std::int64_t column, std::int64_t columns) {
    const std::int64_t start = outer * split.length * split.inner + column;
    along_columns(params.logarithm, split, x + start, y + start, columns);
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
