// What the tests of products, convolutions and pooling share.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <random>
#include <vector>

#include "opkit/core/integer.hpp"
#include "opkit/kernels/image_window.hpp"
#include "opkit/simd/activation.hpp"
#include "support/backward_executor.hpp"
#include "support/targets.hpp"

namespace opkit::test {

/// Seeded sizes and data.
class Dice {
 public:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }

  bool flip() { return between(0, 1) == 1; }

  /// In [-1, 1].
  std::vector<float> floats(std::int64_t count) {
    std::vector<float> values(to_size(count));
    for (float& value : values) value = static_cast<float>(between(-1000, 1000)) / 1000;
    return values;
  }

  /// Pixels as after a ReLU: half of the channels are zero but for a rare pixel.
  std::vector<float> sparse_pixels(std::int64_t count, std::int64_t channels) {
    std::vector<float> values = floats(count * channels);
    for (std::int64_t channel = 0; channel < channels; ++channel) {
      if (flip()) continue;
      for (std::int64_t pixel = 0; pixel < count; ++pixel) {
        if (between(0, 199) > 0) values[to_size(pixel * channels + channel)] = 0;
      }
    }
    return values;
  }

  /// None, one that kernels apply in registers, or one that they apply afterwards.
  simd::Activation activation() {
    switch (between(0, 2)) {
      case 0: return {};
      case 1: return simd::Activation::clamp(-0.5F, 2);
      default: return {.kind = simd::Activation::Kind::leaky_relu, .alpha = 0.25F};
    }
  }

  /// An axis with that window, a drawn size and padding, and at least one output.
  kernels::ImageAxis axis(std::int64_t kernel, std::int64_t stride, std::int64_t dilation,
                          std::int64_t most_inputs) {
    kernels::ImageAxis axis{between(1, most_inputs), 0, kernel, stride, dilation, between(0, kernel),
                            between(0, kernel)};
    const std::int64_t padding = axis.pad_before + axis.pad_after;
    const std::int64_t span = (kernel - 1) * dilation + 1;
    axis.input = std::max(axis.input, span - padding);
    axis.output = (axis.input + padding - span) / stride + 1;
    return axis;
  }

  kernels::ImageAxis any_axis(std::int64_t most_inputs) {
    const std::int64_t kernel = between(1, 4);
    const std::int64_t stride = between(1, 3);
    return axis(kernel, stride, between(1, 3), most_inputs);
  }

 private:
  std::minstd_rand engine_{1};
};

/// For the kinds that `Dice` gives.
inline double activated(const simd::Activation& activation, double x) {
  if (activation.kind == simd::Activation::Kind::clamp)
    return std::clamp<double>(x, activation.alpha, activation.beta);
  if (activation.kind == simd::Activation::Kind::leaky_relu) return x < 0 ? activation.alpha * x : x;
  return x;
}

/// A copy of floats at an odd address, as in a mapped file.
class Misaligned {
 public:
  explicit Misaligned(const std::vector<float>& values) : bytes_(values.size() * sizeof(float) + 1) {
    if (!values.empty()) std::memcpy(&bytes_[1], values.data(), values.size() * sizeof(float));
  }

  const void* data() const { return bytes_.data() + 1; }

 private:
  std::vector<char> bytes_;
};

inline float at(const std::vector<float>& values, std::int64_t index) { return values[to_size(index)]; }

/// `run(executor)` must come close to `expected`, and give the same bits on any number of threads.
template <class Run>
void check_runs(const std::vector<float>& expected, double tolerance, const Run& run) {
  SerialExecutor serial;
  BackwardExecutor backward;
  const std::vector<float> actual = run(serial);
  REQUIRE(actual.size() == expected.size());
  std::int64_t wrong = 0;
  for (std::size_t i = 0; i < actual.size(); ++i)
    wrong += std::abs(actual[i] - expected[i]) <= tolerance ? 0 : 1;
  CHECK(wrong == 0);
  CHECK((run(backward) == actual));
}

/// Rounding errors in a sum of `depth` products of numbers in [-1, 1] stay well below this.
inline double sum_tolerance(std::int64_t depth) { return 2e-7 * static_cast<double>(depth + 4); }

}  // namespace opkit::test
