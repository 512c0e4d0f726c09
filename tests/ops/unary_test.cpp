#include "opkit/core/text.hpp"
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("unary functions of floats") {
  struct Row {
    const char* op;
    const char* x;
    const char* y;
  };
  const Row rows[] = {
      {"Abs", "-2.5, 0.25, 4", "2.5, 0.25, 4"},
      {"Neg", "-2.5, 0.25, 4", "2.5, -0.25, -4"},
      {"Sign", "-0.75, 0, 0.5", "-1, 0, 1"},
      {"Floor", "-2.5, 0.25, 4", "-3, 0, 4"},
      {"Ceil", "-2.5, 0.25, 4", "-2, 1, 4"},
      {"Round", "-2.5, 1.5, 2.6", "-2, 2, 3"},
      {"Reciprocal", "-2.5, 0.25, 4", "-0.4, 4, 0.25"},
      {"Sqrt", "0.25, 1, 9", "0.5, 1, 3"},
      {"Exp", "-0.75, 0, 0.5", "0.4723666, 1, 1.648721"},
      {"Log", "0.25, 1, 9", "-1.386294, 0, 2.197225"},
      {"Erf", "-0.75, 0, 0.5", "-0.7111556, 0, 0.5204999"},
      {"Acosh", "1, 2, 9", "0, 1.316958, 2.887271"},
      {"Sin", "-0.75, 0, 0.5", "-0.6816388, 0, 0.4794255"},
      {"Cos", "-0.75, 0, 0.5", "0.7316889, 1, 0.8775826"},
      {"Tan", "-0.75, 0, 0.5", "-0.9315965, 0, 0.5463025"},
      {"Asin", "-0.75, 0, 0.5", "-0.8480621, 0, 0.5235988"},
      {"Acos", "-0.75, 0, 0.5", "2.418858, 1.570796, 1.047198"},
      {"Atan", "-0.75, 0, 0.5", "-0.6435011, 0, 0.4636476"},
      {"Sinh", "-0.75, 0, 0.5", "-0.8223167, 0, 0.5210953"},
      {"Cosh", "-0.75, 0, 0.5", "1.294683, 1, 1.127626"},
      {"Tanh", "-0.75, 0, 0.5", "-0.635149, 0, 0.4621172"},
      {"Asinh", "-0.75, 0, 0.5", "-0.6931472, 0, 0.4812118"},
      {"Atanh", "-0.75, 0, 0.5", "-0.9729551, 0, 0.5493061"},
  };
  for (const Row& row : rows) {
    for (const char* dtype : {"f32", "f64"})
      check_run(format("{}({}[3]{{}})", row.op, dtype, row.x), format("{}[3]{{}}", dtype, row.y));
    check_types(format("{}(f16[n, 0, 3])", row.op), "f16[n, 0, 3]");
  }
}

TEST_CASE("unary functions of integers") {
  check_run("Abs(i8[3]{-128, -3, 4})", "i8[3]{-128, 3, 4}");
  check_run("Abs(u64[1]{18446744073709551615})", "u64[1]{18446744073709551615}");
  check_run("Neg(i64[2]{-9223372036854775808, 9007199254740993})",
            "i64[2]{-9223372036854775808, -9007199254740993}");
  check_run("Sign(i32[3]{-7, 0, 7})", "i32[3]{-1, 0, 1}");
  check_run("Erf@9(i32[3]{-9, 1, 9})", "i32[3]{-1, 0, 1}");
  check_run("BitwiseNot(u8[2]{0, 200})", "u8[2]{255, 55}");
  check_run("Not(bool[2]{0, 1})", "bool[2]{1, 0}");
  check_error("Neg(u8[2])", "is u8, expected one of");
  check_error("Erf@13(i32[2])", "is i32, expected one of");
}

TEST_CASE("unary functions at the edges") {
  check_run("IsNaN(f16[3]{nan, inf, 1})", "bool[3]{1, 0, 0}");
  check_run("IsInf(f32[4]{nan, inf, -inf, 1})", "bool[4]{0, 1, 1, 0}");
  check_run("IsInf<detect_positive=0>(f64[2]{inf, -inf})", "bool[2]{0, 1}");
  check_run("Sign(f32[1]{nan})", "f32[1]{nan}");
  check_run("Sqrt(f32[0]{})", "f32[0]{}");
  check_types("Exp(f32[...])", "f32[...]");
  check_error("Sin@21(bf16[2])", "is bf16, expected one of");
  check_error("Round@10(f32[2])", "only from opset 11");
}

}  // namespace opkit::test
