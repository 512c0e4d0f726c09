#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Expand") {
  check_types("Expand(f32[n, 1], i64[3]{2, 1, 4})", "f32[2, n, 4]");
  check_types("Expand(f32[1, 1], Shape(f32[a, b]))", "f32[a, b]");
  check_types("Expand(f32[3, 1], i64[3])", "f32[?, 3, ?]");
  check_types("Expand(Shape(f32[a, b]), i64[2]{2, 1})", "i64[2, 2]{a, b, a, b}");
  check_run("Expand(i32[2, 1]{1, 2}, i64[3]{2, 1, 3})", "i32[2, 2, 3]{1, 1, 1, 2, 2, 2, 1, 1, 1, 2, 2, 2}");
  check_run("Expand(f64[]{3}, i64[2]{2, 50})", "f64[2, 50]{3}");
  check_run("Expand(f32[1]{3}, i64[1]{0})", "f32[0]{}");
  check_error("Expand(f32[2], i64[1]{3})", "do not broadcast");
  check_error("Expand(f32[1], i64[1]{-1})", "expected no negative size");
}

TEST_CASE("Tile") {
  check_types("Tile(f32[n, 3], i64[2]{2, 0})", "f32[2 * n, 0]");
  check_types("Tile(Shape(f32[a, b]), i64[1]{2})", "i64[4]{a, b, a, b}");
  check_run("Tile(u8[2, 2]{1..}, i64[2]{2, 3})",
            "u8[4, 6]{1, 2, 1, 2, 1, 2, 3, 4, 3, 4, 3, 4, 1, 2, 1, 2, 1, 2, 3, 4, 3, 4, 3, 4}");
  check_run("Tile@1(f32[1, 2]{1, 2}, !f32[]{2}, !f32[]{1})", "f32[1, 4]{1, 2, 1, 2}");
  check_same("Tile(f32[2, 2, 2, 2, 2], !i64[5]{2, 2, 2, 2, 2})",
             "Tile(Tile(f32[2, 2, 2, 2, 2], !i64[5]{2, 2, 1, 1, 1}), !i64[5]{1, 1, 2, 2, 2})");
  check_error("Tile(f32[2], i64[2]{1, 1})", "expected 1 elements");
  check_error("Tile(f32[0], i64[1]{-1})", "expected none to be negative");
}

}  // namespace opkit::test
