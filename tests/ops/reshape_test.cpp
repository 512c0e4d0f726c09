#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Reshape") {
  check_types("Reshape(f32[batch, seq, 384], i64[4]{0, 0, -1, 32})", "f32[batch, seq, 12, 32]");
  check_types("Reshape(f32[batch, seq, 8], i64[2]{-1, 8})", "f32[batch * seq, 8]");
  check_types("Reshape(f32[...], i64[3]{2, 0, -1})", "f32[2, ?, ?]");
  check_types("Reshape(f32[6], i64[2])", "f32[?, ?]");
  check_types("Reshape(f32[6], i64[n])", "f32[...]");
  check_types("Reshape(f32[0, 4], i64[3]{0, -1, 2})", "f32[0, 2, 2]");
  check_types("Reshape<allowzero=1>(f32[3, 0], i64[2]{0, 5})", "f32[0, 5]");
  check_types("Reshape@4<shape=[3, 2]>(f32[6])", "f32[3, 2]");
  check_conditions("Reshape(f32[height], i64[2]{-1, 4})", "height % 4 == 0");
  check_run("Reshape(i32[2, 3]{0..}, i64[2]{3, -1})", "i32[3, 2]{0..}");
  check_run(R"(Reshape(string[2]{"a", "bc"}, i64[2]{1, 2}))", R"(string[1, 2]{"a", "bc"})");
  check_error("Reshape(f32[6], i64[1]{5})", "f32[6] cannot take the shape [5]");
  check_error("Reshape(f32[6], i64[2]{-1, 4})", "cannot take the shape [-1, 4]");
  check_error("Reshape(f32[6], i64[2]{-1, -1})", "more than one -1");
  check_error("Reshape(f32[6], i64[2]{4294967296, 4294967296})", "cannot take the shape");
  check_error("Reshape(f32[6], i32[1]{6})", "input 1 (shape) is i32, expected i64");
}

TEST_CASE("Flatten") {
  check_types("Flatten(f32[batch, 3, 4])", "f32[batch, 12]");
  check_types("Flatten<axis=0>(f32[])", "f32[1, 1]");
  check_types("Flatten<axis=2>(f32[2, 3])", "f32[6, 1]");
  check_types("Flatten<axis=-1>(f32[...])", "f32[?, ?]");
  check_error("Flatten<axis=3>(f32[2, 3])", "axis 3 is out of range for rank 2");
  check_error("Flatten@8(i32[2, 3])", "is i32, expected one of f32, f16, f64");
}

TEST_CASE("Squeeze and Unsqueeze") {
  check_types("Squeeze(f32[1, 3, 1])", "f32[3]");
  check_types("Squeeze(f32[1, n])", "f32[...]");
  check_types("Squeeze@11<axes=[-1]>(f32[1, n, 1])", "f32[1, n]");
  check_types("Unsqueeze(f32[n], i64[2]{2, 0})", "f32[1, n, 1]");
  check_run("Unsqueeze(Squeeze(f32[1, 2]{1, 2}, i64[1]{0}), i64[1]{-1})", "f32[2, 1]{1, 2}");
  check_error("Squeeze(f32[2], i64[1]{0})", "axis 0 of f32[2] is not of size 1");
  check_error("Unsqueeze(f32[2], i64[2]{0, -3})", "name axis 0 twice");
  check_error("Unsqueeze@11(f32[2])", "attribute axes is missing");
  check_error("Unsqueeze@13<axes=[0]>(f32[2])", "no attribute axes at this opset");
}

}  // namespace opkit::test
