// The reference kernels of `ops::network_ops`.
#pragma once

#include "opkit/cpu/reference/conv.hpp"
#include "opkit/cpu/reference/einsum.hpp"
#include "opkit/cpu/reference/matmul.hpp"
#include "opkit/cpu/reference/pool.hpp"
#include "opkit/cpu/reference/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using network_kernels = backend<matrix_kernels, EinsumKernel, conv_kernels, pool_kernels, RecurrentKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
