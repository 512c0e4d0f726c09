// Watches `operator new` in this test program, on all threads, and makes it fail on request.
#pragma once

#include <cstdint>

namespace opkit::test {

std::int64_t allocation_count();

/// Of the blocks that have not been freed.
std::int64_t live_bytes();

/// While this lives, the heap serves so many allocations and then refuses all.
class HeapFailure {
 public:
  explicit HeapFailure(std::int64_t allocations_before);
  HeapFailure(const HeapFailure&) = delete;
  HeapFailure& operator=(const HeapFailure&) = delete;
  ~HeapFailure();

  bool has_struck() const { return allocation_count() > last_served_; }

 private:
  std::int64_t last_served_;
};

}  // namespace opkit::test
