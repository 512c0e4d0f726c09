// The reference kernels of `ops::reduction_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using reduction_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
