// The reference kernels of `ops::control_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using control_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
