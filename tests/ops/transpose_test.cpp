#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Transpose") {
  check_types("Transpose<perm=[0, 2, 1, 3]>(f32[batch, seq, 12, 64])", "f32[batch, 12, seq, 64]");
  check_types("Transpose(f32[a, b, 3])", "f32[3, b, a]");
  check_types("Transpose<perm=[1, 0]>(f32[...])", "f32[?, ?]");
  check_types("Transpose(Reshape(Shape(f32[a, b, c, d]), i64[2]{2, 2}))", "i64[2, 2]{a, c, b, d}");
  check_run("Transpose(i16[2, 3]{0..})", "i16[3, 2]{0, 3, 1, 4, 2, 5}");
  check_run("Transpose<perm=[1, 0, 2]>(u8[2, 2, 3]{0..})", "u8[2, 2, 3]{0, 1, 2, 6, 7, 8, 3, 4, 5, 9, 10, 11}");
  check_run("Transpose(f32[]{7})", "f32[]{7}");
  check_run("Transpose(f32[0, 2]{})", "f32[2, 0]{}");
  check_run(R"(Transpose(string[2, 2]{"a", "b", "c", "d"}))", R"(string[2, 2]{"a", "c", "b", "d"})");
  check_run("Transpose(i4[2, 3]{-3, -2, -1, 0, 1, 2})", "i4[3, 2]{-3, 0, -2, 1, -1, 2}");
  check_error("Transpose<perm=[0, 0]>(f32[2, 3])", "expected each axis of f32[2, 3] once");
  check_error("Transpose<perm=[0]>(f32[2, 3])", "expected each axis");
}

TEST_CASE("DepthToSpace and SpaceToDepth") {
  check_types("DepthToSpace<blocksize=2>(f32[n, 8, h, w])", "f32[n, 2, 2 * h, 2 * w]");
  check_types("SpaceToDepth<blocksize=2>(f32[n, 3, 4, w])", "f32[n, 12, 2, w // 2]");
  check_run("DepthToSpace<blocksize=2>(f32[1, 8, 1, 2]{0..})",
            "f32[1, 2, 2, 4]{0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15}");
  check_run(R"(DepthToSpace<blocksize=2, mode="CRD">(f32[1, 8, 1, 2]{0..}))",
            "f32[1, 2, 2, 4]{0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15}");
  check_run("SpaceToDepth<blocksize=2>(f32[1, 2, 2, 4]{0..})",
            "f32[1, 8, 1, 2]{0, 2, 8, 10, 1, 3, 9, 11, 4, 6, 12, 14, 5, 7, 13, 15}");
  check_error("DepthToSpace<blocksize=2>(f32[1, 6, 1, 1])", "axis 1 of f32[1, 6, 1, 1] is not a multiple of 4");
  check_error("SpaceToDepth<blocksize=0>(f32[1, 1, 2, 2])", "blocksize is 0");
  check_error("SpaceToDepth<blocksize=2>(f32[2, 2])", "expected rank 4");
}

}  // namespace opkit::test
