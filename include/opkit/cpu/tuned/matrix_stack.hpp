// How the stacks of matrices of a MatMul broadcast against each other.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Which matrix of `own` takes part in product `index`, when it is multiplied with `other` on either side.
inline std::int64_t matrix_for(std::int64_t index, const TensorView& own, const TensorView& other) {
  std::int64_t matrix = 0;
  std::int64_t stride = 1;
  for (std::int64_t back = 3; back <= own.rank(); ++back) {
    const std::int64_t size = own.shape[own.rank() - back];
    matrix += index % size * stride;
    stride *= size;
    index /= size == 1 && back <= other.rank() ? other.shape[other.rank() - back] : size;
  }
  return matrix;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
