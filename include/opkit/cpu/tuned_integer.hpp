// The SIMD kernels for quantized models, and the passes that find and fuse their groups of ops.
#pragma once

#include "opkit/cpu/integer/block_product.hpp"
#include "opkit/cpu/integer/bytes.hpp"
#include "opkit/cpu/integer/find_products.hpp"
#include "opkit/cpu/integer/fuse_epilogues.hpp"
#include "opkit/cpu/integer/keep_bytes.hpp"
#include "opkit/cpu/integer/product_kernel.hpp"
#include "opkit/cpu/integer/tabulate.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Three passes in one sweep, which float models then pay for only once. The first that applies takes a node.
struct FuseQuantizedOps {
  using Ops = registry<IntegerProduct, ops::QuantizeLinear>;
  using Parts = Tabulate::Parts;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) const {
    OPKIT_TRY(FuseIntegerEpilogues{}.rewrite(node, b, options));
    if (!b.is_replaced()) OPKIT_TRY(KeepBytes{}.rewrite(node, b, options));
    return b.is_replaced() ? Status() : Tabulate{}.rewrite(node, b, options);
  }
};

using integer_passes = backend<FindIntegerProducts, FuseQuantizedOps>;

using tuned_integer =
    backend<integer_passes, IntegerProductKernel, BatchedIntegerMatMulKernel, SimdQuantizeKernel,
            SimdDynamicQuantizeKernel, ByteLookupKernel, BytePoolKernel, SimdMatMulNBitsKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
