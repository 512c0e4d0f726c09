// The reference kernels of `ops::control_ops`.
#pragma once

#include "opkit/cpu/reference/branch.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using control_kernels = backend<IfKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
