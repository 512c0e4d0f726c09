// Ends a run that its caller has cancelled, or whose loops go on for too long.
#pragma once

#include <atomic>
#include <cstdint>

#include "opkit/core/limits.hpp"
#include "opkit/core/result.hpp"

namespace opkit {

class RunGuard {
 public:
  RunGuard() = default;
  RunGuard(const Limits& limits, const std::atomic<bool>* cancel)
      : cancel_(cancel), max_trips_(limits.max_loop_trips) {}

  bool is_cancelled() const { return cancel_ != nullptr && cancel_->load(std::memory_order_relaxed); }

  void begin_run() { trips_ = 0; }

  Status begin_trip() {
    if (is_cancelled()) return Status::cancelled();
    if (trips_ >= max_trips_)
      return error(ErrorCode::limit, "the loops of this run do not end in time; max_loop_trips is {}",
                   max_trips_);
    ++trips_;
    return {};
  }

 private:
  const std::atomic<bool>* cancel_ = nullptr;
  std::int64_t max_trips_ = Limits().max_loop_trips;
  std::int64_t trips_ = 0;
};

}  // namespace opkit
