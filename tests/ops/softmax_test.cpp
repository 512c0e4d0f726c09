#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Softmax and LogSoftmax") {
  check_run("Softmax<axis=0>(f32[2, 3]{1, -2, 3, 4, 5, -6})",
            "f32[2, 3]{0.04742587, 0.0009110512, 0.9998766, 0.9525741, 0.9990889, 0.0001233946}");
  check_run("LogSoftmax(f32[3]{1000, 1001, -inf})", "f32[3]{-1.313262, -0.3132617, -inf}");
  check_run("Softmax<axis=0>(f64[2, 3]{1, -2, 3, 4, 5, -6})",
            "f64[2, 3]{0.04742587, 0.0009110512, 0.9998766, 0.9525741, 0.9990889, 0.0001233946}");
  check_run("LogSoftmax(f64[3]{1000, 1001, -inf})", "f64[3]{-1.313262, -0.3132617, -inf}");
  check_run("Softmax(f32[2, 0]{})", "f32[2, 0]{}");
  check_error("Softmax<axis=2>(f32[2, 3])", "axis 2 is out of range");
}

TEST_CASE("Hardmax") {
  check_run("Hardmax(f32[2, 2]{3, 3, 1, 2})", "f32[2, 2]{1, 0, 0, 1}");
  check_run("Hardmax<axis=0>(f16[2, 2]{3, 1, 1, 2})", "f16[2, 2]{1, 0, 0, 1}");
}

TEST_CASE("before opset 13, an axis stands for all later ones too") {
  check_types("Softmax@11(f32[a, b, c])", "f32[a, b, c]");
  check_run("Softmax@11(f32[1, 2, 2]{0..})", "f32[1, 2, 2]{0.0320586, 0.08714432, 0.2368828, 0.6439143}");
  check_run("Hardmax@11<axis=0>(f32[2, 2]{0..})", "f32[2, 2]{0, 0, 0, 1}");
  check_run("LogSoftmax@1(f32[2, 0, 3]{})", "f32[2, 0, 3]{}");
}

TEST_CASE("NegativeLogLikelihoodLoss") {
  check_types(R"(NegativeLogLikelihoodLoss<reduction="none">(f32[n, 5, d], i64[n, d]))", "f32[n, d]");
  check_run("NegativeLogLikelihoodLoss(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[2]{2, 1})", "f32[]{-4}");
  check_run("NegativeLogLikelihoodLoss(f32[2, 3]{1, -2, 3, 4, 5, -6}, i32[2]{2, 1}, f32[3]{9, 1, 3})",
            "f32[]{-3.5}");
  check_run("NegativeLogLikelihoodLoss<ignore_index=-100>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[2]{-100, 1})",
            "f32[]{-5}");
  check_run(
      R"(NegativeLogLikelihoodLoss<reduction="none", ignore_index=1>(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[2]{2, 1}))",
      "f32[2]{-3, 0}");
  check_error("NegativeLogLikelihoodLoss(f32[2, 3], i64[3])", "expected the shape [2]");
  check_error("NegativeLogLikelihoodLoss(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[2]{3, 1})", "out of range");
}

TEST_CASE("SoftmaxCrossEntropyLoss") {
  check_run(R"(SoftmaxCrossEntropyLoss<reduction="sum">(f32[2, 3]{1, -2, 3, 4, 5, -6}, i64[2]{0, 1})*2)",
            "f32[]{2.446119}; f32[2, 3]{-2.132845, -5.132845, -0.1328452, -1.313274, -0.3132739, -11.31327}");
}

}  // namespace opkit::test
