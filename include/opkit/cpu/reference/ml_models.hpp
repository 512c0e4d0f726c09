// The kernels of the linear models and support vector machines. They compute in doubles, a row at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>

#include "opkit/cpu/reference/feature_table.hpp"
#include "opkit/cpu/reference/scores.hpp"
#include "opkit/ops/ml_models.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// A kernel that scores each row of features by itself. `Scorer::score(op, features, scores, work)` fills the
/// scores and returns the class, if there is one; `work` has room for `Scorer::work_size(op)`, if that exists.
template <class Scorer>
struct RowScoringKernel {
  template <class Op>
  struct Params {
    const Op* op;
    std::int64_t features;  // offsets in the scratch
    std::int64_t scores;
    std::int64_t work;
  };

  template <class Op>
    requires requires(const Op& op) { op.labels(); }
  static Status pack(const Op& op, PackContext& ctx) {
    return pack_list(ctx, op.labels());
  }

  template <class Op>
  static Result<Params<Op>> prepare(const Op& op, PrepareContext& ctx) {
    Params<Op> params{&op, ctx.request_scratch<double>(ctx.input(0).shape.back()),
                      ctx.request_scratch<double>(ctx.output(ctx.output_count() - 1).shape.back()), 0};
    if constexpr (requires { Scorer::work_size(op); })
      params.work = ctx.request_scratch<double>(Scorer::work_size(op));
    return params;
  }

  template <class Op>
  static void run(const Params<Op>& params, RunContext& ctx) {
    const FeatureTable x(ctx.input(0));
    const std::int64_t last = ctx.output_count() - 1;
    auto* features = ctx.scratch<double>(params.features);
    auto* scores = ctx.scratch<double>(params.scores);
    for (std::int64_t row = 0; row < x.rows; ++row) {
      x.load(row, 1, features);
      const std::int64_t label = Scorer::score(*params.op, Span<double>::of(features, x.features), scores,
                                               ctx.scratch<double>(params.work));
      if (last > 0) write_label(ctx, row, label);
      ScoreRow(scores, ctx.output(last).shape.back()).write(params.op->post_transform, ctx, last, row);
    }
  }

  /// With vector `k` of several.
  static double dot(Span<double> x, const Floats& vectors, std::int64_t k) {
    return std::inner_product(x.begin(), x.end(), vectors.begin() + k * x.size(), 0.0);
  }
};

struct LinearModelKernel : RowScoringKernel<LinearModelKernel> {
  using Ops = registry<ops::LinearRegressor, ops::LinearClassifier>;
  static constexpr std::string_view name = "linear_model";

  static std::int64_t score(const ops::LinearRegressor& op, Span<double> x, double* scores, double*) {
    project(x, op.coefficients, op.intercepts, scores);
    return 0;
  }

  static std::int64_t score(const ops::LinearClassifier& op, Span<double> x, double* scores, double*) {
    project(x, op.coefficients, op.intercepts, scores);
    const ScoreRow row(scores, op.labels().size());
    if (op.vector_count() == op.labels().size()) return row.best();
    row.complete_pair(scores[0], op.post_transform == ops::PostTransform::none);
    return scores[1] > 0 ? 1 : 0;
  }

 private:
  static void project(Span<double> x, const Floats& coefficients, const Floats& intercepts, double* scores) {
    for (std::int64_t k = 0; k < coefficients.size() / x.size(); ++k)
      scores[k] = dot(x, coefficients, k) + (intercepts.empty() ? 0 : intercepts[k]);
  }
};

/// Class probabilities from those of each class against each other: method 2 of Wu, Lin and Weng, "Probability
/// estimates for multi-class classification by pairwise coupling" (2004), which minimises p'Qp by coordinates.
/// It stops where LIBSVM does, so that the results are those that the model was trained with.
class PairwiseCoupling {
 public:
  /// `room` holds `classes` squared.
  PairwiseCoupling(std::int64_t classes, double* room) : classes_(classes), q_(room) {
    std::fill_n(q_, classes * classes, 0.0);
  }

  /// The probability of class `i`, given that it is `i` or `j`.
  void add_pair(std::int64_t i, std::int64_t j, double probability) {
    constexpr double least = 1e-7;
    const double of_i = std::clamp(probability, least, 1 - least);
    const double of_j = 1 - of_i;
    q_[i * classes_ + i] += of_j * of_j;
    q_[j * classes_ + j] += of_i * of_i;
    q_[i * classes_ + j] = q_[j * classes_ + i] = -of_i * of_j;
  }

  void solve(double* p) const {
    constexpr int max_sweeps = 100;
    std::fill_n(p, classes_, 1 / static_cast<double>(classes_));
    for (int sweep = 0; sweep < max_sweeps && !is_optimal(p); ++sweep) {
      double cost = objective(p);
      for (std::int64_t k = 0; k < classes_; ++k) {
        const double slope = gradient(p, k);
        const double curvature = q_[k * classes_ + k];
        const double step = (cost - slope) / curvature;
        p[k] += step;
        std::transform(p, p + classes_, p, [&](double share) { return share / (1 + step); });
        cost = (cost + step * (2 * slope + step * curvature)) / ((1 + step) * (1 + step));
      }
    }
  }

 private:
  double gradient(const double* p, std::int64_t k) const {
    return std::inner_product(p, p + classes_, q_ + k * classes_, 0.0);
  }

