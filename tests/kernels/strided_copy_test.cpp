#include <doctest/doctest.h>

#include <cstddef>
#include <cstdint>
#include <random>
#include <vector>

#include "opkit/core/tensor_view.hpp"
#include "opkit/kernels/reference/strided_copy.hpp"

namespace opkit::test {

TEST_CASE("a strided copy agrees with one loop per axis") {
  std::mt19937 random(1);
  const auto pick = [&](Span<std::int64_t> choices) {
    return choices[static_cast<std::int64_t>(random() % to_size(choices.size()))];
  };
  constexpr std::int64_t reach = 1 << 18;  // of any walk below, in either direction
  std::vector<std::byte> memory(2 * reach);
  for (std::byte& byte : memory) byte = static_cast<std::byte>(random());
  const std::byte* source = memory.data() + reach;

  for (int trial = 0; trial < 200; ++trial) {
    const std::int64_t element = pick({1, 2, 4, 8, 16});
    Ints sizes;
    Ints strides;
    kernels::StridedCopy copy{.run_bytes = element};
    for (int axis = 0; axis < 3; ++axis) {
      sizes.push_back(pick({1, 2, 3, 3, 35}));
      strides.push_back(element * pick({0, 1, 1, -1, 2, 3, 35, -70}));
      REQUIRE(copy.wrap(sizes.back(), strides.back()));
    }

    std::vector<std::byte> expected;
    for (std::int64_t k = 0; k < element_count(sizes); ++k) {
      const std::byte* first = source + k % sizes[0] * strides[0] + k / sizes[0] % sizes[1] * strides[1] +
                               k / sizes[0] / sizes[1] * strides[2];
      expected.insert(expected.end(), first, first + element);
    }
    std::vector<std::byte> found(expected.size());
    SerialExecutor serial;
    kernels::copy_strided(copy, source, found.data(), serial);
    CAPTURE(trial);
    CHECK((found == expected));
  }
}

}  // namespace opkit::test
