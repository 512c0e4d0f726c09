#include "opkit/kernels/arg_extreme.hpp"

#include "kernels/float_checks.hpp"

namespace opkit::test::arg_extreme {

void check(const kernels::AxisSplit& split, const FloatArray& x) {
  for (const bool largest : {true, false}) {
    std::vector<std::int64_t> expected(to_size(split.outer * split.inner));
    kernels::reference::find_extremes({split, largest}, x.data(), expected.data());
    for (const simd::Target target : available_targets()) {
      BackwardExecutor executor;
      std::vector<std::int64_t> found(expected.size(), -1);
      kernels::find_arg_extremes({target, largest, split}, x.data(), found.data(), executor);
      CHECK(found == expected);
    }
  }
}

TEST_CASE("SIMD kernels find the extremes that the reference does, among ties, infinities and NaN") {
  for (const std::int64_t length : {1, 5, 16, 17, 101, 700}) {
    for (const std::int64_t inner : {1, 3, 19, 260}) {
      const kernels::AxisSplit split{inner == 1 ? 40 : 1, length, inner};
      FloatArray x = FloatArray::random(split.outer * length * inner, 1, 100);
      check(split, x);
      for (std::int64_t i = 0; i < x.size(); ++i) x[i] = i % 7 == 0 ? NAN : std::round(x[i]);
      check(split, x);
      for (std::int64_t i = 0; i < x.size(); ++i) x[i] = i % 7 == 0 ? NAN : -INFINITY;
      check(split, x);
    }
  }
}

}  // namespace opkit::test::arg_extreme
