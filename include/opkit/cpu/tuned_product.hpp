// The SIMD kernels for matrix products and convolution, and the passes that fuse and lay them out.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using tuned_product = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
