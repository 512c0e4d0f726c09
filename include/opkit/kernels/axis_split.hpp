// A tensor seen as [outer, length, inner], for kernels that work along the middle axis.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/core/span.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct AxisSplit {
  std::int64_t outer = 1;
  std::int64_t length = 1;
  std::int64_t inner = 1;

  /// The axes from `begin` up to `end` become the middle one.
  static constexpr AxisSplit of(Span<std::int64_t> dims, std::int64_t begin, std::int64_t end) {
    AxisSplit split;
    for (const std::int64_t dim : dims.first(begin)) split.outer *= dim;
    for (const std::int64_t dim : dims.between(begin, end)) split.length *= dim;
    for (const std::int64_t dim : dims.from(end)) split.inner *= dim;
    return split;
  }

  /// Where one of the `outer * inner` lines along the middle axis starts. Its elements lie `inner` apart.
  constexpr std::int64_t line_start(std::int64_t line) const {
    return line / inner * length * inner + line % inner;
  }
};

/// Calls `task(outer index, first column, columns)` for strips of at most `width` inner columns.
template <class Task>
void for_strips(Executor& executor, const AxisSplit& split, std::int64_t width, const Task& task) {
  const std::int64_t strips = ceil_divide(split.inner, width);
  const std::int64_t cost = split.length * (split.inner < width ? split.inner : width);
  for_ranges(executor, split.outer * strips, cost, [&](std::int64_t begin, std::int64_t end, int) {
    std::int64_t outer = begin / strips;
    std::int64_t column = begin % strips * width;
    for (std::int64_t item = begin; item < end; ++item) {
      task(outer, column, split.inner - column < width ? split.inner - column : width);
      column += width;
      if (column >= split.inner) {
        column = 0;
        ++outer;
      }
    }
  });
}

/// A row's statistics take longer to arrive than a short row takes to read. So kernels take each stage through
/// a band of rows, whose waits then overlap.
struct RowBand {
  static constexpr std::int64_t most_rows = 16;

  /// Calls `task(first row, rows)` for bands that stay in the nearest cache. The rows are not empty.
  template <class Task>
  static void for_each(Executor& executor, std::int64_t rows, std::int64_t length, const Task& task) {
    constexpr std::int64_t floats = 1024;
    const std::int64_t band = length * most_rows <= floats ? most_rows : ceil_divide(floats / 2, length);
    for_ranges(executor, rows, 2 * length, [&](std::int64_t begin, std::int64_t end, int) {
      for (std::int64_t first = begin; first < end; first += band)
        task(first, end - first < band ? end - first : band);
    });
  }
};

/// Rows too short to fill vectors, such as the scores of two classes, are better worked on as columns.
struct ShortRows {
  static constexpr std::int64_t longest = 6;
  static constexpr std::int64_t batch = 128;

  static constexpr bool suit(const AxisSplit& split) { return split.inner == 1 && split.length <= longest; }

  /// Calls `task(first row, [1, length, rows], columns)` for batches of rows, with a transposed copy of each.
  template <class Task>
  static void for_batches(Executor& executor, const AxisSplit& split, const float* x, const Task& task) {
    for_ranges(executor, split.outer, 4 * split.length, [&](std::int64_t begin, std::int64_t end, int) {
      std::array<float, longest * batch> columns;
      for (std::int64_t first = begin; first < end; first += batch) {
        const std::int64_t rows = end - first < batch ? end - first : batch;
        const float* source = x + first * split.length;
        for (std::int64_t k = 0; k < split.length; ++k) {
          for (std::int64_t row = 0; row < rows; ++row)
            columns[to_size(k * rows + row)] = source[row * split.length + k];
        }
        task(first, AxisSplit{1, split.length, rows}, columns.data());
      }
    });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
