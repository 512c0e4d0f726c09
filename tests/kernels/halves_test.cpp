#include "opkit/kernels/reference/halves.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "opkit/core/minifloat.hpp"

namespace opkit::test {
namespace {

namespace halves = kernels::reference::halves;

int wrong_widenings(DType dtype, std::uint32_t (*widen)(std::uint16_t)) {
  int wrong = 0;
  for (std::uint32_t code = 0; code <= UINT16_MAX; ++code) {
    const auto expected = static_cast<float>(Minifloat::of(dtype).decode(code));
    const std::uint32_t got = widen(static_cast<std::uint16_t>(code));
    const bool agrees = std::isnan(expected) ? std::isnan(std::bit_cast<float>(got))
                                             : got == std::bit_cast<std::uint32_t>(expected);
    if (!agrees) ++wrong;
  }
  return wrong;
}

/// Every tie of either type is a multiple of 2^12 in the bits of an f32. This tries each, and its neighbours.
int wrong_narrowings(DType dtype, std::uint16_t (*narrow)(std::uint32_t)) {
  int wrong = 0;
  for (std::uint32_t high = 0; high < 1U << 20; ++high) {
    for (const std::uint32_t bits : {(high << 12) - 1, high << 12, (high << 12) + 1}) {
      const std::uint32_t expected = Minifloat::of(dtype).encode(std::bit_cast<float>(bits));
      if (narrow(bits) != expected) ++wrong;
    }
  }
  return wrong;
}

}  // namespace

TEST_CASE("the quick conversions of half floats agree with the general ones") {
  CHECK(wrong_widenings(DType::f16, halves::from_f16) == 0);
  CHECK(wrong_widenings(DType::bf16, halves::from_bf16) == 0);
  CHECK(wrong_narrowings(DType::f16, halves::to_f16) == 0);
  CHECK(wrong_narrowings(DType::bf16, halves::to_bf16) == 0);
}

}  // namespace opkit::test
