// The reference kernels of `ops::control_ops`.
#pragma once

#include "opkit/cpu/reference/branch.hpp"
#include "opkit/cpu/reference/loop.hpp"
#include "opkit/cpu/reference/optional.hpp"
#include "opkit/cpu/reference/sequence.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using control_kernels = backend<IfKernel, loop_kernels, sequence_kernels, optional_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
