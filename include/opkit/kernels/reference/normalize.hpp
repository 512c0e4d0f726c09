// Softmax and the normalisations. Sums are taken in f64, and a variance about its mean in a second pass.
//
// Except in `normalize_locally`, the output may be the input.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "opkit/kernels/axis_split.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

struct SoftmaxLines {
  AxisSplit split;
  bool logarithm = false;
};

/// A template, so that firmware links no logarithm that it does not use.
template <bool Logarithm>
void softmax_lines(const AxisSplit& split, const float* x, float* y) {
  const auto [outer, length, inner] = split;
  for (std::int64_t line = 0; line < outer * inner; ++line) {
    const std::int64_t first = split.line_start(line);
    const std::int64_t stop = first + length * inner;
    float peak = x[first];
    for (std::int64_t at = first; at < stop; at += inner) peak = std::max(peak, x[at]);
    double total = 0;
    for (std::int64_t at = first; at < stop; at += inner) {
      const float shifted = x[at] - peak;
      const float power = std::exp(shifted);
      total += power;
      y[at] = Logarithm ? shifted : power;
    }
    const auto norm = static_cast<float>(Logarithm ? std::log(total) : total);
    for (std::int64_t at = first; at < stop; at += inner) y[at] = Logarithm ? y[at] - norm : y[at] / norm;
  }
}

inline void softmax(const SoftmaxLines& params, const float* x, float* y) {
  (params.logarithm ? softmax_lines<true> : softmax_lines<false>)(params.split, x, y);
}

/// Takes an element to its distance from the mean, in deviations.
class Standardizer {
 public:
  Standardizer(double mean, double variance, float epsilon)
      : mean_(mean), factor_(1 / std::sqrt(variance + epsilon)) {}

  /// If not `centered`, the mean is taken to be 0.
  static Standardizer of(Span<float> elements, float epsilon, bool centered = true) {
    const auto count = static_cast<double>(elements.size());
    double sum = 0;
    if (centered) {
      for (const float x : elements) sum += x;
    }
    const double mean = sum / count;
    double squares = 0;
    for (const float x : elements) squares += (x - mean) * (x - mean);
    return {mean, squares / count, epsilon};
  }

  float operator()(float x) const { return static_cast<float>((x - mean_) * factor_); }

 private:
  double mean_;
  double factor_;
};

struct RowNormParams {
  std::int64_t rows = 0;
  std::int64_t length = 0;
  float epsilon = 0;
  bool centered = true;
};

/// `scale` and `bias`, which may be null, have an element per column.
inline void normalize_rows(const RowNormParams& params, const float* x, const float* scale, const float* bias,
                           float* y) {
  for (std::int64_t row = 0; row < params.rows; ++row, x += params.length, y += params.length) {
    const auto standardized =
        Standardizer::of(Span<float>::of(x, params.length), params.epsilon, params.centered);
    for (std::int64_t k = 0; k < params.length; ++k)
      y[k] = standardized(x[k]) * scale[k] + (bias != nullptr ? bias[k] : 0);
  }
}

struct ChannelNormParams {
  AxisSplit split;  ///< Batch, channels, and the rest.
  float epsilon = 0;
};

/// Without `mean` and `variance`, each channel of each image goes by its own.
inline void normalize_channels(const ChannelNormParams& params, const float* x, const float* scale,
                               const float* bias, const float* mean, const float* variance, float* y) {
  const auto [batch, channels, size] = params.split;
  for (std::int64_t plane = 0; plane < batch * channels; ++plane, x += size, y += size) {
    const std::int64_t c = plane % channels;
    const Standardizer standardized = mean != nullptr
                                          ? Standardizer(mean[c], variance[c], params.epsilon)
                                          : Standardizer::of(Span<float>::of(x, size), params.epsilon);
    for (std::int64_t k = 0; k < size; ++k) y[k] = standardized(x[k]) * scale[c] + bias[c];
  }
}

struct LocalNormParams {
  AxisSplit split;  ///< Batch, channels, and the rest.
  std::int64_t window = 1;
  float alpha = 0;
  float beta = 0;
  float bias = 0;
};

template <class T>
void normalize_locally(const LocalNormParams& params, const T* x, T* y) {
  const auto [batch, channels, size] = params.split;
  const T weight = static_cast<T>(params.alpha) / static_cast<T>(params.window);
  for (std::int64_t plane = 0; plane < batch * channels; ++plane, x += size, y += size) {
    const std::int64_t c = plane % channels;
    const std::int64_t before = std::min(c, (params.window - 1) / 2);
    const std::int64_t after = std::min(channels - 1 - c, params.window / 2);
    for (std::int64_t k = 0; k < size; ++k) {
      T squares = 0;
      for (std::int64_t at = k - before * size; at <= k + after * size; at += size) squares += x[at] * x[at];
      y[k] = x[k] * std::pow(params.bias + weight * squares, static_cast<T>(-params.beta));
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
