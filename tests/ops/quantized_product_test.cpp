// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("MatMulInteger") {
  check_types("MatMulInteger(u8[batch, seq, 4], i8[4, 3], u8[], i8[3])", "i32[batch, seq, 3]");
  check_run("MatMulInteger(u8[1, 4]{255}, i8[4, 1]{-128})", "i32[1, 1]{-130560}");
  check_run("MatMulInteger(u8[2, 2]{207, 194, 210, 207}, u8[2, 2]{3, 157, 197, 53}, u8[1]{100}, u8[2]{3, 200})",
            "i32[2, 2]{18236, -18419, 20758, -20459}");
  check_run("MatMulInteger(i8[2, 2]{1..}, i8[2, 1]{1}, i8[2]{1, -1})", "i32[2, 1]{1, 9}");
  check_run("MatMulInteger(u8[2]{1, 2}, u8[2, 2, 1]{1..}, u8[1, 1]{0})", "i32[2, 1]{5, 11}");
  check_error("MatMulInteger(u8[2, 3], u8[3, 4], u8[3])", "expected the shape [2]");
  check_error("MatMulInteger(u8[2, 3], u8[3, 4], _, u8[3, 4])", "does not broadcast to [1, 4]");
  check_runs("(z: u8[m, n]) { return MatMulInteger(u8[2]{2, 3}, u8[2, 1]{1, 10}, z) }",
             {{"u8[1, 1]{1}", "i32[1]{21}"}});
  check_error("(b: u8[...], z: u8[n]) { return MatMulInteger(u8[2, 2]{1}, b, z) }",
              "needs operands of known rank");
}

TEST_CASE("QLinearMatMul") {
  check_run(
      "QLinearMatMul(u8[2, 3]{50, 193, 41, 1, 51, 178}, f32[]{0.02}, u8[]{120}, u8[3, 2]{188, 140, 133, 201, "
      "58, 179}, f32[2]{0.01, 0.03}, u8[2]{128, 100}, f32[]{0.05}, u8[]{128})",
      "u8[2, 2]{135, 108, 82, 42}");
  check_run(
      "QLinearMatMul(f8e4m3fn[1, 2]{1.5, 2}, f16[]{2}, f8e4m3fn[]{0}, i8[2, 1]{3, 5}, f16[]{1}, i8[]{1}, "
      "f16[]{2}, f8e4m3fn[]{0})",
      "f8e4m3fn[1, 1]{11}");
  check_error("QLinearMatMul(u8[2, 3], f32[], u8[], u8[3, 2], f32[], u8[], f32[2], u8[])",
              "expected one element");
}

TEST_CASE("ConvInteger") {
  check_types("ConvInteger<strides=[2]>(u8[n, 2, 9], i8[4, 2, 3])", "i32[n, 4, 4]");
  check_run(
      "ConvInteger<pads=[1, 0, 0, 1]>(u8[1, 1, 2, 2]{66, 30, 241, 212}, u8[1, 1, 2, 2]{110, 121, 37, 233}, "
      "u8[]{100}, u8[]{7})",
      "i32[1, 1, 2, 2]{-16840, -2100, 18060, -3850}");
  check_run("ConvInteger(i8[1, 1, 2]{-1, 2}, i8[2, 1, 1]{5}, _, i8[2]{1, 2})", "i32[1, 2, 2]{-4, 8, -3, 6}");
  check_error("ConvInteger(u8[1, 2, 9], i8[4, 2, 3], u8[2])", "expected one element");
}

TEST_CASE("QLinearConv") {
  check_run(
      "QLinearConv<group=2, pads=[1, 1]>(u8[1, 2, 3]{44, 66, 48, 29, 80, 18}, f32[]{0.02}, u8[]{120}, i8[2, 1, "
      "2]{44, -33, -51, 3}, f32[2]{0.01, 0.03}, i8[2]{0}, f32[]{0.05}, u8[]{128}, i32[2]{1000, -2000})",
      "u8[1, 2, 4]{142, 126, 132, 119, 101, 158, 125, 166}");
  check_error("QLinearConv(u8[1, 1, 3], f32[], u8[], i8[2, 1, 2], f32[3], i8[], f32[], u8[])",
              "expected the shape [2]");
}

}  // namespace opkit::test
