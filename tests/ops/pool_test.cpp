// Expected values are those of ONNX Runtime or of ONNX's reference evaluator, or follow from the specification.
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("The windows of pools") {
  check_types("MaxPool<kernel_shape=[2], strides=[2]>(f32[n, c, length])*2",
              "f32[n, c, length // 2]; i64[n, c, length // 2]");
  check_types("MaxPool<kernel_shape=[2], strides=[2], ceil_mode=1>(f32[n, c, length])",
              "f32[n, c, (length + 1) // 2]");
  // A window that would start in the end padding is left out.
  check_types("MaxPool<kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1>(f32[1, 1, 5])", "f32[1, 1, 3]");
  check_types(R"(AveragePool<kernel_shape=[3], strides=[2], auto_pad="SAME_UPPER">(f32[1, 1, w]))",
              "f32[1, 1, (w + 1) // 2]");
  check_types("GlobalMaxPool(f32[n, c, h, w])", "f32[n, c, 1, 1]");
  check_error("MaxPool(f32[1, 1, 4])", "attribute kernel_shape is missing");
  check_error("MaxPool<kernel_shape=[2, 2]>(f32[1, 1, 4])", "expected rank 4");
  check_error("MaxPool<kernel_shape=[6]>(f32[1, 1, 4])", "too short for a window of 6");
  check_error("AveragePool@18<kernel_shape=[2], dilations=[2]>(f32[1, 1, 4])", "no attribute dilations");
  check_error("MaxPool@7<kernel_shape=[2]>(f32[1, 1, 4])*2", "more than 1 outputs");
  check_error("GlobalAveragePool(f32[4])", "expected rank 2 or more");
}

TEST_CASE("MaxPool") {
  check_run("MaxPool<kernel_shape=[2], pads=[1, 1]>(f32[1, 2, 2]{-1, -2, -4, -3})*2",
            "f32[1, 2, 3]{-1, -1, -2, -4, -3, -3}; i64[1, 2, 3]{0, 0, 1, 2, 3, 3}");
  check_run(
      "MaxPool<kernel_shape=[2, 2], storage_order=1>(f32[2, 1, 2, 3]{-0.7, 0.1, 0.1, 0.9, -0.8, -0.2, 0, -0.1, "
      "0.6, -0.2, 0.1, 0.7})*2",
      "f32[2, 1, 1, 2]{0.9, 0.1, 0.1, 0.7}; i64[2, 1, 1, 2]{1, 2, 9, 11}");
  check_run("MaxPool<kernel_shape=[2], dilations=[2]>(i8[1, 1, 5]{-59, -31, -19, -32, 23})",
            "i8[1, 1, 3]{-19, -31, 23}");
  check_run("MaxPool<kernel_shape=[2]>(f16[1, 1, 3]{-inf, -inf, 1})*2",
            "f16[1, 1, 2]{-inf, 1}; i64[1, 1, 2]{0, 2}");
  check_run("MaxPool<kernel_shape=[2]>(f32[0, 1, 3]{})", "f32[0, 1, 2]{}");
  check_run("GlobalMaxPool(f64[1, 2, 1, 2, 2]{0..})", "f64[1, 2, 1, 1, 1]{3, 7}");
}

TEST_CASE("AveragePool") {
  check_run("AveragePool<kernel_shape=[2, 2], pads=[1, 0, 0, 1]>(f32[1, 1, 2, 2]{1..})",
            "f32[1, 1, 2, 2]{1.5, 2, 2.5, 3}");
  check_run("AveragePool<kernel_shape=[2], dilations=[2], pads=[1, 1], count_include_pad=1>(f32[1, 1, 3]{1..})",
            "f32[1, 1, 3]{1, 2, 1}");
  // The last window has one cell of the input, one of padding, and one beyond that does not count.
  check_run(
      "AveragePool<kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1>(f32[1, 1, "
      "4]{3, 6, 9, 12})",
      "f32[1, 1, 3]{3, 9, 6}");
  check_run("GlobalAveragePool(f32[1, 2, 2, 2]{0..})", "f32[1, 2, 1, 1]{1.5, 5.5}");
  check_run("GlobalAveragePool(f32[1, 2]{3, 4})", "f32[1, 2]{3, 4}");
}

TEST_CASE("LpPool") {
  check_run("LpPool<kernel_shape=[2], p=3, pads=[0, 1]>(f32[1, 1, 3]{1, -2, 3})",
            "f32[1, 1, 3]{2.08008, 3.27107, 3}");
  check_run("LpPool@1<kernel_shape=[2], p=1.0>(f32[1, 1, 2]{3, -4})", "f32[1, 1, 1]{7}");
  check_run("GlobalLpPool(f32[1, 1, 2]{3, -4})", "f32[1, 1, 1]{5}");
  check_error("GlobalLpPool<p=0>(f32[1, 1, 2])", "attribute p is 0");
  check_error("GlobalLpPool@1<p=1.5>(f32[1, 1, 2])", "expected a whole number");
}

TEST_CASE("MaxUnpool") {
  check_types("MaxUnpool<kernel_shape=[2], strides=[2]>(f32[n, c, w], i64[n, c, w])", "f32[n, c, 2 * w]");
  check_types("MaxUnpool<kernel_shape=[2]>(f32[1, 1, 2], i64[1, 1, 2], i64[3])", "f32[?, ?, ?]");
  check_run("MaxUnpool<kernel_shape=[2], strides=[2]>(f32[1, 2, 1]{5, 6}, i64[1, 2, 1]{1, 2})",
            "f32[1, 2, 2]{0, 5, 6, 0}");
  // What MaxPool found in a 3x5 image, and then what it found in a 2x4 one.
  check_run(
      "MaxUnpool<kernel_shape=[2, 2], strides=[2, 2]>(f32[1, 1, 1, 2]{5, 6}, i64[1, 1, 1, 2]{5, 7}, i64[4]{1, "
      "1, 3, 5})",
      "f32[1, 1, 3, 5]{0, 0, 0, 0, 0, 5, 0, 6, 0, 0, 0, 0, 0, 0, 0}");
  check_run(
      "MaxUnpool<kernel_shape=[2, 2], strides=[2, 2]>(f32[1, 1, 1, 2]{5, 6}, i64[1, 1, 1, 2]{4, 6}, i64[4]{1, "
      "1, 2, 5})",
      "f32[1, 1, 2, 5]{0, 0, 0, 0, 0, 5, 0, 6, 0, 0}");
  check_error("MaxUnpool<kernel_shape=[2]>(f32[1, 1, 1]{5}, i64[1, 1, 1]{2})", "index 2 is out of range");
  check_error("MaxUnpool<kernel_shape=[2]>(f32[1, 1, 1], i64[1, 1, 2])", "expected the shape [1, 1, 1]");
}

}  // namespace opkit::test
