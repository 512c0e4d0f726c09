#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Col2Im") {
  check_types("Col2Im(f32[n, 12, 4], i64[2]{3, 3}, i64[2]{2, 2})", "f32[n, 3, 3, 3]");
  check_run("Col2Im(f32[1, 4, 4]{1..}, i64[2]{3, 3}, i64[2]{2, 2})",
            "f32[1, 1, 3, 3]{1, 7, 6, 12, 34, 22, 11, 27, 16}");
  check_run("Col2Im<pads=[1, 1], strides=[2], dilations=[2]>(i32[1, 4, 2]{1..}, i64[1]{3}, i64[1]{2})",
            "i32[1, 2, 3]{0, 5, 0, 0, 13, 0}");
  check_error("Col2Im(f32[1, 4, 5], i64[2]{3, 3}, i64[2]{2, 2})", "does not hold the blocks");
  check_error("Col2Im<strides=[0]>(f32[1, 1, 1], i64[1]{1}, i64[1]{1})", "attribute strides is [0]");
}

TEST_CASE("ImageDecoder") {
  check_types("ImageDecoder(u8[bytes])", "u8[?, ?, 3]");
  check_types(R"(ImageDecoder<pixel_format="Grayscale">(u8[bytes]))", "u8[?, ?, 1]");
  check_error("ImageDecoder(u8[2]{1, 2})", "no kernel");
}

}  // namespace opkit::test
