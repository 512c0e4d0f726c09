#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Pad") {
  check_types("Pad(f32[n, w], i64[4]{0, 1, 0, 2})", "f32[n, w + 3]");
  check_types("Pad(f32[n, w], Shape(f32[a, b]), _, i64[1]{-1})", "f32[n, a + b + w]");
  check_types("Pad(f32[2, 3], i64[2], _, i64[1]{0})", "f32[?, 3]");
  check_types("Pad(Shape(f32[a, b]), i64[2]{-1, 2}, i64[]{7})", "i64[3]{b, 7, 7}");
  check_types(R"(Pad<mode="reflect">(Shape(f32[a, b]), i64[2]{1, 1}))", "i64[4]{b, a, b, a}");
  check_run("Pad(i32[2, 2]{1..}, i64[4]{1, 0, 0, 1}, i32[]{9})", "i32[3, 3]{9, 9, 9, 1, 2, 9, 3, 4, 9}");
  check_run(R"(Pad<mode="edge">(f32[2, 2]{1..}, i64[4]{1, 2, 0, 1}))",
            "f32[3, 5]{1, 1, 1, 2, 2, 1, 1, 1, 2, 2, 3, 3, 3, 4, 4}");
  check_run(R"(Pad<mode="reflect">(f32[2, 3]{1..}, i64[4]{1, 2, 0, 1}))",
            "f32[3, 6]{6, 5, 4, 5, 6, 5, 3, 2, 1, 2, 3, 2, 6, 5, 4, 5, 6, 5}");
  check_run(R"(Pad<mode="reflect">(f32[3]{1..}, i64[2]{5, 0}))", "f32[8]{2, 1, 2, 3, 2, 1, 2, 3}");
  check_run(R"(Pad<mode="wrap">(u8[3]{1..}, i64[2]{4, 1}))", "u8[8]{3, 1, 2, 3, 1, 2, 3, 1}");
  check_run(R"(Pad<mode="wrap">(f32[4]{1..}, i64[2]{-1, 2}))", "f32[5]{2, 3, 4, 2, 3}");
  check_run("Pad(f32[2, 3]{1..}, i64[2]{-1, 1}, _, i32[1]{0})", "f32[2, 3]{4, 5, 6, 0, 0, 0}");
  check_run("Pad(f32[2]{1, 2}, i64[2]{-3, 3})", "f32[2]{0, 0}");
  check_run("Pad(f32[0]{}, i64[2]{1, 1}, f32[]{5})", "f32[2]{5, 5}");
  check_run(R"(Pad(string[1]{"a"}, i64[2]{1, 0}))", R"(string[2]{"", "a"})");
  check_run("Pad@2<pads=[1, 0], value=1.5>(f64[1]{3})", "f64[2]{1.5, 3}");
  check_run("Pad@1<paddings=[0, 1]>(f32[1]{3})", "f32[2]{3, 0}");
  check_error("Pad(f32[2], i64[2]{-2, -1})", "would have the shape [-1]");
  check_error("Pad(f32[2, 2], i64[2]{1, 1})", "expected 4 elements");
  check_error(R"(Pad<mode="edge">(f32[0], i64[2]{1, 1}))", "has no element to pad with");
  check_error(R"(Pad@18<mode="wrap">(f32[2], i64[2]{1, 1}))", "needs opset 19");
}

TEST_CASE("CenterCropPad") {
  check_types("CenterCropPad<axes=[-1]>(f32[n, w], i64[1]{5})", "f32[n, 5]");
  check_run("CenterCropPad(i32[5, 2]{1..}, i64[2]{2, 5})", "i32[2, 5]{0, 3, 4, 0, 0, 0, 5, 6, 0, 0}");
  check_error("CenterCropPad(f32[2, 2], i64[1]{1})", "expected 2 elements");
}

}  // namespace opkit::test
