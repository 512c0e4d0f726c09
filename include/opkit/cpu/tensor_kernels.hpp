// The reference kernels of `ops::tensor_ops`.
#pragma once

#include "opkit/cpu/reference/concat.hpp"
#include "opkit/cpu/reference/filter.hpp"
#include "opkit/cpu/reference/gather.hpp"
#include "opkit/cpu/reference/masks.hpp"
#include "opkit/cpu/reference/movement.hpp"
#include "opkit/cpu/reference/pad.hpp"
#include "opkit/cpu/reference/range.hpp"
#include "opkit/cpu/reference/scatter.hpp"
#include "opkit/cpu/reference/shapes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using tensor_kernels = backend<shape_kernels, concat_kernels, MoveKernel, PadKernel, gather_kernels,
                               scatter_kernels, RangeKernel, mask_kernels, FilterKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
