// A tensor as the ops of ai.onnx.ml see it: rows of features along its last axis.
#pragma once

#include <cstdint>

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using FeatureElements = Elements<float, double, std::int32_t, std::int64_t>;

struct FeatureTable {
  explicit FeatureTable(const Tensor& x)
      : tensor(x),
        features(x.rank() > 0 ? x.shape.back() : 1),
        rows(x.rank() > 0 ? element_count(x.shape.first(x.rank() - 1)) : 1) {}

  const Tensor& tensor;
  std::int64_t features;
  std::int64_t rows;

  template <class Real>
  void load(std::int64_t first_row, std::int64_t row_count, Real* out) const {
    FeatureElements::select(tensor.dtype, [&]<class T>() {
      const T* in = tensor.as<T>() + first_row * features;
      for (std::int64_t k = 0; k < row_count * features; ++k) out[k] = static_cast<Real>(in[k]);
    });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
