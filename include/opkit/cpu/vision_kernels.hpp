// The reference kernels of `ops::vision_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using vision_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
