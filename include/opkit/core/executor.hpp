// Where kernels get their threads. Implement `Executor` to lend opkit yours, or use `ThreadPool`.
#pragma once

#include <cstdint>

#include "opkit/core/function_ref.hpp"

namespace opkit {

class Executor {
 public:
  /// `worker` is below `workers()`, and no two tasks that run at once share it, so it can index scratch.
  using Task = FunctionRef<void(std::int64_t index, int worker)>;

  virtual int workers() const = 0;

  /// The least work that repays handing a task to another thread, with the data that must follow it, counted in
  /// floats streamed through the cache. The default takes some microseconds.
  virtual std::int64_t least_task_cost() const { return 65536; }

  /// Calls `task` for every index below `count`, in any order, and returns when all have finished.
  /// Tasks do not call `for_each` themselves.
  virtual void for_each(std::int64_t count, Task task) = 0;

 protected:
  ~Executor() = default;  // not virtual, so that firmware links no `operator delete`
};

/// Runs everything on the calling thread.
class SerialExecutor final : public Executor {
 public:
  int workers() const override { return 1; }

  void for_each(std::int64_t count, Task task) override {
    for (std::int64_t index = 0; index < count; ++index) task(index, 0);
  }
};

}  // namespace opkit
