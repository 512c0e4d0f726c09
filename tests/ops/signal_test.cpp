#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("DFT") {
  check_types("DFT<onesided=1>(f32[b, n, 1])", "f32[b, n // 2 + 1, 2]");
  check_types("DFT<onesided=1, inverse=1>(f32[b, 5, 2])", "f32[b, 8, 1]");
  check_types("DFT@17(f32[b, n, m, 2], i64[]{8})", "f32[b, 8, m, 2]");
  check_types("DFT(f32[b, n, 1], _, i64[])", "f32[b, n, 2]");
  check_run("DFT(f64[1, 3, 1]{1, 2, 4})", "f64[1, 3, 2]{7, 0, -2, 1.73205, -2, -1.73205}");
  check_run("DFT<inverse=1>(f64[2, 2, 2]{1..}, i64[]{4}, i64[]{0})",
            "f64[4, 2, 2]{1.5, 2, 2.5, 3, -1.25, 1.75, -1.25, 2.75, -1, -1, -1, -1, 1.75, -0.75, 2.75, -0.75}");
  check_run("DFT<onesided=1>(f64[1, 6, 1]{1, 2, 4, 0, 3, 9}, i64[]{5})",
            "f64[1, 3, 2]{10, 0, -0.690983, -1.40008, -1.80902, 4.39201}");
  check_run("DFT<onesided=1, inverse=1>(f32[1, 3, 2]{10, 0, -2, 2, -2, 0})", "f32[1, 4, 1]{1, 2, 3, 4}");
  check_run("DFT<onesided=1, inverse=1>(f32[1, 3, 2]{1..}, i64[]{3})",
            "f32[1, 3, 1]{2.33333, -2.97607, 1.64273}");
  check_run("DFT<onesided=1, inverse=1>(f32[1, 3, 2]{1..}, i64[]{8})",
            "f32[1, 8, 1]{2.125, -1.55178, -2.125, 0.387563, 0.625, -1.19822, -0.125, 2.86244}");
  check_error("DFT(f32[4, 3])", "expected a last axis of 1 or 2");
  check_error("DFT<onesided=1>(f32[4, 2])", "expected a last axis of 1");
  check_error("DFT(f32[4, 2], _, i64[]{-1})", "holds the parts of each number");
  check_error("DFT(f32[4, 2], i64[]{0})", "length is 0");
}

TEST_CASE("STFT") {
  check_types("STFT(f32[b, n, 1], i64[]{160}, f32[400])", "f32[b, (n - 240) // 160, 201, 2]");
  check_run("STFT(f64[1, 6, 1]{1, 2, 4, 0, 3, 9}, i64[]{2}, f64[4]{0.5, 1, 1, 0.5})",
            "f64[1, 2, 3, 2]{6.5, 0, -3.5, -2, 2.5, 0, 9.5, 0, -1, 4.5, 0.5, 0}");
  check_run("STFT<onesided=0>(f32[2, 3]{1..}, i64[]{1}, _, i64[]{2})",
            "f32[2, 2, 2, 2]{3, 0, -1, 0, 5, 0, -1, 0, 9, 0, -1, 0, 11, 0, -1, 0}");
  check_error("STFT(f32[1, 3, 1], i64[]{1}, f32[4])", "shorter than a frame of 4");
  check_error("STFT(f32[1, 8, 1], i64[]{0}, f32[4])", "frame_step is 0");
  check_error("STFT(f32[1, 8, 1], i64[]{1}, f32[4], i64[]{5})", "the window's length is 4, expected 5");
}

TEST_CASE("Windows") {
  check_types("HannWindow<output_datatype=f16>(Size(f32[n]))", "f16[n]");
  check_run("HannWindow(i32[]{4})", "f32[4]{0, 0.5, 1, 0.5}");
  check_run("HammingWindow<periodic=0>(i64[]{4})", "f32[4]{0.0869565, 0.771739, 0.771739, 0.0869565}");
  check_run("BlackmanWindow(i64[]{5})", "f32[5]{0, 0.20077, 0.84923, 0.84923, 0.20077}");
  check_error("HannWindow(i64[]{-1})", "would have the shape [-1]");
}

TEST_CASE("MelWeightMatrix") {
  check_types("MelWeightMatrix(i64[]{80}, i64[]{400}, i64[], f32[], f32[])", "f32[201, 80]");
  check_run("MelWeightMatrix(i64[]{2}, i64[]{16}, i64[]{1000}, f32[]{0}, f32[]{500})",
            "f32[9, 2]{0, 0, 1, 0, 0.5, 0.5, 0, 1, 0, 0.5, 0, 0, 0, 0, 0, 0, 0, 0}");
  check_error("MelWeightMatrix(i64[]{2}, i64[]{16}, i64[]{1000}, f32[]{0}, f32[]{900})",
              "does not lie in the spectrum");
}

}  // namespace opkit::test
