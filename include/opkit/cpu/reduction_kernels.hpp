// The reference kernels of `ops::reduction_ops`.
#pragma once

#include "opkit/cpu/reference/normalization.hpp"
#include "opkit/cpu/reference/ranking.hpp"
#include "opkit/cpu/reference/reduce.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using reduction_kernels = backend<reduce_kernels, ranking_kernels, normalization_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
