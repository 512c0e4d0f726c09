// The kernels of the ai.onnx.ml ops on numeric features.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/reference/feature_table.hpp"
#include "opkit/cpu/reference/lookup.hpp"
#include "opkit/ops/ml_features.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct FeatureKernel {
  using Ops = ops::ml_features;
  static constexpr std::string_view name = "features";

  static Status run(const ops::ArrayFeatureExtractor&, RunContext& ctx) {
    const std::int64_t features = FeatureTable(ctx.input(0)).features;
    const auto chosen = Span<std::int64_t>::of(ctx.in<std::int64_t>(1), ctx.input(1).size());
    for (const std::int64_t feature : chosen) {
      if (feature < 0 || feature >= features)
        return invalid("index {} is out of range for {} features", feature, features);
    }
    for (std::int64_t k = 0, size = ctx.output(0).size(); k < size; ++k)
      copy_element(ctx.input(0), k / chosen.size() * features + chosen[k % chosen.size()], ctx, k);
    return {};
  }

  static void run(const ops::Binarizer& op, RunContext& ctx) {
    FeatureElements::select(ctx.input(0).dtype, [&]<class T>() {
      for (std::int64_t k = 0, size = ctx.input(0).size(); k < size; ++k)
        ctx.out<T>(0)[k] = static_cast<double>(ctx.in<T>(0)[k]) > op.threshold ? 1 : 0;
    });
  }

  static void run(const ops::FeatureVectorizer& op, RunContext& ctx) {
    const std::int64_t rows = ctx.output(0).shape[0];
    auto* y = ctx.out<float>(0);
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t k = 0; k < ctx.input_count(); ++k) {
        const std::int64_t given = ctx.input(k).size() / rows;
        for (std::int64_t column = 0; column < op.inputdimensions[k]; ++column)
          *y++ = column < given ? static_cast<float>(read_real(ctx.input(k), row * given + column)) : 0;
      }
    }
  }

  static void run(const ops::Imputer& op, RunContext& ctx) {
    FeatureElements::select(ctx.input(0).dtype, [&]<class T>() {
      for (std::int64_t k = 0, size = ctx.input(0).size(); k < size; ++k) {
        const T x = ctx.in<T>(0)[k];
        if constexpr (std::is_integral_v<T>) {
          ctx.out<T>(0)[k] =
              x == op.replaced_value_int64 ? static_cast<T>(for_element(op.imputed_value_int64s, k)) : x;
        } else {
          const bool is_missing = is_nan(op.replaced_value_float) ? is_nan(x) : x == op.replaced_value_float;
          ctx.out<T>(0)[k] = is_missing ? for_element(op.imputed_value_floats, k) : x;
        }
      }
    });
  }

  static void run(const ops::Normalizer& op, RunContext& ctx) {
    const FeatureTable x(ctx.input(0));
    for (std::int64_t row = 0; row < x.rows; ++row) {
      float* y = ctx.out<float>(0) + row * x.features;
      x.load(row, 1, y);
      const double norm = norm_of(op.norm, Span<float>::of(y, x.features));
      for (std::int64_t k = 0; norm != 0 && k < x.features; ++k) y[k] = static_cast<float>(y[k] / norm);
    }
  }

  static void run(const ops::Scaler& op, RunContext& ctx) {
    const FeatureTable x(ctx.input(0));
    FeatureElements::select(ctx.input(0).dtype, [&]<class T>() {
      using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;
      const T* in = ctx.in<T>(0);
      auto* out = ctx.out<float>(0);
      for (std::int64_t row = 0; row < x.rows; ++row) {
        for (std::int64_t k = 0; k < x.features; ++k)
          *out++ = static_cast<float>((static_cast<Real>(*in++) - for_feature(op.offset, k, 0)) *
                                      for_feature(op.scale, k, 1));
      }
    });
  }

 private:
  template <class T>
  static T for_element(const SmallVector<T>& per_feature, std::int64_t element) {
    return per_feature[element % per_feature.size()];
  }

  static float for_feature(const Floats& list, std::int64_t feature, float if_absent) {
    return list.empty() ? if_absent : list[list.size() == 1 ? 0 : feature];
  }

  static double norm_of(ops::Normalizer::Norm norm, Span<float> row) {
    using enum ops::Normalizer::Norm;
    if (norm == max) return *std::max_element(row.begin(), row.end());
    double sum = 0;
    for (const double x : row) sum += norm == l1 ? std::abs(x) : x * x;
    return norm == l1 ? sum : std::sqrt(sum);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
