// The one routine behind transposing, slicing, broadcasting and tiling: it fills a dense target from a source
// that it walks with any strides.
//
//   StridedCopy copy{.run_bytes = sizeof(float)};
//   copy.wrap(rows, columns * sizeof(float));  // innermost loop first
//   copy.wrap(columns, sizeof(float));
//   copy_strided(copy, matrix, transposed, executor);
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/copy.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Strides are in bytes: the first is the source's and the second the target's.
struct StridedCopy {
  std::int64_t run_bytes = 0;  ///< Consecutive on both sides.
  LoopNest loops{};

  constexpr std::int64_t bytes() const { return run_bytes * loops.iterations(); }

  /// Adds an outer loop, merged with the last if it can be. False if there is no room for it.
  constexpr bool wrap(std::int64_t size, std::int64_t source_stride) {
    if (loops.rank > 0 || source_stride != run_bytes) return loops.wrap({size, source_stride, bytes()});
    run_bytes *= size;
    return true;
  }
};

namespace strided {

/// A tile of this many runs each way stays in the first-level cache on both sides.
inline constexpr std::int64_t tile = 32;

constexpr std::int64_t distance(const LoopNest::Axis& axis) {
  return axis.first_stride < 0 ? -axis.first_stride : axis.first_stride;
}

/// Of the outer loops, the one that moves least through the source: it reuses the cache lines just read.
constexpr std::size_t nearest_loop(const LoopNest& loops) {
  std::size_t nearest = 0;
  for (std::size_t i = 1; i < loops.rank; ++i) {
    if (loops.axes[i].first_stride != 0 && distance(loops.axes[i]) < distance(loops.axes[nearest])) nearest = i;
  }
  return nearest;
}

/// At most a tile of rows.
inline void copy_band(std::int64_t run_bytes, LoopNest::Axis rows, LoopNest::Axis columns,
                      const std::byte* source, std::byte* target) {
  if (columns.first_stride == 0 && columns.size >= tile) {
    for (std::int64_t row = 0; row < rows.size; ++row)
      fill_with(target + row * rows.second_stride, columns.size * run_bytes, source + row * rows.first_stride,
                run_bytes);
    return;
  }
  const std::int64_t width = rows.size > 1 && distance(rows) < distance(columns) ? tile : columns.size;
  with_fixed_size(run_bytes, [&](auto bytes) {
    const LoopNest::Axis down = rows;
    const LoopNest::Axis across = columns;
    for (std::int64_t first = 0; first < across.size; first += width) {
      const std::int64_t count = std::min(width, across.size - first);
      const std::byte* const from = source + first * across.first_stride;
      std::byte* const to = target + first * across.second_stride;
      for (std::int64_t row = 0; row < down.size; ++row) {
        for (std::int64_t column = 0; column < count; ++column)
          std::memcpy(to + row * down.second_stride + to_size(column) * bytes,
                      from + row * down.first_stride + column * across.first_stride, bytes);
      }
    }
  });
}

}  // namespace strided

/// No loop is empty. `source` points at the first element that is read.
inline void copy_strided(const StridedCopy& copy, const std::byte* source, std::byte* target,
                         Executor& executor) {
  using strided::tile;
  LoopNest planes = copy.loops;
  const LoopNest::Axis columns = planes.remove(0);
  const bool is_scattered = strided::distance(columns) > copy.run_bytes && copy.run_bytes < tile;
  const LoopNest::Axis rows = planes.remove(is_scattered ? strided::nearest_loop(planes) : 0);
  const std::int64_t bands = ceil_divide(rows.size, tile);
  const std::int64_t cost =
      ceil_divide(std::min(rows.size, tile) * columns.size * copy.run_bytes, sizeof(float));

  for_ranges(executor, planes.iterations() * bands, cost, [&](std::int64_t begin, std::int64_t end, int) {
    LoopCursor plane(planes, begin / bands);
    std::int64_t row = begin % bands * tile;
    for (std::int64_t item = begin; item < end; ++item) {
      const LoopNest::Axis band{std::min(tile, rows.size - row), rows.first_stride, rows.second_stride};
      strided::copy_band(copy.run_bytes, band, columns, source + plane.first() + row * rows.first_stride,
                         target + plane.second() + row * rows.second_stride);
      row += tile;
      if (row < rows.size) continue;
      row = 0;
      plane.advance();
    }
  });
}

/// The same in a fraction of the code, for a machine with one core and no cache.
inline void copy_strided_untiled(const StridedCopy& copy, const std::byte* source, std::byte* target) {
  LoopNest outer = copy.loops;
  const LoopNest::Axis inner = outer.remove(0);
  const RowCopy runs{inner.size, copy.run_bytes, inner.first_stride, inner.second_stride};
  LoopCursor start(outer, 0);
  for (std::int64_t left = outer.iterations(); left > 0; --left, start.advance())
    copy_rows(runs, source + start.first(), target + start.second());
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
