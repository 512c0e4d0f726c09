// An executor for tests of parallel kernels.
#pragma once

#include <cstdint>

#include "opkit/core/executor.hpp"

namespace opkit::test {

/// Claims three workers, has even the least work split, and runs tasks backwards, to show results that depend
/// on how work is split.
class BackwardExecutor final : public Executor {
 public:
  int workers() const override { return 3; }
  std::int64_t least_task_cost() const override { return 1; }

  void for_each(std::int64_t count, Task task) override {
    while (count-- > 0) task(count, static_cast<int>(count % workers()));
  }
};

}  // namespace opkit::test
