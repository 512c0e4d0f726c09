// The reference kernels of `ops::network_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using network_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
