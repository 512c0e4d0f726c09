// Seeded choices that are the same with every standard library, and the seeds that a test goes through.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <iterator>
#include <random>
#include <string>

#include "opkit/core/span.hpp"

namespace opkit::test {

class Dice {
 public:
  explicit Dice(std::int64_t seed) : engine_(static_cast<std::uint64_t>(seed)) {}

  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(limit));
  }

  bool one_in(std::int64_t odds) { return below(odds) == 0; }

  template <class List>
  auto& pick(List&& list) {
    return *(std::begin(list) + below(std::ssize(list)));
  }

 private:
  std::mt19937_64 engine_;
};

struct Seeds {
  std::int64_t first = 0;
  std::int64_t end = 0;

  static const char* setting() { return std::getenv("OPKIT_FUZZ_SEEDS"); }
  static bool are_set() { return setting() != nullptr; }

  /// `OPKIT_FUZZ_SEEDS=1000:5000`, or else the first `count`.
  static Seeds chosen(std::int64_t count) {
    if (!are_set()) return {0, count};
    const std::string range = setting();
    return {std::stoll(range), std::stoll(range.substr(range.find(':') + 1))};
  }
};

}  // namespace opkit::test
