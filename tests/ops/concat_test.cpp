#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Concat") {
  check_types("Concat<axis=-2>(f32[b, past, 8], f32[b, seq, 8])", "f32[b, past + seq, 8]");
  check_types("Concat<axis=0>(Shape(f32[n]), i64[1], i64[1]{-1})", "i64[3]{n, ?, -1}");
  check_run("Concat<axis=1>(u8[2, 1]{1, 4}, u8[2, 0]{}, u8[2, 2]{2, 3, 5, 6})", "u8[2, 3]{1..}");
  check_error("Concat<axis=0>(f32[1, 2], f32[1, 3])", "differ on axis 1");
  check_error("Concat<axis=0>(f32[1], i32[1])", "is i32, expected f32");
  check_error("Concat(f32[1])", "attribute axis is missing");
}

}  // namespace opkit::test
