#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Gather") {
  check_types("Gather(f32[30522, 384], i64[batch, seq])", "f32[batch, seq, 384]");
  check_types("Gather(Shape(f32[a, b, c]), i64[]{-1})", "i64[]{c}");
  check_types("Gather<axis=1>(Reshape(Shape(f32[a, b, c, d]), i64[2]{2, 2}), i32[1]{1})", "i64[2, 1]{b, d}");
  check_run("Gather(f32[3, 3]{0..}, i32[2]{-1, 0})", "f32[2, 3]{6, 7, 8, 0, 1, 2}");
  check_run("Gather<axis=-1>(u8[2, 3]{0..}, i64[2, 2]{2, 0, 1, -3})", "u8[2, 2, 2]{2, 0, 1, 0, 5, 3, 4, 3}");
  check_run(R"(Gather(string[2]{"a", "b"}, i64[]{1}))", R"(string[]{"b"})");
  check_run("Gather(f32[2]{1, 2}, i64[0]{})", "f32[0]{}");
  check_error("Gather(f32[2]{1, 2}, i64[1]{2})", "index 2 is out of range for an axis of size 2");
  check_error("Gather(f32[0]{}, i64[1]{0})", "out of range");
}

TEST_CASE("GatherElements") {
  check_types("GatherElements<axis=1>(f32[n, 5], i64[n, k])", "f32[n, k]");
  check_run("GatherElements<axis=1>(i32[3, 3]{0..}, i64[2, 2]{2, -3, 1, 1})", "i32[2, 2]{2, 0, 4, 4}");
  check_run("GatherElements(f32[3, 3]{0..}, i32[2, 2]{2, 0, -1, 1})", "f32[2, 2]{6, 1, 6, 4}");
  check_error("GatherElements(f32[2, 2], i64[2, 3])", "larger than the data f32[2, 2] on axis 1");
  check_error("GatherElements(f32[2]{1, 2}, i64[1]{-3})", "index -3 is out of range");
  check_run("GatherElements<axis=1>(i32[2, 600]{0..}, i64[1, 600]{0..})", "i32[1, 600]{0..}");
}

TEST_CASE("GatherND") {
  check_types("GatherND<batch_dims=1>(f32[b, 5, 7], i64[b, k, 1])", "f32[b, k, 7]");
  check_types("GatherND(f32[2, 3], i64[4, n])", "f32[...]");
  check_run("GatherND(i32[2, 3]{0..}, i64[2, 2]{1, -1, 0, 1})", "i32[2]{5, 1}");
  check_run("GatherND<batch_dims=1>(f32[2, 2, 2]{0..}, i64[2, 1]{1, 0})", "f32[2, 2]{2, 3, 4, 5}");
  check_error("GatherND(f32[2], i64[1, 2])", "address more axes than the data");
  check_error("GatherND<batch_dims=1>(f32[2, 2], i64[3, 1])", "is 3, expected 2");
  check_error("GatherND(f32[2, 1]{1, 2}, i64[2]{0, 1})", "index 1 is out of range");
}

TEST_CASE("ReverseSequence") {
  check_types("ReverseSequence(f32[t, b, 4], i64[b])", "f32[t, b, 4]");
  check_run("ReverseSequence(f32[3, 2]{0..}, i64[2]{3, 2})", "f32[3, 2]{4, 3, 2, 1, 0, 5}");
  check_run("ReverseSequence<batch_axis=0, time_axis=1>(i32[2, 2, 2]{0..}, i64[2]{1, 2})",
            "i32[2, 2, 2]{0, 1, 2, 3, 6, 7, 4, 5}");
  check_error("ReverseSequence<batch_axis=0>(f32[2, 2], i64[2])", "expected 0 and 1 in either order");
  check_error("ReverseSequence(f32[1, 1]{1}, i64[1]{2})", "a length is 2, expected 0 to 1");
}

}  // namespace opkit::test
