#include "opkit/kernels/reference/fft.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

namespace opkit::test {

TEST_CASE("the FFT agrees with the sum that defines it, for each radix and for large primes") {
  using Number = kernels::Fft::Number;
  std::mt19937 random(1);
  std::uniform_real_distribution<double> part(-1, 1);
  for (const std::int64_t length : {1, 2, 3, 4, 5, 8, 17, 20, 34, 49, 64, 127, 143, 400}) {
    const kernels::Fft fft(length);
    std::vector<Number> table(to_size(fft.table_size()));
    std::vector<Number> work(to_size(fft.work_size()));
    fft.fill_table(table.data(), work.data());
    std::vector<Number> signal(to_size(length));
    for (Number& number : signal) number = {part(random), part(random)};
    std::copy(signal.begin(), signal.end(), work.begin());
    const Number* spectrum = fft.transform(table.data(), work.data());

    double error = 0;
    for (std::int64_t bin = 0; bin < length; ++bin) {
      Number difference = spectrum[bin];
      for (std::int64_t k = 0; k < length; ++k) {
        const double angle =
            -2 * std::numbers::pi * static_cast<double>(bin * k % length) / static_cast<double>(length);
        difference = difference - signal[to_size(k)] * Number{std::cos(angle), std::sin(angle)};
      }
      error += std::hypot(difference.real, difference.imaginary);
    }
    CAPTURE(length);
    CHECK(error < 1e-10);
  }
}

}  // namespace opkit::test
