// The pass that chains elementwise ops, and its kernel. It comes last, and takes what no product's epilogue
// did.
#pragma once

#include "opkit/cpu/tuned/fuse_elementwise.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using tuned_chain = backend<FuseElementwise, ElementwiseChainKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
