#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Resize infers sizes") {
  check_types("Resize(f32[n, 3, h, w], _, f32[4]{1, 1, 2, 0.5})", "f32[n, 3, 2 * h, w // 2]");
  check_types("Resize(f32[w], _, f32[1]{0.6})", "f32[(3 * w) // 5]");
  check_types("Resize(f32[w], _, f32[1]{0.12345})", "f32[?]");
  check_types("Resize(f32[10], _, f32[1]{0.7})", "f32[7]");
  check_types("Resize<axes=[-1]>(f32[n, w], _, _, Shape(f32[size]))", "f32[n, size]");
  check_types("Resize<axes=[1]>(f32[n, w], _, f32[1])", "f32[n, ?]");
  check_types("Resize@11(f32[4], f32[0]{}, f32[0]{}, i64[1]{3})", "f32[3]");
  check_types(R"(Resize<keep_aspect_ratio_policy="not_larger">(f32[2, 4], _, _, i64[2]{7, 7}))", "f32[4, 7]");
  check_error("Resize(f32[4])", "neither scales nor sizes");
  check_error("Resize(f32[4], _, f32[1]{2}, i64[1]{8})", "both scales and sizes");
  check_error("Resize(f32[4], _, f32[1]{0})", "expected more than 0");
  check_error("Resize(f32[4, 4], _, f32[1]{2})", "expected 2 elements");
  check_error("Resize(f32[0], _, _, i64[1]{2})", "cannot grow to 2");
  check_error(R"(Resize@10<mode="cubic">(f32[4], f32[1]{2}))", "needs opset 11");
}

TEST_CASE("Resize to the nearest element") {
  check_run("Resize(u8[2, 2]{1..}, _, f32[2]{2, 1.5})", "u8[4, 3]{1, 1, 2, 1, 1, 2, 3, 3, 4, 3, 3, 4}");
  check_run(R"(Resize<nearest_mode="ceil", coordinate_transformation_mode="align_corners">(f32[3]{1..}, _, _, )"
            R"(i64[1]{6}))",
            "f32[6]{1, 2, 2, 3, 3, 3}");
  check_run(R"(Resize<nearest_mode="round_prefer_ceil", )"
            R"(coordinate_transformation_mode="asymmetric">(f32[2]{1..}, _, f32[1]{2}))",
            "f32[4]{1, 2, 2, 2}");
  check_run(R"(Resize@11<nearest_mode="floor", )"
            R"(coordinate_transformation_mode="tf_half_pixel_for_nn">(f32[4]{1..}, f32[0]{}, f32[1]{0.5}))",
            "f32[2]{2, 4}");
  check_run("Resize@10(f32[2, 4]{1..}, f32[2]{1.5, 0.6})", "f32[3, 2]{1, 3, 1, 3, 5, 7}");
  check_run(R"(Resize(string[2]{"a", "b"}, _, f32[1]{2}))", R"(string[4]{"a", "a", "b", "b"})");
  check_run("Resize(f32[0, 2]{}, _, f32[2]{1, 2})", "f32[0, 4]{}");
}

TEST_CASE("Resize with interpolation") {
  check_run(R"(Resize<mode="linear">(f32[1, 2, 2, 2]{1..}, _, _, i64[4]{1, 2, 2, 3}))",
            "f32[1, 2, 2, 3]{1, 1.5, 2, 3, 3.5, 4, 5, 5.5, 6, 7, 7.5, 8}");
  check_run(R"(Resize<mode="linear">(f32[1, 2, 1, 5]{1..}, _, _, i64[4]{1, 3, 1, 5}))",
            "f32[1, 3, 1, 5]{1, 2, 3, 4, 5, 3.5, 4.5, 5.5, 6.5, 7.5, 6, 7, 8, 9, 10}");
  check_run(R"(Resize<mode="linear", coordinate_transformation_mode="align_corners">(f32[2, 2]{1..}, _, _, )"
            R"(i64[2]{1, 3}))",
            "f32[1, 3]{1, 1.5, 2}");
  check_run(R"(Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(f32[3, 3]{1..}, _, )"
            R"(_, i64[2]{1, 2}))",
            "f32[1, 2]{1.25, 2.75}");
  check_run(R"(Resize<mode="linear", coordinate_transformation_mode="half_pixel_symmetric">(f32[1, 4]{1..}, )"
            R"(_, f32[2]{1, 0.6}))",
            "f32[1, 2]{1.66667, 3.33333}");
  check_run(R"(Resize<mode="linear", antialias=1, exclude_outside=1>(f32[1, 6]{1, 5, 2, 8, 3, 0}, _, _, )"
            R"(i64[2]{1, 2}))",
            "f32[1, 2]{3.625, 3.375}");
  check_run(R"(Resize<mode="cubic">(f32[1, 3]{1, 5, 2}, _, f32[2]{1, 2}))",
            "f32[1, 6]{0.578125, 2.01172, 4.41016, 4.74219, 2.82031, 1.68359}");
  check_run(R"(Resize<mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1>(f32[1, 3]{1, 5, 2}, _, _, )"
            R"(i64[2]{1, 4}))",
            "f32[1, 4]{0.791045, 3.71749, 4.1609, 1.84328}");
  check_run(R"(Resize<mode="linear", coordinate_transformation_mode="tf_crop_and_resize", )"
            R"(extrapolation_value=9.0>(f32[2, 2]{1..}, f32[4]{0, 0.5, 1, 1.5}, _, i64[2]{3, 3}))",
            "f32[3, 3]{1.5, 2, 9, 2.5, 3, 9, 3.5, 4, 9}");
  check_run(R"(Resize<mode="linear", coordinate_transformation_mode="align_corners">(f32[1, 4]{1..}, _, )"
            R"(f32[2]{1, 0.6}))",
            "f32[1, 2]{1, 4}");
  check_run(R"(Resize<mode="linear">(u8[1, 2]{0, 255}, _, f32[2]{1, 2}))", "u8[1, 4]{0, 63, 191, 255}");
  check_run(R"(Resize<mode="cubic">(u8[2]{0, 255}, _, f32[1]{2}))", "u8[4]{0, 58, 197, 255}");
  check_run(R"(Resize<mode="linear">(f16[2]{0, 4}, _, f32[1]{2}))", "f16[4]{0, 1, 3, 4}");
}

TEST_CASE("Upsample") {
  check_types("Upsample@7<scales=[1.0, 2.0]>(f32[n, w])", "f32[n, 2 * w]");
  check_run("Upsample@9(f32[1, 2]{1, 2}, f32[2]{1, 2.5})", "f32[1, 5]{1, 1, 1, 2, 2}");
  check_run(R"(Upsample@1<mode="bilinear", height_scale=1.0, width_scale=2.0>(f32[1, 1, 1, 2]{1, 2}))",
            "f32[1, 1, 1, 4]{1, 1.5, 2, 2}");
  check_error("Upsample@9(f32[4], f32[1]{0.5})", "expected 1 or more");
}

TEST_CASE("Resize gives the same on any number of threads") {
  check_tuned(R"(Resize<mode="linear">(f32[1, 8, 64, 64], _, !f32[4]{1, 1, 2, 1.5}))");
  check_tuned(R"(Resize<mode="cubic">(f32[1, 48, 48, 16], _, !f32[4]{1, 2, 0.75, 1}))");
}

}  // namespace opkit::test
