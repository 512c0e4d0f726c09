// The reference kernels of `ops::elementwise_ops`.
#pragma once

#include "opkit/cpu/reference/binary.hpp"
#include "opkit/cpu/reference/cast.hpp"
#include "opkit/cpu/reference/random.hpp"
#include "opkit/cpu/reference/unary.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using elementwise_kernels =
    backend<cast_kernels, unary_kernels, activation_kernels, binary_kernels, random_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
