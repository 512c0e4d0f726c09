#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("the shape of a reduction") {
  check_types("ReduceSum(f32[a, b, 3], i64[2]{-1, 0})", "f32[1, b, 1]");
  check_types("ReduceMean@13<axes=[1], keepdims=0>(f32[a, b, 3])", "f32[a, 3]");
  check_types("ReduceMax<keepdims=0>(f32[a, b])", "f32[]");
  check_types("ReduceSum<noop_with_empty_axes=1>(f32[a, b], i64[0])", "f32[a, b]");
  check_types("ReduceSum(f32[a, 1, 3], i64[1])", "f32[?, 1, ?]");
  check_types("ReduceSum<keepdims=0>(f32[a, b, 3], i64[2])", "f32[?]");
  check_types("ReduceSum<keepdims=0>(f32[a, b], i64[n])", "f32[...]");
  check_error("ReduceSum(f32[2], i64[1]{1})", "axis 1 is out of range");
  check_error("ReduceSum(f32[2], i64[2])", "expected at most 1");
  check_error("ReduceSum@13<axes=[0]>(f32[2])", "no attribute axes");
}

TEST_CASE("reductions of floats") {
  check_run("ReduceSum(f32[2, 3, 2]{0..}, i64[2]{0, 2})", "f32[1, 3, 1]{14, 22, 30}");
  check_run("ReduceMean<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{2.5, 1.5, -1.5}");
  check_run("ReduceProd<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{4, -10, -18}");
  check_run("ReduceMin<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{1, -2, -6}");
  check_run("ReduceMax<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{4, 5, 3}");
  check_run("ReduceL1<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{5, 7, 9}");
  check_run("ReduceL2<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})",
            "f32[3]{4.123106, 5.385165, 6.708204}");
  check_run("ReduceSumSquare<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})", "f32[3]{17, 29, 45}");
  check_run("ReduceLogSum<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})",
            "f32[3]{1.609438, 1.098612, nan}");
  check_run("ReduceLogSumExp<keepdims=0>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[1]{0})",
            "f32[3]{4.048587, 5.000911, 3.000123}");
  check_run("ReduceLogSumExp(f32[3, 2]{1000, 1000, -inf, -inf, inf, 1}, i64[1]{1})",
            "f32[3, 1]{1000.6931, -inf, inf}");
  check_run("ReduceMax(f32[3]{1, nan, 2})", "f32[1]{nan}");
  check_run("ReduceL1<noop_with_empty_axes=1>(f32[2]{-1, 2})", "f32[2]{1, 2}");
  check_run("ReduceSum(f32[]{3})", "f32[]{3}");
}

TEST_CASE("reductions of integers and booleans") {
  check_run("ReduceSum(i64[2]{9007199254740992, 1})", "i64[1]{9007199254740993}");
  check_run("ReduceMean(i32[2]{-2147483647, -2147483646})", "i32[1]{-2147483646}");
  check_run("ReduceL2(i32[2]{3, 5})", "i32[1]{5}");
  check_run("ReduceMin(bool[2, 2]{1, 0, 1, 1}, i64[1]{1})", "bool[2, 1]{0, 1}");
}

TEST_CASE("reductions of no elements") {
  check_run("ReduceSum(f32[0, 2]{}, i64[1]{0})", "f32[1, 2]{0, 0}");
  check_run("ReduceProd(i32[0]{})", "i32[1]{1}");
  check_run("ReduceMean(i32[0]{})", "i32[1]{0}");
  check_run("ReduceMax(f16[0]{})", "f16[1]{-inf}");
  check_run("ReduceMax(i8[0]{})", "i8[1]{-128}");
  check_run("ReduceMin(u8[0]{})", "u8[1]{255}");
  check_run("ReduceMax(bool[0]{})", "bool[1]{0}");
  check_run("ReduceLogSumExp(f32[0]{})", "f32[1]{-inf}");
}

TEST_CASE("CumSum and CumProd") {
  check_run("CumSum(f32[2, 2]{1, 2, 3, 4}, i32[]{0})", "f32[2, 2]{1, 2, 4, 6}");
  check_run("CumSum<exclusive=1, reverse=1>(i32[3]{1, 2, 3}, i64[]{-1})", "i32[3]{5, 3, 0}");
  check_run("CumProd<exclusive=1>(f64[3]{2, 3, 4}, i64[]{0})", "f64[3]{1, 2, 6}");
  check_error("CumSum(f32[2], i64[]{1})", "axis 1 is out of range");
  check_error("CumSum(f32[2], i64[2])", "expected one element");
}

}  // namespace opkit::test
