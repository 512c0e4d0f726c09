#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Optimizers") {
  const std::string domain = "ai.onnx.preview.training.";
  check_types(domain + "Adagrad(f32[], i64[], f32[n], f64[2], f32[n], f64[2], f32[n], f64[2])*4",
              "f32[n]; f64[2]; f32[n]; f64[2]");
  check_run(
      domain + "Adagrad<decay_factor=0.5, epsilon=0.0>(f32[]{1}, i64[]{2}, f64[1]{1}, f64[1]{3}, f64[1]{16})*2",
      "f64[1]{0.7}; f64[1]{25}");

  const std::string adam = domain + "Adam<alpha=0.5, beta=0.75, epsilon=0.0>(f32[]{1}, i64[]{";
  check_run(adam + "0}, f32[]{5}, f32[]{2}, f32[]{4}, f32[]{4})*3", "f32[]{3.5}; f32[]{3}; f32[]{4}");
  check_run(adam + "2}, f32[]{5}, f32[]{2}, f32[]{4}, f32[]{4})*3", "f32[]{3.677124}; f32[]{3}; f32[]{4}");
  check_error(adam + "0}, f32[], f32[], f32[])*3", "it has 5 inputs, expected 2, and 4 for each tensor");

  const std::string momentum = domain + "Momentum<alpha=0.5, beta=0.25, norm_coefficient=1.0, mode=";
  check_run(momentum + R"("standard">(f32[]{1}, i64[]{0}, f32[]{1}, f32[]{3}, f32[]{2})*2)",
            "f32[]{-4}; f32[]{5}");
  check_run(momentum + R"("nesterov">(f32[]{1}, i64[]{1}, f32[]{1}, f32[]{3}, f32[]{2})*2)",
            "f32[]{-4}; f32[]{2}");
  check_types(
      R"((x: f64[...]) { return ai.onnx.preview.training.Momentum<alpha=0.5, beta=1.0, mode="standard", norm_coefficient=0.0>(f32[]{1}, i64[]{0}, x, x, x)*2 })",
      "f64[...]; f64[...]");
}

}  // namespace opkit::test
