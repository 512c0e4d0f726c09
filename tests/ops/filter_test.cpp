#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("NonZero") {
  check_types("NonZero(f32[a, b])", "i64[2, ?]");
  check_run("NonZero(f32[2, 2]{1, -0.0, 0, 2})", "i64[2, 2]{0, 1, 0, 1}");
  check_run("NonZero(Equal(Mod(i32[3, 2, 100]{0..}, i32[]{255}), i32[]{1}))",
            "i64[3, 3]{0, 1, 2, 0, 0, 1, 1, 56, 11}");
  check_run("NonZero(bool[2]{0, 0})", "i64[1, 0]{}");
  check_run("NonZero(i32[]{3})", "i64[0, 1]{}");
  check_run(R"(NonZero(string[2]{"", "a"}))", "i64[1, 1]{1}");
}

TEST_CASE("Compress") {
  check_types("Compress<axis=1>(f32[n, 5], bool[5])", "f32[n, ?]");
  check_types("Compress<axis=1>(f32[n, 5], bool[3]{1, 0, 1})", "f32[n, 2]");
  check_run("Compress<axis=-1>(i32[2, 3]{0..}, bool[2]{0, 1})", "i32[2, 1]{1, 4}");
  check_run("Compress(f32[2, 2]{0..}, bool[5]{1, 0, 0, 1, 1})", "f32[2]{0, 3}");
  check_error("Compress(f32[2], bool[1, 2])", "expected rank 1");
}

TEST_CASE("Unique") {
  check_types("Unique<axis=0>(f32[n, 2])*4", "f32[?, 2]; i64[?]; i64[n]; i64[?]");
  check_run("Unique(f32[5]{2, 1, 1, 3, 2})*4",
            "f32[3]{1, 2, 3}; i64[3]{1, 0, 3}; i64[5]{1, 0, 0, 2, 1}; i64[3]{2, 2, 1}");
  check_run("Unique<sorted=0>(i64[5]{2, 1, 1, 3, 2})*4",
            "i64[3]{2, 1, 3}; i64[3]{0, 1, 3}; i64[5]{0, 1, 1, 2, 0}; i64[3]{2, 2, 1}");
  check_run("Unique<axis=1>(i8[2, 3]{1, -1, 1, 2, 5, 2})*4",
            "i8[2, 2]{-1, 1, 5, 2}; i64[2]{1, 0}; i64[3]{1, 0, 1}; i64[2]{1, 2}");
  check_run(R"(Unique(string[3]{"b", "a", "b"}))", R"(string[2]{"a", "b"})");
  check_run("Unique(f32[0]{})*2", "f32[0]{}; i64[0]{}");
}

}  // namespace opkit::test
