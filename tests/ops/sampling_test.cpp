#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("GridSample's short cuts for floats agree with its general way") {
  for (const std::string op : {"GridSample", "GridSample<align_corners=1>", R"(GridSample<mode="cubic">)"}) {
    const std::string inputs = "(x: f32[2, 11, 5, 7], grid: f32[2, 12, 13, 2]) { return ";
    check_same(inputs + op + "(x, grid) }",
               inputs + "Cast<to=f32>(" + op + "(Cast<to=f64>(x), Cast<to=f64>(grid))) }");
  }
}

TEST_CASE("GridSample") {
  check_types("GridSample(f32[n, c, h, w], f32[n, a, b, 2])", "f32[n, c, a, b]");
  check_run("GridSample(f32[1, 2, 2, 2]{1..}, f32[1, 1, 3, 2]{0, 0, -1, 0.5, 2, 2})",
            "f32[1, 2, 1, 3]{2.5, 1.5, 0, 6.5, 3.5, 0}");
  check_run(R"(GridSample<padding_mode="border", align_corners=1>(f32[1, 1, 2, 2]{1..}, f32[1, 1, 2, 2]{0.5, )"
            R"(0, -3, 0.5}))",
            "f32[1, 1, 1, 2]{2.75, 2.5}");
  check_run(R"(GridSample<padding_mode="reflection">(f32[1, 1, 2, 3]{1..}, f32[1, 1, 2, 2]{1.5, 0, -3.5, )"
            R"(1.25}))",
            "f32[1, 1, 1, 2]{4.25, 5.75}");
  check_run(R"(GridSample<mode="nearest">(f32[1, 1, 2, 2]{1..}, f32[1, 1, 3, 2]{0, 0, 0.5, 0.5, 3, 0}))",
            "f32[1, 1, 1, 3]{1, 4, 0}");
  check_run(R"(GridSample@16<mode="bicubic">(f32[1, 1, 2, 3]{1..}, f32[1, 1, 2, 2]{0.25, 0, -1, 0.5}))",
            "f32[1, 1, 1, 2]{5.06688, 1.90625}");
  check_run("GridSample(f32[1, 1, 2, 2, 2]{1..}, f32[1, 1, 1, 1, 3]{0.25, 0, -0.5})",
            "f32[1, 1, 1, 1, 1]{2.75}");
  check_run("GridSample<align_corners=1>(u8[1, 1, 2]{0, 200}, f32[1, 1, 1]{0.5})", "u8[1, 1, 1]{150}");
  check_error(R"(GridSample<padding_mode="border">(f32[1, 1, 0]{}, f32[1, 1, 1]{0}))", "has no pixels");
  check_same(
      "(x: f32[2, 3, 9, 17]) { return GridSample(x, AffineGrid(!f32[2, 2, 3]{1, 0, 0, 0, 1, 0, 1, 0, 0, 0, 1, "
      "0}, Shape(x))) }",
      "Identity(f32[2, 3, 9, 17])");
  check_error("GridSample(f32[1, 1, 2, 2], f32[1, 2, 2, 3])", "the number of coordinates is 3, expected 2");
  check_error(R"(GridSample<mode="bilinear">(f32[1, 1, 2, 2], f32[1, 2, 2, 2]))", "which opset 20 renamed");
}

TEST_CASE("AffineGrid") {
  check_types("AffineGrid(f32[n, 2, 3], Shape(f32[n, c, h, w]))", "f32[n, h, w, 2]");
  check_run("AffineGrid(f32[1, 2, 3]{1..}, i64[4]{1, 1, 2, 2})",
            "f32[1, 2, 2, 2]{1.5, 1.5, 2.5, 5.5, 3.5, 6.5, 4.5, 10.5}");
  check_run("AffineGrid<align_corners=1>(f32[1, 3, 4]{1..}, i64[5]{1, 1, 2, 1, 2})",
            "f32[1, 2, 1, 2, 3]{2, 2, 2, 4, 12, 20, 8, 16, 24, 10, 26, 42}");
  check_error("AffineGrid(f32[1, 3, 3], i64[4]{1, 1, 2, 2})", "expected the shape [1, 2, 3]");
}

}  // namespace opkit::test
