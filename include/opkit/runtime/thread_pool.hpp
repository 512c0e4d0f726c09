// The built-in `Executor`.
//
//   opkit::ThreadPool pool(4);  // the calling thread and three more
//   auto runner = program.runner({.executor = &pool});
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "opkit/core/executor.hpp"
#include "opkit/core/integer.hpp"

namespace opkit {

/// Runners may share a pool: one that finds it busy does its work on its own thread. Workers spin through the
/// short gaps between kernels, and sleep through longer ones.
///
/// Each worker starts on its own share of the tasks, and then helps with the others. So it gets the same part
/// of a tensor from kernel to kernel, and finds its input in its own cache.
class ThreadPool final : public Executor {
 public:
  /// If the system refuses a thread, this throws as `std::thread` does.
  explicit ThreadPool(int thread_count) : ThreadPool() {
    shares_ = std::vector<Share>(to_size(std::max(thread_count, 1)));
    for (int worker = 1; worker < thread_count; ++worker)
      threads_.emplace_back([this, worker] { serve(worker); });
  }

  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    is_stopping_ = true;
    announce();
    for (std::thread& thread : threads_) thread.join();
  }

  int workers() const override { return static_cast<int>(threads_.size()) + 1; }

  void for_each(std::int64_t count, Task task) override {
    if (count <= 1 || threads_.empty() || is_busy_.exchange(true))
      return SerialExecutor().for_each(count, task);

    for (int worker = 0; worker < workers(); ++worker) {
      Share& share = shares_[to_size(worker)];
      share.next.store(ceil_divide(count * worker, workers()), std::memory_order_relaxed);
      share.end = ceil_divide(count * (worker + 1), workers());
    }
    job_ = &task;
    announce();
    work(task, 0);

    // Workers that come from now on find no job; those that came in time are waited for.
    job_ = nullptr;
    for (int spins = 0; visitors_ > 0; ++spins) {
      if (spins > spins_before_yielding) std::this_thread::yield();
    }
    is_busy_ = false;
  }

 private:
  /// Once this has run, a constructor that throws is followed by the destructor, which joins the threads.
  ThreadPool() = default;

  /// Some tens of microseconds: about what waking a thread costs.
  static constexpr int spins_before_yielding = 100'000;
  static constexpr int yields_before_sleeping = 200;

  /// On a cache line of its own, which stays with its worker until another runs out of tasks.
  struct alignas(64) Share {
    std::atomic<std::int64_t> next = 0;
    std::int64_t end = 0;
  };

  void work(Task task, int worker) {
    for (std::size_t turn = 0; turn < shares_.size(); ++turn) {
      Share& share = shares_[(to_size(worker) + turn) % shares_.size()];
      for (std::int64_t index = share.next++; index < share.end; index = share.next++) task(index, worker);
    }
  }

  void announce() {
    ++announcements_;
    if (sleepers_ > 0) announcements_.notify_all();
  }

  void await_announcement(std::uint32_t seen) {
    for (int spins = 0; spins < spins_before_yielding + yields_before_sleeping; ++spins) {
      if (announcements_.load(std::memory_order_relaxed) != seen) return;
      if (spins > spins_before_yielding) std::this_thread::yield();
    }
    ++sleepers_;
    announcements_.wait(seen);
    --sleepers_;
  }

  void serve(int worker) {
    while (true) {
      const std::uint32_t seen = announcements_;
      if (is_stopping_) return;
      ++visitors_;
      if (const Task* job = job_) work(*job, worker);
      --visitors_;
      await_announcement(seen);
    }
  }

  std::atomic<const Task*> job_ = nullptr;
  std::atomic<std::uint32_t> announcements_ = 0;
  std::atomic<int> visitors_ = 0;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> is_busy_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
};

}  // namespace opkit
