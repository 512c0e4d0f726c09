// What the kernels of classifiers and regressors do with a row of raw scores.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "opkit/cpu/reference/lookup.hpp"
#include "opkit/ops/rules/scores.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// One row, in a buffer that it may change.
class ScoreRow {
 public:
  ScoreRow(double* scores, std::int64_t count) : scores_(scores), count_(count) {}

  static double logistic(double x) { return 1 / (1 + std::exp(-x)); }

  /// The first of the best. Scores that round to one float are a tie, as they are to whoever reads them.
  std::int64_t best() const {
    const auto is_less = [](double a, double b) { return static_cast<float>(a) < static_cast<float>(b); };
    return std::max_element(scores_, scores_ + count_, is_less) - scores_;
  }

  /// Of two classes, given the score of the second: a probability, or else a margin.
  void complete_pair(double second, bool is_probability) const {
    scores_[0] = is_probability ? 1 - second : -second;
    scores_[1] = second;
  }

  /// Transforms the row, and writes it to output `k`.
  void write(ops::PostTransform transform, const RunContext& ctx, std::int64_t k, std::int64_t row) const {
    using enum ops::PostTransform;
    if (transform == logistic) std::transform(scores_, scores_ + count_, scores_, ScoreRow::logistic);
    if (transform == probit) std::transform(scores_, scores_ + count_, scores_, normal_quantile);
    if ((transform == softmax || transform == softmax_zero) && count_ > 1) normalize(transform == softmax_zero);
    Elements<float, double>::select(ctx.output(k).dtype, [&]<class T>() {
      std::transform(scores_, scores_ + count_, ctx.out<T>(k) + row * count_,
                     [](double x) { return static_cast<T>(x); });
    });
  }

 private:
  /// By Winitzki's inverse of erf, within 0.2%, which is what ONNX's reference and ONNX Runtime compute.
  static double normal_quantile(double probability) {
    constexpr double a = 0.147;
    const double x = 2 * probability - 1;
    const double log_rest = std::log((1 - x) * (1 + x));
    const double middle = 2 / (std::numbers::pi * a) + log_rest / 2;
    return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - log_rest / a) - middle)), x);
  }

  void normalize(bool keeps_zeros) const {
    constexpr double as_good_as_zero = 1e-7;
    const double highest = *std::max_element(scores_, scores_ + count_);
    double sum = 0;
    for (std::int64_t k = 0; k < count_; ++k) {
      scores_[k] = keeps_zeros && std::abs(scores_[k]) <= as_good_as_zero ? 0 : std::exp(scores_[k] - highest);
      sum += scores_[k];
    }
    for (std::int64_t k = 0; sum != 0 && k < count_; ++k) scores_[k] /= sum;
  }

  double* scores_;
  std::int64_t count_;
};

/// A classifier packs its labels first.
inline void write_label(const RunContext& ctx, std::int64_t row, std::int64_t label) {
  copy_element(*ctx.packed<Tensor>(0), label, ctx, row);
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
