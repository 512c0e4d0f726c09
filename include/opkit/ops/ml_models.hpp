// The linear models and support vector machines of ai.onnx.ml.
#pragma once

#include <algorithm>
#include <array>

#include "opkit/ops/rules/scores.hpp"

namespace opkit::ops {

struct LinearRegressor final : ScoringOp {
  static constexpr std::string_view name = "LinearRegressor";
  Floats coefficients{};
  Floats intercepts{};
  std::int64_t targets = 1;

  void describe(Schema& s) {
    describe_regressor(s);
    s.attribute("coefficients", coefficients);
    s.attribute("intercepts", intercepts);
    s.attribute("targets", targets);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_feature_vectors(ctx, "coefficients", coefficients, targets));
    if (!intercepts.empty()) OPKIT_TRY(expect_length("intercepts", intercepts.size(), targets));
    return set_scores(ctx, 0, targets);
  }
};

/// Two classes may share one vector of coefficients, which then scores the second.
struct LinearClassifier final : ScoringOp {
  static constexpr std::string_view name = "LinearClassifier";
  Floats coefficients{};
  Floats intercepts{};
  bool multi_class = false;
  Strings classlabels_strings{};
  Ints classlabels_ints{};

  void describe(Schema& s) {
    describe_classifier(s);
    s.attribute("coefficients", coefficients).required();
    s.attribute("intercepts", intercepts);
    s.attribute("multi_class", multi_class);
    s.attribute("classlabels_strings", classlabels_strings);
    s.attribute("classlabels_ints", classlabels_ints);
  }

  AttributeList labels() const { return first_given({classlabels_strings, classlabels_ints}); }
  std::int64_t vector_count() const { return intercepts.empty() ? labels().size() : intercepts.size(); }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttributeList classes,
                     only_given("labels", {classlabels_strings, classlabels_ints}));
    if (vector_count() != 1 || classes.size() != 2)
      OPKIT_TRY(expect_length("intercepts", vector_count(), classes.size()));
    OPKIT_TRY(expect_feature_vectors(ctx, "coefficients", coefficients, vector_count()));
    return set_labels_and_scores(ctx, classes, classes.size());
  }
};

/// Without support vectors, the coefficients are those of a linear model.
struct SupportVectorOp : ScoringOp {
  enum class KernelType : std::uint8_t { linear, poly, rbf, sigmoid };
  static constexpr std::array<std::string_view, 4> kernel_types{"LINEAR", "POLY", "RBF", "SIGMOID"};

  KernelType kernel_type = KernelType::linear;
  Floats kernel_params{};  ///< gamma, coef0 and degree.
  Floats support_vectors{};
  Floats coefficients{};
  Floats rho{};

 protected:
  void describe_machine(Schema& s) {
    s.choice("kernel_type", kernel_type, kernel_types);
    s.attribute("kernel_params", kernel_params);
    s.attribute("support_vectors", support_vectors);
    s.attribute("coefficients", coefficients);
    s.attribute("rho", rho);
  }

  Status check_machine() const {
    if (rho.empty()) return invalid("attribute rho is missing");
    return kernel_params.empty() ? Status() : expect_length("kernel_params", kernel_params.size(), 3);
  }
};

struct SVMRegressor final : SupportVectorOp {
  static constexpr std::string_view name = "SVMRegressor";
  std::int64_t n_supports = 0;
  bool one_class = false;

  void describe(Schema& s) {
    describe_regressor(s);
    describe_machine(s);
    s.attribute("n_supports", n_supports);
    s.attribute("one_class", one_class);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_machine());
    if (n_supports == 0) {
      OPKIT_TRY(expect_feature_vectors(ctx, "coefficients", coefficients, 1));
    } else {
      OPKIT_TRY(expect_feature_vectors(ctx, "support_vectors", support_vectors, n_supports));
      OPKIT_TRY(expect_length("coefficients", coefficients.size(), n_supports));
    }
    return set_scores(ctx, 0, 1);
  }
};

/// Each pair of classes has a score. With `prob_a` and `prob_b`, those become a probability for each class.
struct SVMClassifier final : SupportVectorOp {
  static constexpr std::string_view name = "SVMClassifier";
  Ints vectors_per_class{};
  Floats prob_a{};
  Floats prob_b{};
  Strings classlabels_strings{};
  Ints classlabels_ints{};

  void describe(Schema& s) {
    describe_classifier(s);
    describe_machine(s);
    s.attribute("vectors_per_class", vectors_per_class);
    s.attribute("prob_a", prob_a);
    s.attribute("prob_b", prob_b);
    s.attribute("classlabels_strings", classlabels_strings);
    s.attribute("classlabels_ints", classlabels_ints);
  }

  AttributeList labels() const { return first_given({classlabels_strings, classlabels_ints}); }
  std::int64_t pair_count() const { return labels().size() * (labels().size() - 1) / 2; }

  std::int64_t vector_count() const {
    std::int64_t count = 0;
    for (const std::int64_t of_class : vectors_per_class) count += of_class;
    return count;
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_machine());
    OPKIT_TRY_ASSIGN(const AttributeList classes,
                     only_given("labels", {classlabels_strings, classlabels_ints}));
    for (const std::int64_t count : vectors_per_class) {
      if (count < 0 || count > support_vectors.size())
        return invalid("a class has {} support vectors, expected 0 to {}", count, support_vectors.size());
    }
    if (vector_count() == 0) {
      OPKIT_TRY(expect_feature_vectors(ctx, "coefficients", coefficients, classes.size()));
      return set_labels_and_scores(ctx, classes, classes.size());
    }
    OPKIT_TRY(expect_feature_vectors(ctx, "support_vectors", support_vectors, vector_count()));
    OPKIT_TRY(expect_length("vectors_per_class", vectors_per_class.size(), classes.size()));
    OPKIT_TRY(expect_length("coefficients", coefficients.size(), (classes.size() - 1) * vector_count()));
    OPKIT_TRY(expect_length("rho", rho.size(), pair_count()));
    OPKIT_TRY(expect_length("prob_b", prob_b.size(), prob_a.size()));
    if (prob_a.empty()) return set_labels_and_scores(ctx, classes, std::max<std::int64_t>(pair_count(), 2));
    OPKIT_TRY(expect_length("prob_a", prob_a.size(), pair_count()));
    return set_labels_and_scores(ctx, classes, classes.size());
  }
};

using ml_models = registry<LinearRegressor, LinearClassifier, SVMRegressor, SVMClassifier>;

}  // namespace opkit::ops
