#include <string>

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

TEST_CASE("large tensors are joined and cut a band of rows at a time") {
  const char* const inputs = "(a: f32[9001, 5], b: f32[9001, 3]) { ";
  const auto with = [&](const char* body) { return std::string(inputs) + body + " }"; };
  check_same(with("return Concat<axis=1>(a, b)"),
             with("return Add(Pad(a, !i64[4]{0, 0, 0, 3}), Pad(b, !i64[4]{0, 5, 0, 0}))"));
  check_same(with("left, right = Split<axis=1>(a, !i64[2]{2, 3}) return Sub(right, b), left"),
             with("return Sub(Gather<axis=1>(a, !i64[3]{2, 3, 4}), b), Gather<axis=1>(a, !i64[2]{0, 1})"));
  check_tuned(with("return Concat<axis=1>(a, b)"));
}

TEST_CASE("Split") {
  check_types("Split<axis=-1, num_outputs=2>(f32[n, 7])*2", "f32[n, 4]; f32[n, 3]");
  check_types("Split<num_outputs=2>(f32[n])*2", "f32[(n + 1) // 2]; f32[n // 2]");
  check_types("Split(f32[5, 2], i64[2])*2", "f32[?, 2]; f32[?, 2]");
  check_types("Split(Shape(f32[a, b, c]), i64[2]{1, 2})*2", "i64[1]{a}; i64[2]{b, c}");
  check_conditions("Split@13(f32[n])*3", "n % 3 == 0");
  check_run("Split<axis=1>(i32[2, 3]{0..}, i64[3]{1, 0, 2})*3",
            "i32[2, 1]{0, 3}; i32[2, 0]{}; i32[2, 2]{1, 2, 4, 5}");
  check_run("Split<num_outputs=3>(f32[5]{0..})*3", "f32[2]{0, 1}; f32[2]{2, 3}; f32[1]{4}");
  check_run("Split@11<split=[2, 1]>(f32[3]{0..})*2", "f32[2]{0, 1}; f32[1]{2}");
  check_run("Split@1(f32[3]{0..}, !f32[2]{1, 2})*2", "f32[1]{0}; f32[2]{1, 2}");
  check_error("Split(f32[3], i64[2]{1, 1})*2", "do not add up to 3");
  check_error("Split(f32[3], i64[2]{4, -1})*2", "expected none to be negative");
  check_error("Split(f32[4])*2", "neither input split nor attribute num_outputs");
  check_error("Split<num_outputs=3>(f32[4])*2", "it has 2 outputs");
  check_error("Split<num_outputs=4>(f32[5])*4", "does not split into 4 parts");
}

}  // namespace opkit::test
