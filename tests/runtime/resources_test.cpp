#include <doctest/doctest.h>

#include <atomic>
#include <random>

#include "opkit/runtime/arena_layout.hpp"
#include "opkit/runtime/thread_pool.hpp"

namespace opkit::test::resources {

bool collide(const BufferPlacement& a, const BufferPlacement& b) {
  const bool in_time = a.first_step <= b.last_step && b.first_step <= a.last_step;
  return in_time && a.offset < b.offset + b.bytes && b.offset < a.offset + a.bytes;
}

TEST_CASE("buffers that are alive together never overlap") {
  std::mt19937 random(1);
  for (const unsigned longest_life : {1U, 4U, 30U, 2000U}) {
    std::vector<BufferPlacement> buffers;
    for (std::int64_t step = 0; step < 600; ++step) {
      buffers.push_back({1 + static_cast<std::int64_t>(random() % 5000), step,
                         step + static_cast<std::int64_t>(random() % longest_life)});
    }
    const std::int64_t size = *place_buffers(buffers);
    int faults = 0;
    for (const BufferPlacement& a : buffers) {
      faults += a.offset % buffer_alignment != 0 || a.offset + a.bytes > size ? 1 : 0;
      for (const BufferPlacement& b : buffers) faults += &a != &b && collide(a, b) ? 1 : 0;
    }
    CHECK(faults == 0);
    CHECK(size <= std::int64_t{longest_life} * round_up(5000, 64) * 2);
  }
}

TEST_CASE("a pool runs every task once, and no two at once share a worker") {
  ThreadPool pool(3);
  for (std::int64_t count = 0; count < 200; ++count) {
    std::vector<int> runs(to_size(count));
    std::array<std::atomic<bool>, 3> is_working{};
    std::atomic<int> clashes = 0;
    pool.for_each(count, [&](std::int64_t index, int worker) {
      if (is_working.at(to_size(worker)).exchange(true)) ++clashes;
      ++runs[to_size(index)];
      is_working.at(to_size(worker)) = false;
    });
    REQUIRE(runs == std::vector<int>(to_size(count), 1));
    REQUIRE(clashes == 0);
  }
}

}  // namespace opkit::test::resources
