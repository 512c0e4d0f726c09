// The reference kernels of `ops::quantized_ops`.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using quantized_kernels = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
