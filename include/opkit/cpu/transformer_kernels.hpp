// The reference kernels of `ops::transformer_ops`. All of its other ops decompose.
#pragma once

#include "opkit/cpu/reference/linear_attention.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using transformer_kernels = backend<LinearAttentionKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
