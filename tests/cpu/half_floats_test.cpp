// Half floats stay in f32 between ops. 2048 + 1 is not an f16, and rounds to 2048.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("half floats are not rounded between ops, even if they are moved") {
  check_runs("(x: f16[2]) { return Sub(Add(x, f16[]{1}), x) }", {{"f16[2]{2048, 1}", "f16[2]{1, 1}"}});
  check_runs("(x: f16[1, 1]) { return Sub(Transpose(Add(x, f16[]{1})), x) }",
             {{"f16[1, 1]{2048}", "f16[1, 1]{1}"}});
  check_tuned("Exp(Transpose(Neg(f16[n, 7])))", "cast.simd; math.simd; transpose.simd; math.simd; cast.simd");
}

TEST_CASE("half floats are rounded by a Cast and as outputs") {
  check_runs("(x: f16[1]) { y = Add(x, f16[]{1}) return y, Cast<to=f32>(y) }",
             {{"f16[1]{2048}", "f16[1]{2048}; f32[1]{2048}"}});
  check_runs("(x: f32[1]) { return Sub(Cast<to=f16>(x), f16[]{2048}) }", {{"f32[1]{2049}", "f16[1]{0}"}});
}

TEST_CASE("half floats that are only moved are not widened") {
  check_tuned("Concat<axis=0>(f16[n, 7], Neg(f16[1, 7]))", "cast.simd; math.simd; cast.simd; concat");
}

}  // namespace opkit::test
