// The reference kernels of `ops::elementwise_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using elementwise_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
