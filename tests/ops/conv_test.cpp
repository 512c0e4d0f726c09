// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Conv's shapes") {
  check_types("Conv<strides=[2, 2], pads=[1, 1, 1, 1]>(f32[n, 3, height, 8], f32[16, 3, 3, 3])",
              "f32[n, 16, (height + 1) // 2, 4]");
  check_types(R"(Conv<auto_pad="SAME_LOWER", dilations=[3]>(f32[n, 2, length], f32[4, 2, 4]))",
              "f32[n, 4, length]");
  check_types(R"(Conv<auto_pad="VALID", group=2>(f32[1, 4, 5, 6, 7], f32[6, 2, 1, 2, 3], f32[6]))",
              "f32[1, 6, 5, 5, 5]");
  check_conditions("Conv(f32[1, 1, length], f32[1, 1, 3])", "length >= 3");
  check_error("Conv(f32[1, 3], f32[1, 3])", "expected rank 3 or more");
  check_error("Conv(f32[1, 3, 8], f32[1, 4, 3])", "input 0 has 3 channels");
  check_error("Conv<group=2>(f32[1, 4, 8], f32[3, 2, 3])", "do not split into 2 groups");
  check_error("Conv<group=0>(f32[1, 4, 8], f32[3, 2, 3])", "attribute group is 0");
  check_error("Conv(f32[1, 1, 2], f32[1, 1, 3])", "too short for a window of 3");
  check_error("Conv(f32[1, 1, 2], f32[1, 1, 0])", "taps on each axis");
  check_error("Conv<kernel_shape=[2]>(f32[1, 1, 8], f32[1, 1, 3])", "attribute kernel_shape is [2]");
  check_error("Conv<strides=[0]>(f32[1, 1, 8], f32[1, 1, 3])", "attribute strides is [0]");
  check_error("Conv<pads=[1]>(f32[1, 1, 8], f32[1, 1, 3])", "expected 2 entries");
  check_error("Conv(f32[1, 1, 8], f32[2, 1, 3], f32[3])", "the length of the bias is 3, expected 2");
}

TEST_CASE("Conv's values") {
  check_run("Conv<group=2, strides=[2], pads=[2, 1]>(f32[1, 2, 4]{1..}, f32[2, 1, 3]{1..}, f32[2]{10, 20})",
            "f32[1, 2, 3]{13, 24, 21, 50, 112, 88}");
  check_run("Conv<dilations=[2, 1], pads=[0, 1, 1, 0]>(f32[1, 2, 3, 2]{0..}, f32[1, 2, 2, 2]{1..})",
            "f32[1, 1, 2, 2]{132, 264, 52, 102}");
  check_run("Conv<strides=[1, 2, 1]>(f64[1, 1, 2, 3, 3]{0..}, f64[1, 1, 2, 1, 2]{1..})",
            "f64[1, 1, 1, 2, 2]{69, 79, 129, 139}");
  check_run(R"(Conv<auto_pad="SAME_UPPER", dilations=[3]>(f32[1, 1, 4]{1..}, f32[1, 1, 2]{1, 10}))",
            "f32[1, 1, 4]{30, 41, 2, 3}");
  check_run(R"(Conv<auto_pad="SAME_LOWER", dilations=[3]>(f16[1, 1, 4]{1..}, f16[1, 1, 2]{1, 10}))",
            "f16[1, 1, 4]{20, 30, 41, 2}");
  check_run("Conv(f32[1, 0, 3]{}, f32[1, 0, 2]{}, f32[1]{5})", "f32[1, 1, 2]{5}");
  check_run("Conv(f32[0, 1, 3]{}, f32[1, 1, 2]{1})", "f32[0, 1, 2]{}");
  // The start of a constant bias that is too long.
  check_run("Conv(f32[1, 1, 1]{2}, f32[2, 1, 1]{3, 4}, !f32[3]{10, 20, 30})", "f32[1, 2, 1]{16, 28}");
  check_error("Conv(f32[1, 1, 8], f32[2, 1, 3], f32[1]{0})", "the length of the bias is 1, expected 2");
}

