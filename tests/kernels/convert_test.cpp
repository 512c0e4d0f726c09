#include "opkit/kernels/convert.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "support/targets.hpp"

namespace opkit::test::convert {

/// Random bits, after a stretch that as floats is of ordinary size.
std::vector<std::uint32_t> some_elements() {
  std::mt19937 random(1);
  std::vector<std::uint32_t> words(1003);
  for (std::size_t k = 0; k < words.size(); ++k) {
    const auto bits = static_cast<std::uint32_t>(random());
    words[k] = k < 300 ? std::bit_cast<std::uint32_t>(static_cast<float>(bits % 8000) / 8 - 400) : bits;
  }
  std::fill_n(words.begin() + 100, 5, 0);
  words[106] = std::bit_cast<std::uint32_t>(-0.0F);
  return words;
}

TEST_CASE("SIMD casts give the bits of the reference ones") {
  using enum DType;
  const std::vector<std::uint32_t> x = some_elements();
  SerialExecutor executor;
  for (const DType from : {f32, f16, bf16, i64, i32, u8, i8, boolean}) {
    for (const DType to : {f32, f16, bf16, i64, i32, u8, boolean}) {
      if (!kernels::is_common_conversion(from, to)) continue;
      const std::int64_t count = std::ssize(x) / (from == i64 || to == i64 ? 2 : 1);
      std::vector<std::uint32_t> expected(x.size());
      kernels::reference::cast_elements({count, from, to}, x.data(), expected.data());
      for (const simd::Target target : available_targets()) {
        std::vector<std::uint32_t> y(x.size());
        kernels::apply_conversion({target, from, to, count}, reinterpret_cast<const std::byte*>(x.data()),
                                  reinterpret_cast<std::byte*>(y.data()), executor);
        CHECK(y == expected);
      }
    }
  }
}

}  // namespace opkit::test::convert
