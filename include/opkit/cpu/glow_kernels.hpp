// Kernels for those of `glow::all` that do not decompose. They go in front of `cpu::all`.
#pragma once

#include "opkit/cpu/glow/pools.hpp"
#include "opkit/cpu/glow/segments.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using glow_kernels = backend<glow_segment_kernels, glow_pool_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
