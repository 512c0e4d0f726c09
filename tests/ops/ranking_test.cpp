#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("ArgMax and ArgMin") {
  check_types("ArgMax<axis=-1, keepdims=0>(f32[a, b])", "i64[a]");
  check_run("ArgMax(f32[2, 2]{1, 5, 3, 5})", "i64[1, 2]{1, 0}");
  check_run("ArgMin<axis=1, select_last_index=1>(u8[1, 3]{2, 2, 7})", "i64[1, 1]{1}");
  check_run("ArgMax<axis=1>(f32[0, 2]{})", "i64[0, 1]{}");
  check_error("ArgMax(f32[0, 2])", "axis 0 of f32[0, 2] is empty");
}

TEST_CASE("TopK") {
  check_types("TopK(f32[a, 9], i64[1])*2", "f32[a, ?]; i64[a, ?]");
  check_types("TopK@1<k=2, axis=0>(f32[5, n])*2", "f32[2, n]; i64[2, n]");
  check_conditions("TopK(f32[n], i64[1]{3})*2", "n >= 3");
  check_run("TopK(f32[5]{1, -2, nan, 1, 7}, i64[1]{4})*2", "f32[4]{nan, 7, 1, 1}; i64[4]{2, 4, 0, 3}");
  check_run("TopK<axis=0, largest=0>(i8[3, 2]{3, -1, -5, 4, 3, -1}, i64[1]{2})*2",
            "i8[2, 2]{-5, -1, 3, -1}; i64[2, 2]{1, 0, 0, 2}");
  // A few are found by insertion, and more by thinning out.
  check_same("(x: f32[3, 200]) { values, places = TopK(Round(Mul(x, !f32[]{9})), !i64[1]{5}) return places }",
             "(x: f32[3, 200]) { values, places = TopK(Round(Mul(x, !f32[]{9})), !i64[1]{20}) "
             "return Slice(places, !i64[1]{0}, !i64[1]{5}, !i64[1]{1}) }");
  check_run("TopK(f32[2]{1, 2}, i64[1]{0})*2", "f32[0]{}; i64[0]{}");
  check_error("TopK(f32[2], i64[1]{3})*2", "k is 3, expected 0 to 2");
  check_error("TopK(f32[2], i64[1]{-1})*2", "k is -1");
}

}  // namespace opkit::test
