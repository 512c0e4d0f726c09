#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("ScatterElements and Scatter") {
  check_types("ScatterElements(f32[n, 3], i64[k, 3], f32[k, 3])", "f32[n, 3]");
  check_run("ScatterElements<axis=1>(f32[2, 3]{0}, i64[2, 1]{-1, 0}, f32[2, 1]{5, 6})",
            "f32[2, 3]{0, 0, 5, 6, 0, 0}");
  check_run(R"(ScatterElements<reduction="add">(i32[2]{1, 2}, i32[3]{0, 0, 1}, i32[3]{3, 4, 5}))",
            "i32[2]{8, 7}");
  check_run(R"(ScatterElements<reduction="mul">(i64[1]{4611686018427387905}, i64[1]{0}, i64[1]{4}))",
            "i64[1]{4}");
  check_run(R"(ScatterElements<reduction="min">(f16[2]{1, 2}, i64[2]{1, 1}, f16[2]{0.5, 3}))",
            "f16[2]{1, 0.5}");
  check_run("ScatterElements(f32[2]{1, 2}, i64[0]{}, f32[0]{})", "f32[2]{1, 2}");
  check_run("Scatter@9(f32[3]{0}, i64[1]{1}, f32[1]{5})", "f32[3]{0, 5, 0}");
  check_error("Scatter@11(f32[3], i64[1], f32[1])", "Scatter");
  check_error("ScatterElements(f32[3], i64[1], f32[2])", "input 2 is f32[2], expected the shape [1]");
  check_error("ScatterElements(f32[1]{0}, i64[1]{1}, f32[1]{0})", "index 1 is out of range");
  check_error("ScatterElements(f32[0], i64[1]{0}, f32[1]{4})", "which is empty");
}

TEST_CASE("ScatterND") {
  check_types("ScatterND(f32[n, 3], i64[...], f32[...])", "f32[n, 3]");
  check_run("ScatterND(i32[3, 2]{0}, i64[2, 1]{2, -3}, i32[2, 2]{1..})", "i32[3, 2]{3, 4, 0, 0, 1, 2}");
  check_run(R"(ScatterND<reduction="max">(f32[2, 2]{2}, i64[2, 1]{0, 0}, f32[2, 2]{1, 5, 3, 4}))",
            "f32[2, 2]{3, 5, 2, 2}");
  check_run(R"(ScatterND(string[2]{"a", "b"}, i64[1]{1}, string[]{"c"}))", R"(string[2]{"a", "c"})");
  check_error("ScatterND(f32[3, 2], i64[1, 1], f32[1, 3])", "expected the shape [1, 2]");
}

TEST_CASE("TensorScatter") {
  check_types("TensorScatter(f32[b, 8, 128, 64], f32[b, 8, seq, 64], i64[b])", "f32[b, 8, 128, 64]");
  check_run("TensorScatter(f32[2, 3, 1]{0}, f32[2, 2, 1]{1..}, i64[2]{1, 0})",
            "f32[2, 3, 1]{0, 1, 2, 3, 4, 0}");
  check_run(R"(TensorScatter<mode="circular", axis=2>(i32[1, 2, 3]{0}, i32[1, 2, 2]{1..}, i64[1]{5}))",
            "i32[1, 2, 3]{2, 0, 1, 4, 0, 3}");
  check_error("TensorScatter(f32[1, 3, 1]{0}, f32[1, 2, 1]{1}, i64[1]{2})",
              "2 steps from index 2 do not fit a cache of 3");
  check_error("TensorScatter(f32[3, 1], f32[3, 1])", "is the batch axis");
}

}  // namespace opkit::test
