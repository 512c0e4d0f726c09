#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Trilu") {
  check_types("Trilu(f32[b, n, n])", "f32[b, n, n]");
  check_run("Trilu(i64[2, 2, 2]{1..})", "i64[2, 2, 2]{1, 2, 0, 4, 5, 6, 0, 8}");
  check_run("Trilu<upper=0>(f32[3, 3]{1..}, i64[]{-1})", "f32[3, 3]{0, 0, 0, 4, 0, 0, 7, 8, 0}");
  check_run("Trilu<upper=0>(f32[1, 2]{1..}, i64[]{9223372036854775807})", "f32[1, 2]{1, 2}");
  check_error("Trilu(f32[3])", "expected rank 2 or more");
}

TEST_CASE("EyeLike") {
  check_types("EyeLike<dtype=i32>(f32[n, 3])", "i32[n, 3]");
  check_run("EyeLike<k=1>(f32[2, 3]{5})", "f32[2, 3]{0, 1, 0, 0, 0, 1}");
  check_run("EyeLike<k=-1, dtype=bool>(f32[2, 2]{5})", "bool[2, 2]{0, 0, 1, 0}");
  check_error("EyeLike(f32[3])", "expected rank 2");
}

TEST_CASE("OneHot") {
  check_types("OneHot<axis=0>(i64[n], Size(f32[depth]), f16[2])", "f16[depth, n]");
  check_run("OneHot(i64[3]{0, -1, 3}, i64[]{3}, f32[2]{0, 5})", "f32[3, 3]{5, 0, 0, 0, 0, 5, 0, 0, 0}");
  check_run("OneHot<axis=0>(f32[2]{1.5, 0}, f32[1]{2.9}, i32[2]{7, 8})", "i32[2, 2]{7, 8, 8, 7}");
  check_error("OneHot(i64[1], i64[]{2}, f32[3])", "the number of values is 3, expected 2");
}

}  // namespace opkit::test
