#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("broadcasting") {
  check_types("Add(f32[batch, 1, 4], f32[seq, 1])", "f32[batch, seq, 4]");
  check_types("Add(f32[a], f32[b])", "f32[broadcast(a, b)]");
  check_types("Less(f32[...], f32[2])", "bool[...]");
  check_run("Add(f32[2, 1, 2]{0..}, f32[3, 1]{0..})", "f32[2, 3, 2]{0, 1, 1, 2, 2, 3, 2, 3, 3, 4, 4, 5}");
  check_run("Sub(i32[2, 2, 2]{0..}, i32[2, 1, 2]{0..})", "i32[2, 2, 2]{0, 0, 2, 2, 2, 2, 4, 4}");
  check_run("Mul(f64[]{2}, f64[]{3})", "f64[]{6}");
  check_run("Add(f32[0, 1]{}, f32[2]{1, 2})", "f32[0, 2]{}");
  check_error("Add(f32[2], f32[3])", "do not broadcast");
  check_error("Add(f32[2], f64[2])", "expected f32");
}

TEST_CASE("broadcasting before opset 7") {
  check_run("Add@6<broadcast=1, axis=0>(f32[2, 2]{0..}, f32[2]{10, 20})", "f32[2, 2]{10, 11, 22, 23}");
  check_run("Less@1<broadcast=1>(f32[2, 2]{0..}, f32[2]{1, 1})", "bool[2, 2]{1, 0, 0, 0}");
  check_error("Add@6<broadcast=1, axis=1>(f32[2, 2], f32[2, 2])", "does not fit");
  check_error("Add@7<broadcast=1>(f32[2], f32[2])", "no attribute broadcast");
}

TEST_CASE("integers wrap") {
  check_run("Add(u8[1]{200}, u8[1]{100})", "u8[1]{44}");
  check_run("Sub(u32[1]{0}, u32[1]{1})", "u32[1]{4294967295}");
  check_run("Sub(u64[1]{0}, u64[1]{1})", "u64[1]{18446744073709551615}");
  check_run("Mul(i32[1]{65536}, i32[1]{32768})", "i32[1]{-2147483648}");
  check_run("Add(i64[1]{9223372036854775807}, i64[1]{1})", "i64[1]{-9223372036854775808}");
}

TEST_CASE("Div and Mod") {
  check_run("Div(i32[4]{7, -7, 7, -7}, i32[4]{2, 2, -2, -2})", "i32[4]{3, -3, -3, 3}");
  check_run("Div(i64[2]{-9223372036854775808, 9007199254740993}, i64[2]{-1, 1})",
            "i64[2]{-9223372036854775808, 9007199254740993}");
  check_run("Div(f32[2]{1, 0}, f32[]{0})", "f32[2]{inf, nan}");
  check_run("Mod(i16[4]{7, -7, 7, -7}, i16[4]{3, 3, -3, -3})", "i16[4]{1, 2, -2, -1}");
  check_run("Mod<fmod=1>(i64[3]{-7, 7, -9223372036854775808}, i64[3]{3, -3, -1})", "i64[3]{-1, 1, 0}");
  check_run("Mod<fmod=1>(f32[2]{-7.5, 7.5}, f32[]{2})", "f32[2]{-1.5, 1.5}");
  check_error("Div(i32[2]{1, 2}, i32[2]{1, 0})", "integer division by zero");
  check_error("Mod(u8[1]{1}, u8[1]{0})", "integer division by zero");
  check_error("Mod(f32[2], f32[2])", "attribute fmod is 0");
}

TEST_CASE("Pow") {
  check_run("Pow(f32[3]{4, -3, -2}, f32[3]{0.5, 2, 3})", "f32[3]{2, 9, -8}");
  check_run("Pow(f16[2]{2, -2}, i8[]{-1})", "f16[2]{0.5, -0.5}");
  check_run("Pow(i64[4]{3, 2, -1, 0}, i64[4]{39, -1, -3, 0})", "i64[4]{4052555153018976267, 0, -1, 1}");
  check_run("Pow(i32[1]{10}, f32[]{0.5})", "i32[1]{3}");
}

TEST_CASE("comparison and logic") {
  check_run("Equal(f32[2]{nan, 1}, f32[2]{nan, 1})", "bool[2]{0, 1}");
  check_run("Equal(bool[2]{0, 1}, bool[]{1})", "bool[2]{0, 1}");
  check_run(R"(Equal(string[2]{"a", "b"}, string[]{"b"}))", "bool[2]{0, 1}");
  check_run("Greater(u64[2]{18446744073709551615, 0}, u64[]{1})", "bool[2]{1, 0}");
  check_run("LessOrEqual(f64[4]{0, 1, 2, nan}, f64[]{1})", "bool[4]{1, 1, 0, 0}");
  check_run("LessOrEqual(i8[3]{0, 1, 2}, i8[]{1})", "bool[3]{1, 1, 0}");
  check_run("GreaterOrEqual(f32[4]{0, 1, 2, nan}, f32[]{1})", "bool[4]{0, 1, 1, 0}");
  check_run("GreaterOrEqual(u64[3]{0, 1, 2}, u64[]{1})", "bool[3]{0, 1, 1}");
  check_run("And(bool[2, 1]{0, 1}, bool[2]{0, 1})", "bool[2, 2]{0, 0, 0, 1}");
  check_run("Or(bool[2, 1]{0, 1}, bool[2]{0, 1})", "bool[2, 2]{0, 1, 1, 1}");
  check_run("Xor(bool[2, 1]{0, 1}, bool[2]{0, 1})", "bool[2, 2]{0, 1, 1, 0}");
}

TEST_CASE("bits") {
  check_run("BitwiseAnd(i8[1]{-2}, i8[1]{7})", "i8[1]{6}");
  check_run("BitwiseOr(u16[1]{12}, u16[1]{10})", "u16[1]{14}");
  check_run("BitwiseXor(u64[1]{12}, u64[1]{10})", "u64[1]{6}");
  check_run(R"(BitShift<direction="LEFT">(u8[3]{129}, u8[3]{1, 8, 200}))", "u8[3]{2, 0, 0}");
  check_run(R"(BitShift<direction="RIGHT">(u64[2]{18446744073709551615}, u64[2]{63, 64}))", "u64[2]{1, 0}");
  check_error("BitShift(u8[1], u8[1])", "attribute direction is missing");
}

TEST_CASE("Min, Max, Sum and Mean") {
  check_run("Min(f32[3]{1, nan, 5}, f32[3]{nan, 2, 3})", "f32[3]{nan, nan, 3}");
  check_run("Max(i8[2]{1, 9}, i8[]{3}, i8[2, 1]{0, 5})", "i8[2, 2]{3, 9, 5, 9}");
  check_run("Max(f32[1]{4})", "f32[1]{4}");
  check_run("Sum(f32[2]{1, 2}, f32[]{3}, f32[2]{5, 6})", "f32[2]{9, 11}");
  check_run("Mean(f16[1]{60000}, f16[1]{60000})", "f16[1]{60000}");
}

TEST_CASE("Where") {
  check_types("Where(bool[n, 1], f32[], f32[m])", "f32[n, m]");
  check_run("Where(bool[2, 1]{1, 0}, i16[2]{1, 2}, i16[]{9})", "i16[2, 2]{1, 2, 9, 9}");
  check_run(R"(Where(bool[2]{0, 1}, string[]{"a"}, string[2]{"b", "c"}))", R"(string[2]{"b", "a"})");
}

}  // namespace opkit::test
