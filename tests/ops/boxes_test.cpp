#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("RoiAlign") {
  check_types("RoiAlign<output_height=7, output_width=5>(f32[n, c, h, w], f32[boxes, 4], i64[boxes])",
              "f32[boxes, c, 7, 5]");
  check_run("RoiAlign<output_width=2>(f32[2, 2, 3, 3]{0..}, f32[2, 4]{0, 0, 3, 2, 1, 1, 6, 2}, i64[2]{1, 0})",
            "f32[2, 2, 1, 2]{19.8125, 21.1875, 28.8125, 30.1875, 4.55556, 0, 13.5556, 0}");
  check_run(
      "RoiAlign@10<sampling_ratio=2, spatial_scale=0.5>(f32[1, 1, 3, 3]{0..}, f32[1, 4]{1, 1, 2, 4}, "
      "i64[1]{0})",
      "f32[1, 1, 1, 1]{4.75}");
  check_run(R"(RoiAlign<mode="max">(f32[1, 1, 3, 3]{0..}, f32[1, 4]{0.25, 0, 2, 2}, i64[1]{0}))",
            "f32[1, 1, 1, 1]{3.75}");
  check_error("RoiAlign(f32[1, 1, 1, 1]{1}, f32[1, 4]{0}, i64[1]{1})", "box 0 is in image 1, but there are 1");
  check_error("RoiAlign(f32[1, 1, 1, 1]{1}, f32[1, 4]{0, 0, 1e20, 1}, i64[1]{0})", "samples across a bin");
  check_error("RoiAlign(f32[1, 1, 1, 1], f32[1, 5], i64[1])", "expected the shape [1, 4]");
}

TEST_CASE("MaxRoiPool") {
  check_types("MaxRoiPool<pooled_shape=[2, 3]>(f32[n, c, h, w], f32[boxes, 5])", "f32[boxes, c, 2, 3]");
  check_run("MaxRoiPool<pooled_shape=[2, 2]>(f32[1, 1, 3, 4]{1..}, f32[2, 5]{0, 0, 0, 2, 2, 0, 3, 1, 7, 1})",
            "f32[2, 1, 2, 2]{6, 7, 10, 11, 8, 0, 8, 0}");
  check_error("MaxRoiPool<pooled_shape=[2]>(f32[1, 1, 2, 2], f32[1, 5])", "expected a height and a width");
}

TEST_CASE("NonMaxSuppression") {
  check_types("NonMaxSuppression(f32[b, n, 4], f32[b, 80, n])", "i64[?, 3]");
  check_run(
      "NonMaxSuppression(f32[1, 3, 4]{0, 0, 2, 2, 2, 2.5, 0, 0, 5, 5, 6, 6}, f32[1, 2, 3]{1, 2, 3, 5, 5, 0}, "
      "i64[]{9}, f32[]{0.5}, f32[]{0})",
      "i64[3, 3]{0, 0, 2, 0, 0, 1, 0, 1, 0}");
  check_run(
      "NonMaxSuppression<center_point_box=1>(f32[1, 3, 4]{1, 1, 2, 2, 2, 1, 2, 2, 9, 9, 1, 1}, f32[1, 1, 3]{3, "
      "2, 1}, i64[]{2}, f32[]{0.4})",
      "i64[2, 3]{0, 0, 0, 0, 0, 1}");
  check_run("NonMaxSuppression(f32[1, 1, 4]{0, 0, 1, 1}, f32[1, 1, 1]{1})", "i64[0, 3]{}");
  check_error("NonMaxSuppression(f32[1, 2, 4], f32[1, 1, 3])", "expected the shape [1, 3, 4]");
  check_error("NonMaxSuppression(f32[1, 1, 4]{0}, f32[1, 1, 1]{1}, i64[]{1}, f32[]{2})", "iou_threshold is 2");
}

}  // namespace opkit::test
