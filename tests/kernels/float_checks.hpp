// What the tests of the vector kernels share: seeded data, every target, and comparison with doubles.
#pragma once

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "opkit/core/integer.hpp"
#include "support/backward_executor.hpp"
#include "support/targets.hpp"

namespace opkit::test {

/// Around the vector widths, and around the four vectors that a reduction takes at a time.
inline constexpr std::array<std::int64_t, 14> awkward_lengths{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 33, 64, 101};

/// An array that starts off a vector boundary and ends where its allocation does, for the sanitizers to watch.
class FloatArray {
 public:
  explicit FloatArray(std::int64_t count) : storage_(to_size(count + 1), NAN) {}

  /// Uniform in [center - spread, center + spread].
  static FloatArray random(std::int64_t count, std::uint64_t seed, float spread = 3, float center = 0) {
    FloatArray array(count);
    for (std::int64_t i = 0; i < count; ++i) {
      seed = seed * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
      array[i] = center + spread * (static_cast<float>(seed >> 40U) * 0x1p-23F - 1);
    }
    return array;
  }

  std::int64_t size() const { return static_cast<std::int64_t>(storage_.size()) - 1; }
  float* data() { return storage_.data() + 1; }
  const float* data() const { return storage_.data() + 1; }
  float& operator[](std::int64_t index) { return data()[index]; }
  double operator[](std::int64_t index) const { return data()[index]; }

 private:
  std::vector<float> storage_;
};

inline double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

inline bool is_same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

/// On each target `kernel` must write `expected`, within `tolerance * (1 + |expected|)`, and exactly the same
/// values whatever the executor.
inline void check_kernel(const std::vector<double>& expected, double tolerance,
                         FunctionRef<void(simd::Target, float*, Executor&)> kernel) {
  for (const simd::Target target : available_targets()) {
    FloatArray serial(static_cast<std::int64_t>(expected.size()));
    FloatArray split(serial.size());
    SerialExecutor serial_executor;
    BackwardExecutor backward_executor;
    kernel(target, serial.data(), serial_executor);
    kernel(target, split.data(), backward_executor);
    std::int64_t i = 0;
    for (const double wanted : expected) {
      const bool is_close =
          is_same(serial[i], wanted) ||
          (std::isfinite(wanted) && std::abs(serial[i] - wanted) <= tolerance * (1 + std::abs(wanted)));
      if (!is_close || !is_same(serial[i], split[i])) {
        FAIL(std::string(to_string(target)), ": element ", i, " is ", serial[i], " (", split[i],
             " when split), expected ", wanted);
      }
      ++i;
    }
  }
}

}  // namespace opkit::test
