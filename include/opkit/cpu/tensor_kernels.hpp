// The reference kernels of `ops::tensor_ops`.
#pragma once

#include "opkit/cpu/reference/concat.hpp"
#include "opkit/cpu/reference/shapes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using tensor_kernels = backend<shape_kernels, concat_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
