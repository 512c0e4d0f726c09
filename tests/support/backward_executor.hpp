// An executor for tests of parallel kernels.
#pragma once

#include <cstdint>

#include "opkit/core/executor.hpp"

namespace opkit::test {

/// Claims three workers and runs tasks backwards, to show results that depend on how work is split.
class BackwardExecutor final : public Executor {
 public:
  int workers() const override { return 3; }

  void for_each(std::int64_t count, Task task) override {
    while (count-- > 0) task(count, static_cast<int>(count % workers()));
  }
};

}  // namespace opkit::test
