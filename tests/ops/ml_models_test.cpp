#include <string>

#include "support/checks.hpp"

namespace opkit::test {

TEST_CASE("Linear models") {
  const std::string weights = "coefficients=[1.0, 2, -1, 0], intercepts=[0.0, 1]";
  check_run("ai.onnx.ml.LinearRegressor<targets=2, " + weights + ">(i64[2, 2]{1..})",
            "f32[2, 2]{5, 0, 11, -2}");
  const std::string classifier =
      "ai.onnx.ml.LinearClassifier<" + weights + R"(, classlabels_strings=["a", "b"])";
  check_types(classifier + ">(f32[n, 2])*2", "string[n]; f32[n, 2]");
  check_run(classifier + R"(, post_transform="SOFTMAX">(f32[2]{0, 0})*2)",
            R"(string[1]{"b"}; f32[1, 2]{0.268941, 0.731059})");
  check_run(classifier + R"(, post_transform="SOFTMAX_ZERO">(f32[2]{0, 0})*2)",
            R"(string[1]{"b"}; f32[1, 2]{0, 1})");
  check_run(R"(ai.onnx.ml.LinearClassifier<coefficients=[1.0], intercepts=[0.0], classlabels_ints=[3, 4],
               post_transform="LOGISTIC">(f32[1]{-1})*2)",
            "i64[1]{3}; f32[1, 2]{0.731059, 0.268941}");
  check_error(classifier + ">(f32[1, 3])*2", "the number of features is 3, expected 2");
  check_error("ai.onnx.ml.LinearClassifier<coefficients=[1.0]>(f32[1])*2", "it has 0 lists of labels");
}

TEST_CASE("Support vector machines") {
  const std::string regressor =
      "ai.onnx.ml.SVMRegressor<n_supports=2, support_vectors=[0.0, 1], coefficients=[1.0, 2], "
      "rho=[0.5], kernel_params=[1.0, 1, 2], ";
  check_run(regressor + R"(kernel_type="RBF">(f32[1, 1]{1}))", "f32[1, 1]{2.867879}");
  check_run(regressor + R"(kernel_type="POLY">(f32[1, 1]{2}))", "f32[1, 1]{19.5}");
  check_run(regressor + R"(kernel_type="SIGMOID", one_class=1>(f32[1, 1]{-9}))", "f32[1, 1]{-1}");

  const std::string classifier =
      "ai.onnx.ml.SVMClassifier<classlabels_ints=[7, 8, 9], vectors_per_class=[1, 1, 1], "
      "support_vectors=[1.0, 2, 3], coefficients=[1.0, -1, -1, 1, 1, -1], ";
  check_run(classifier + "rho=[1.5, 4, 2.5]>(f32[2, 1]{1, 3})*2",
            "i64[2]{7, 9}; f32[2, 3]{0.5, 2, 1.5, -1.5, -2, -0.5}");
  check_run(classifier + "rho=[1.5, 4, 2.5], prob_a=[-1.0, -1, -1], prob_b=[0.0, 0, 0]>(f32[1]{1})*2",
            "i64[1]{7}; f32[1, 3]{0.5756401, 0.3466557, 0.0777043}");
  check_error(classifier + "rho=[1.5]>(f32[1])*2", "attribute rho has 1 elements, expected 3");
}

}  // namespace opkit::test