TEST_CASE("ConvTranspose") {
  check_types("ConvTranspose<strides=[2], pads=[1, 1], group=2>(f32[n, 4, length], f32[4, 3, 4])",
              "f32[n, 6, 2 * length]");
  check_types(R"(ConvTranspose<strides=[3], auto_pad="SAME_UPPER">(f32[n, 1, length], f32[1, 1, 2]))",
              "f32[n, 1, 3 * length]");
  check_types("ConvTranspose<strides=[2], output_shape=[1, 1, 8]>(f32[1, 1, 3], f32[1, 1, 3])", "f32[1, 1, 8]");
  check_run(
      "ConvTranspose<strides=[2], output_padding=[1], group=2>(f32[1, 2, 2]{1..}, f32[2, 2, 2]{1..}, "
      "f32[4]{1..})",
      "f32[1, 4, 5]{2, 3, 3, 5, 1, 5, 6, 8, 10, 2, 18, 21, 23, 27, 3, 25, 28, 32, 36, 4}");
  check_run("ConvTranspose<dilations=[1, 2], pads=[1, 0, 0, 1]>(f32[1, 2, 2, 2]{0..}, f32[2, 1, 2, 2]{1..})",
            "f32[1, 1, 2, 3]{60, 76, 72, 48, 58, 56}");
  check_run("ConvTranspose<strides=[2], output_shape=[4]>(f32[1, 1, 2]{1, 2}, f32[1, 1, 3]{1..})",
            "f32[1, 1, 4]{2, 5, 4, 6}");
  check_run(R"(ConvTranspose<strides=[2], auto_pad="SAME_UPPER">(f32[1, 1, 2]{1, 2}, f32[1, 1, 3]{1..}))",
            "f32[1, 1, 4]{1, 2, 5, 4}");
  check_error("ConvTranspose(f32[1, 2, 3], f32[3, 1, 3])", "the number of channels is 2, expected 3");
  check_error("ConvTranspose<pads=[3, 3]>(f32[1, 1, 2], f32[1, 1, 2])", "too short");
  check_error("ConvTranspose<output_padding=[-1]>(f32[1, 1, 2], f32[1, 1, 2])",
              "attribute output_padding is [-1]");
}

TEST_CASE("DeformConv") {
  check_types("DeformConv(f32[n, 2, 5, 5], f32[3, 2, 2, 2], f32[n, 8, 4, 4])", "f32[n, 3, 4, 4]");
  check_run(
      "DeformConv(f32[1, 1, 2, 3]{1..}, f32[1, 1, 2, 2]{1..}, f32[1, 8, 1, 2]{-0.5, 0.3, 0.8, 0.8, -0.9, 0.7, "
      "0.9, -0.2, 0.9, -0.3, -0.2, -0.1, -0.5, 0.1, -0.1, 0.1})",
      "f32[1, 1, 1, 2]{16.04, 44.94}");
  check_run(
      "DeformConv<offset_group=2>(f32[1, 2, 2, 2]{1..}, f32[1, 2, 1, 1]{1, 2}, f32[1, 4, 2, 2]{-0.5, -0.8, "
      "-0.4, -0.9, -0.1, -0.3, 0.1, 0.8, 0.9, 0.5, 0.1, -0.9, -0.9, 0.6, -0.9, -0.8}, f32[1]{3}, f32[1, 2, 2, "
      "2]{0.2, 0.4, -0.7, -0.2, -0.7, 0.3, 0.6, -0.8})",
      "f32[1, 1, 2, 2]{2.138, 4.816, 2.146, -5.728}");
  check_run("DeformConv(f64[1, 1, 3]{2, 4, 6}, f64[1, 1, 1]{1}, f64[1, 1, 3]{0.5, nan, 0.5})",
            "f64[1, 1, 3]{3, 0, 3}");
  check_error("DeformConv(f32[1, 1, 3, 3], f32[1, 1, 2, 2], f32[1, 4, 2, 2])",
              "expected the shape [1, 8, 2, 2]");
  check_error("DeformConv<offset_group=2>(f32[1, 3, 3], f32[1, 3, 1], f32[1, 2, 3])",
              "do not split into 2 offset groups");
}

}  // namespace opkit::test
