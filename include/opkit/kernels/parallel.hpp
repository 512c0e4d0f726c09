// Splits a kernel's independent items among threads, when there is enough work to repay waking them.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/core/executor.hpp"
#include "opkit/core/integer.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

using RangeTask = FunctionRef<void(std::int64_t begin, std::int64_t end, int worker)>;

/// Calls `task` on ranges that together cover [0, count). An item costs about as much as streaming `item_cost`
/// floats through the cache. The ranges depend on the number of threads, so an item's result must not.
/// With several tasks for each worker, one that is delayed holds up less.
inline void for_ranges(Executor& executor, std::int64_t count, std::int64_t item_cost, RangeTask task,
                       std::int64_t tasks_per_worker = 2) {
  if (count <= 0) return;
  const std::int64_t workers = executor.workers();
  const std::int64_t worthwhile =
      workers > 1 && item_cost > 0 ? count / ceil_divide(executor.least_task_cost(), item_cost) : 1;
  if (worthwhile <= 1) {
    task(0, count, 0);
    return;
  }
  const std::int64_t most = workers * tasks_per_worker;
  const std::int64_t size = ceil_divide(count, worthwhile < most ? worthwhile : most);
  executor.for_each(ceil_divide(count, size), [&](std::int64_t index, int worker) {
    const std::int64_t begin = index * size;
    task(begin, count - begin < size ? count : begin + size, worker);
  });
}

using BlockTask =
    FunctionRef<void(std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, int worker)>;

/// Covers every panel of every block of rows. Threads get whole blocks where there are many, else parts of one.
inline void for_blocks(Executor& executor, std::int64_t blocks, std::int64_t panels, std::int64_t panel_cost,
                       BlockTask task) {
  const auto cover = [&](std::int64_t begin, std::int64_t end, int worker) {
    for (std::int64_t block = begin / panels; block * panels < end; ++block) {
      const std::int64_t first = block * panels;
      task(block, std::max<std::int64_t>(begin - first, 0), std::min(end - first, panels), worker);
    }
  };
  // A task prepares all rows of each block that it has a part of, so few blocks are cut no finer than need be.
  const bool are_few = blocks < 4 * std::int64_t{executor.workers()};
  for_ranges(executor, blocks * panels, panel_cost, cover, are_few ? 1 : 2);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
