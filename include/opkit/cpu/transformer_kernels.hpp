// The reference kernels of `ops::transformer_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using transformer_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
