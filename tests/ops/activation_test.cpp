#include "opkit/core/text.hpp"
#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("activations, by their kernels in f32 and by their decompositions in f64") {
  struct Row {
    const char* op;
    const char* x;
    const char* y;
  };
  const Row rows[] = {
      {"Relu", "-2.5, 0.25, 4", "0, 0.25, 4"},
      {"LeakyRelu", "-2.5, 0.25, 4", "-0.025, 0.25, 4"},
      {"ThresholdedRelu", "-2.5, 0.25, 4", "0, 0, 4"},
      {"Shrink<bias=1.5>", "-2.5, 0.25, 4", "-1, 0, 2.5"},
      {"Elu<alpha=2.0>", "-2.5, 0.25, 4", "-1.83583, 0.25, 4"},
      {"Selu", "-2.5, 0.25, 4", "-1.613786, 0.2626753, 4.202804"},
      {"Selu@1", "-2.5, 0.25, 4", "-1.613723, 0.262675, 4.2028"},
      {"Sigmoid", "-200, 0.5, 200", "0, 0.6224593, 1"},
      {"HardSigmoid", "-3, 0.25, 4", "0, 0.55, 1"},
      {"HardSwish", "-2.5, 0.25, 4", "-0.2083333, 0.1354167, 4"},
      {"Swish<alpha=2.0>", "-2.5, 0.25, 4", "-0.01673213, 0.1556148, 3.998659"},
      {"Gelu", "-2.5, 0.25, 4", "-0.01552416, 0.1496766, 3.999873"},
      {R"(Gelu<approximate="tanh">)", "-2.5, 0.25, 4", "-0.01508427, 0.1496754, 3.99993"},
      {"Softplus", "-2.5, 0.25, 4", "0.07888973, 0.8259394, 4.01815"},
      {"Softplus", "-1000, 0, 1000", "0, 0.6931472, 1000"},
      {"Softsign", "-2.5, 0.25, 4", "-0.7142857, 0.2, 0.8"},
      {"Mish", "-2.5, 0.25, 4", "-0.1968162, 0.1695724, 3.997413"},
  };
  for (const Row& row : rows) {
    for (const char* dtype : {"f32", "f64"})
      check_run(format("{}({}[3]{{}})", row.op, dtype, row.x), format("{}[3]{{}}", dtype, row.y));
    check_types(format("{}(f16[n, 0, 3])", row.op), "f16[n, 0, 3]");
  }
}

TEST_CASE("activations of other types") {
  check_run("Celu<alpha=2.0>(f32[3]{-2.5, 0.25, 400})", "f32[3]{-1.42699, 0.25, 400}");
  check_run("Relu(i8[2]{-128, 127})", "i8[2]{0, 127}");
  check_run("Relu(f16[2]{nan, -1})", "f16[2]{nan, 0}");
  check_run("Shrink<bias=0.5, lambd=1.5>(i8[3]{-3, 1, 3})", "i8[3]{-2, 0, 2}");
  check_run("Shrink<bias=2.0>(i64[1]{9007199254740995})", "i64[1]{9007199254740993}");
  check_error(R"(Gelu<approximate="erf">(f32[2]))", "expected one of [none, tanh]");
}

TEST_CASE("Clip") {
  check_run("Clip(f32[4]{-2, 0.5, 2, nan}, f32[]{-1}, f32[]{1})", "f32[4]{-1, 0.5, 1, nan}");
  check_run("Clip(f32[2]{0, 5}, f32[]{3}, f32[]{1})", "f32[2]{1, 1}");
  check_run("Clip(i8[]{5}, _, i8[1]{2})", "i8[]{2}");
  check_run("Clip(f64[2]{-2, 2})", "f64[2]{-2, 2}");
  check_run("Clip@6<min=0.0, max=6.0>(f16[3]{-1, 3, 7})", "f16[3]{0, 3, 6}");
  check_error("Clip(f32[2], f32[2])", "expected one element");
}

TEST_CASE("PRelu") {
  check_run("PRelu(f32[2, 2]{-1, -1, 2, -2}, f32[2]{0.5, 2})", "f32[2, 2]{-0.5, -2, 2, -4}");
  check_run("PRelu(i32[2]{-3, 3}, i32[]{2})", "i32[2]{-6, 3}");
  check_run("PRelu@6(f32[1, 2, 2]{-1}, f32[2]{2, 3})", "f32[1, 2, 2]{-2, -2, -3, -3}");
  check_error("PRelu(f32[2], f32[2, 2])", "does not broadcast to [2]");
  check_error("PRelu@6(f32[1, 2, 2], f32[...])", "the rank of the slope must be known");
}

}  // namespace opkit::test
