#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Range") {
  check_types("Range(i64[]{0}, Size(f32[seq]), i64[]{1})", "i64[seq]");
  check_types("Range(Size(f32[past]), Add(Size(f32[past]), Size(f32[seq])), i64[]{1})", "i64[seq]");
  check_types("Range(Size(f32[n]), i64[]{0}, i64[]{-2})", "i64[(n + 1) // 2]");
  check_types("Range(f32[]{0}, Cast<to=f32>(Size(f32[n])), f32[]{0.25})", "f32[4 * n]");
  check_types("Range(Size(f32[n]), Add(Size(f32[n]), i64[]{2}), i64[]{1})", "i64[2]{n, n + 1}");
  check_types("Range(i64[]{0}, i64[], i64[]{1})", "i64[?]");
  check_run("Range(i32[]{10}, i32[]{4}, i32[]{-4})", "i32[2]{10, 6}");
  check_run("Range(f32[]{1}, f32[]{2}, f32[]{0.3})", "f32[4]{1, 1.3, 1.6, 1.9}");
  check_run("Range(f32[]{-0.2}, f32[]{0.1}, f32[]{0.1})", "f32[3]{-0.2, -0.1, 0}");
  check_run("Range(i16[]{3}, i16[]{3}, i16[]{1})", "i16[0]{}");
  check_run("Range(f16[]{0}, f16[]{1}, f16[]{0.5})", "f16[2]{0, 0.5}");
  check_run("Range(i64[]{-9223372036854775808}, i64[]{9223372036854775807}, i64[]{9223372036854775807})",
            "i64[3]{-9223372036854775808, -1, 9223372036854775806}");
  check_error("Range(i64[]{0}, i64[]{1}, i64[]{0})", "its delta is 0");
  check_error("Range(i64[2], i64[], i64[])", "expected one element");
}

}  // namespace opkit::test
