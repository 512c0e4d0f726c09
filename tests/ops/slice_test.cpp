#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Slice infers exact lengths") {
  check_types("Slice(f32[n, 8], i64[1]{0}, i64[1]{9223372036854775807})", "f32[n, 8]");
  check_types("Slice(f32[n], i64[1]{0}, i64[1]{2147483647})", "f32[n]");
  check_types("Slice(f32[n], i64[1]{1}, i64[1]{9223372036854775807})", "f32[max(n - 1, 0)]");
  check_types("Slice(f32[n], i64[1]{0}, i64[1]{-1})", "f32[max(n - 1, 0)]");
  check_types("Slice(f32[n], i64[1]{-1}, i64[1]{9223372036854775807})", "f32[min(n, 1)]");
  check_types("Slice(f32[n], i64[1]{-1}, i64[1]{-9223372036854775808}, i64[1]{0}, i64[1]{-1})", "f32[n]");
  check_types("Slice(f32[n], i64[1]{0}, i64[1]{9223372036854775807}, _, i64[1]{2})", "f32[(n + 1) // 2]");
  check_types("Slice(f32[1, 512], i64[1]{0}, Shape(f32[seq]), i64[1]{1})", "f32[1, min(seq, 512)]");
  check_types("Slice(f32[4, 5], i64[1], i64[1], i64[1]{1})", "f32[4, ?]");
  check_types("Slice(f32[4, 5], i64[1]{0}, i64[1]{1}, i64[1])", "f32[?, ?]");
  check_types("Slice(Shape(f32[a, b, c]), i32[1]{-1}, i32[1]{0}, _, i32[1]{-1})", "i64[2]{c, b}");
  check_types("(x: f32[n]) { return Slice(x, i64[1]{0}, Sub(Shape(x), i64[1]{1})) }", "f32[max(n - 1, 0)]");
  check_types("(x: f32[n]) { return Slice(x, Neg(Shape(x)), i64[1]{9223372036854775807}) }", "f32[n]");
  check_conditions("Slice(f32[512], Neg(Shape(f32[seq])), i64[1]{512})", "seq >= 1");
}

TEST_CASE("Slice runs") {
  check_run("Slice(i32[3, 4]{0..}, i64[2]{1, 0}, i64[2]{9, -1}, _, i64[2]{1, 2})", "i32[2, 2]{4, 6, 8, 10}");
  check_run("Slice(i32[3, 4]{0..}, i64[2]{9, -2}, i64[2]{-9, 0}, i64[2]{-1, 0}, i64[2]{-2, -1})",
            "i32[1, 2]{7, 5}");
  check_run("Slice(i32[3]{0..}, i64[1]{-9}, i64[1]{-9}, _, i64[1]{-1})", "i32[1]{0}");
  check_run("Slice(i32[3]{0..}, i64[1]{2}, i64[1]{-9}, _, i64[1]{-9223372036854775808})", "i32[1]{2}");
  check_run("Slice(i32[3]{0..}, i64[1]{1}, i64[1]{9}, _, i64[1]{9223372036854775807})", "i32[1]{1}");
  check_run("Slice(i32[0]{}, i64[1]{-1}, i64[1]{-9}, _, i64[1]{-1})", "i32[0]{}");
  check_run("Slice@9<starts=[1], ends=[3], axes=[1]>(f32[2, 3]{0..})", "f32[2, 2]{1, 2, 4, 5}");
  check_error("Slice(f32[3], i64[1]{0}, i64[1]{1}, _, i64[1]{0})", "expected none to be 0");
  check_error("Slice(f32[3], i64[1]{0}, i64[2]{1, 1})", "input 2 is i64[2], expected 1 elements");
  check_error("Slice(f32[3], i64[2]{0, 0}, i64[2]{1, 1})", "axis 1 is out of range");
}

}  // namespace opkit::test
