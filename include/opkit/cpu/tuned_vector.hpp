// The SIMD kernels for elementwise math, norms, attention and recurrent layers, and the passes that fuse them.
#pragma once

#include "opkit/cpu/common.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using tuned_vector = backend<>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
