// The SIMD kernels for quantized models, and the passes that find and fuse their groups of ops.
#pragma once

#include "opkit/cpu/integer/block_product.hpp"
#include "opkit/cpu/integer/bytes.hpp"
#include "opkit/cpu/integer/find_products.hpp"
#include "opkit/cpu/integer/fuse_epilogues.hpp"
#include "opkit/cpu/integer/keep_bytes.hpp"
#include "opkit/cpu/integer/product_kernel.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using integer_passes = backend<FindIntegerProducts, FuseIntegerEpilogues, KeepBytes>;

using tuned_integer =
    backend<integer_passes, IntegerProductKernel, BatchedIntegerMatMulKernel, SimdQuantizeKernel,
            SimdDynamicQuantizeKernel, BytePoolKernel, SimdMatMulNBitsKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
