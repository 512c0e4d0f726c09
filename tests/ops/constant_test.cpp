#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Constant") {
  check_run("Constant<value=f16[2]{1, 2}>()", "f16[2]{1, 2}");
  check_run("Constant<value_ints=[4, 5]>()", "i64[2]{4, 5}");
  check_run("Constant<value_float=0.5>()", "f32[]{0.5}");
  check_run(R"(Constant<value_strings=["a", "b"]>())", R"(string[2]{"a", "b"})");
  check_error("Constant()", "it has no value");
  check_error("Constant<value_int=1, value_float=0.5>()", "expected one value");
}

TEST_CASE("ConstantOfShape") {
  check_types("ConstantOfShape(Shape(f32[batch, 3]))", "f32[batch, 3]");
  check_run("ConstantOfShape<value=i32[1]{7}>(i64[2]{2, 3})", "i32[2, 3]{7}");
  check_run("ConstantOfShape<value=i4[1]{-3}>(i64[1]{5})", "i4[5]{-3}");
  check_run("ConstantOfShape(i64[0]{})", "f32[]{0}");
  check_run("ConstantOfShape(i64[2]{2, 0})", "f32[2, 0]{}");
  check_error("ConstantOfShape(i64[1]{-2})", "would have the shape [-2]");
}

TEST_CASE("Shape and Size") {
  check_types("Shape(f32[batch, 3])", "i64[2]{batch, 3}");
  check_types("Shape<start=-2, end=9>(f32[2, 3, n])", "i64[2]{3, n}");
  check_types("Shape<start=2, end=1>(f32[2, 3, 4])", "i64[0]");
  check_types("Shape(f32[...])", "i64[?]");
  check_types("Size(f32[n, 3])", "i64[]{3 * n}");
  check_run("Shape(Reshape(f32[6]{0}, i64[2]{2, 3}))", "i64[2]{2, 3}");
  check_run("Size(Reshape(f32[6]{0}, i64[2]{2, 3}))", "i64[]{6}");
}

}  // namespace opkit::test
