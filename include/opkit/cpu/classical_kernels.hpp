// The reference kernels of `ops::classical_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using classical_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
