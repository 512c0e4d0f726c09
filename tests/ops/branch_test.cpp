#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("If joins the types of its branches") {
  check_types("If<then_branch={return f32[n, 2]}, else_branch={return f32[n, 3]}>(bool[])", "f32[n, ?]");
  check_types("If<then_branch={return f32[n]}, else_branch={return f32[n, 1]}>(bool[])", "f32[...]");
  check_types("If<then_branch={return f32[n]}, else_branch={return f32[n, 1]}>(bool[]{0})", "f32[n, 1]");
  check_types("If<then_branch={return Shape(f32[n, 2])}, else_branch={return Shape(f32[n, 3])}>(bool[1])",
              "i64[2]{n, ?}");
  check_error("If<then_branch={return f32[2]}, else_branch={return i32[2]}>(bool[])",
              "output 0 is f32[2] in then_branch and i32[2] in else_branch");
  check_error("If<then_branch={return f32[2]}, else_branch={return f32[2]}>(bool[])*2",
              "then_branch has 1 outputs, expected 2");
  check_error("If<then_branch={return f32[2]}, else_branch={return f32[2]}>(bool[2])", "expected one element");
}

TEST_CASE("Only a branch that is sure to run puts conditions on the model") {
  check_conditions(
      "If<then_branch={return Reshape(f32[n], i64[2]{-1, 4})}, else_branch={return f32[1, 4]}>"
      "(bool[]{1})",
      "n % 4 == 0");
  check_conditions(
      "If<then_branch={return Reshape(f32[n], i64[2]{-1, 4})}, else_branch={return f32[1, 4]}>"
      "(bool[])",
      "");
}

TEST_CASE("A branch that is invalid for the sizes is an error only if it runs") {
  check_run(R"({ c = bool[]{0}  x = f32[2]{1, 2}
                 return If<then_branch={return Squeeze(x, !i64[1]{0})}, else_branch={return x}>(c) })",
            "f32[2]{1, 2}");
  check_error("If<then_branch={return Squeeze(f32[2], i64[1]{0})}, else_branch={return f32[2]}>(bool[]{1})",
              "is not of size 1");
}

TEST_CASE("Branches read values of every enclosing graph") {
  check_run(R"({ outer = bool[]{1}  inner = bool[]{0}  x = i32[1]{1}
                 y = Concat<axis=0>(x, x)
                 a, b = If<else_branch={return x, y}, then_branch={
                   z = Concat<axis=0>(y, i32[1]{5})
                   return If<then_branch={return y}, else_branch={return Concat<axis=0>(z, y)}>(inner), z
                 }>(outer)
                 return Concat<axis=0>(a, y), b })",
            "i32[7]{1, 1, 5, 1, 1, 1, 1}; i32[3]{1, 1, 5}");
  check_run(R"({ c = bool[]{1}  x = string[1]{"ab"}
                 return If<then_branch={return Concat<axis=0>(x, x)}, else_branch={return x}>(c) })",
            R"(string[2]{"ab", "ab"})");
}

}  // namespace opkit::test