  double objective(const double* p) const {
    double cost = 0;
    for (std::int64_t k = 0; k < classes_; ++k) cost += p[k] * gradient(p, k);
    return cost;
  }

  bool is_optimal(const double* p) const {
    const double tolerance = 0.005 / static_cast<double>(classes_);
    const double cost = objective(p);
    for (std::int64_t k = 0; k < classes_; ++k) {
      if (std::abs(gradient(p, k) - cost) >= tolerance) return false;
    }
    return true;
  }

  std::int64_t classes_;
  double* q_;
};

struct SupportVectorKernel : RowScoringKernel<SupportVectorKernel> {
  using Ops = registry<ops::SVMRegressor, ops::SVMClassifier>;
  static constexpr std::string_view name = "svm";

  static std::int64_t score(const ops::SVMRegressor& op, Span<double> x, double* scores, double*) {
    double sum = op.rho[0] + (op.n_supports == 0 ? dot(x, op.coefficients, 0) : 0);
    for (std::int64_t k = 0; k < op.n_supports; ++k) sum += op.coefficients[k] * similarity(op, x, k);
    scores[0] = !op.one_class ? sum : sum > 0 ? 1 : -1;
    return 0;
  }

  /// The similarities, the votes, and the room for coupling.
  static std::int64_t work_size(const ops::SVMClassifier& op) {
    const std::int64_t classes = op.vectors_per_class.size();
    return op.vector_count() > 0 ? op.vector_count() + classes + classes * classes : 0;
  }

  static std::int64_t score(const ops::SVMClassifier& op, Span<double> x, double* scores, double* work) {
    const std::int64_t vectors = op.vector_count();
    if (vectors == 0) return score_linearly(op, x, scores);
    for (std::int64_t k = 0; k < vectors; ++k) work[k] = similarity(op, x, k);

    const std::int64_t classes = op.vectors_per_class.size();
    double* votes = work + vectors;
    std::fill_n(votes, classes, 0.0);
    PairwiseCoupling coupling(classes, votes + classes);
    for_each_pair(op, Span<double>::of(work, vectors),
                  [&](std::int64_t pair, std::int64_t i, std::int64_t j, double margin) {
                    ++votes[margin > 0 ? i : j];
                    if (op.prob_a.empty()) {
                      scores[pair] = margin;
                    } else {
                      coupling.add_pair(i, j,
                                        ScoreRow::logistic(-(margin * op.prob_a[pair] + op.prob_b[pair])));
                    }
                  });
    if (!op.prob_a.empty()) {
      coupling.solve(scores);
    } else if (classes == 2) {
      ScoreRow(scores, 2).complete_pair(scores[0], false);
    }
    return ScoreRow(votes, classes).best();
  }

 private:
  static double similarity(const ops::SupportVectorOp& op, Span<double> x, std::int64_t vector) {
    using enum ops::SupportVectorOp::KernelType;
    const auto parameter = [&](std::int64_t k) -> double {
      return op.kernel_params.empty() ? 0 : op.kernel_params[k];
    };
    const double gamma = parameter(0);
    if (op.kernel_type == rbf) {
      const float* other = op.support_vectors.begin() + vector * x.size();
      double distance = 0;
      for (std::int64_t k = 0; k < x.size(); ++k) distance += (x[k] - other[k]) * (x[k] - other[k]);
      return std::exp(-gamma * distance);
    }
    const double product = dot(x, op.support_vectors, vector);
    if (op.kernel_type == linear) return product;
    const double shifted = gamma * product + parameter(1);
    return op.kernel_type == poly ? std::pow(shifted, parameter(2)) : std::tanh(shifted);
  }

  /// The coefficients have a row for each other class, and the support vectors are sorted by class.
  static void for_each_pair(const ops::SVMClassifier& op, Span<double> similarities, const auto& visit) {
    const Ints& counts = op.vectors_per_class;
    const auto weigh = [&](std::int64_t start, std::int64_t count, std::int64_t other_class) {
      const double* first = similarities.begin() + start;
      return std::inner_product(first, first + count,
                                op.coefficients.begin() + other_class * similarities.size() + start, 0.0);
    };
    std::int64_t pair = 0;
    for (std::int64_t i = 0, start_i = 0; i < counts.size(); start_i += counts[i++]) {
      for (std::int64_t j = i + 1, start_j = start_i + counts[i]; j < counts.size();
           start_j += counts[j++], ++pair)
        visit(pair, i, j, weigh(start_i, counts[i], j - 1) + weigh(start_j, counts[j], i) + op.rho[pair]);
    }
  }

  /// The specification does not say how two classes are decided, so this is ONNX Runtime's way: the second wins
  /// if either score clears a threshold.
  static std::int64_t score_linearly(const ops::SVMClassifier& op, Span<double> x, double* scores) {
    const std::int64_t classes = op.labels().size();
    for (std::int64_t k = 0; k < classes; ++k) scores[k] = dot(x, op.coefficients, k) + op.rho[0];
    const std::int64_t best = ScoreRow(scores, classes).best();
    if (classes != 2) return best;
    const bool are_positive =
        std::none_of(op.coefficients.begin(), op.coefficients.end(), [](float c) { return c < 0; });
    return (are_positive ? scores[best] >= 0.5 : scores[best] > 0) ? 1 : best;
  }
};

using ml_model_kernels = backend<LinearModelKernel, SupportVectorKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
