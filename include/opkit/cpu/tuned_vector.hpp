// The SIMD kernels for elementwise math, norms, attention and recurrent layers, and the passes that fuse them.
#pragma once

#include "opkit/cpu/tuned/along_axes.hpp"
#include "opkit/cpu/tuned/elementwise.hpp"
#include "opkit/cpu/tuned/fuse_activations.hpp"
#include "opkit/cpu/tuned/fuse_attention.hpp"
#include "opkit/cpu/tuned/fuse_image_norms.hpp"
#include "opkit/cpu/tuned/fuse_norms.hpp"
#include "opkit/cpu/tuned/normalization.hpp"
#include "opkit/cpu/tuned/quantized_lstm.hpp"
#include "opkit/cpu/tuned/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Two passes for the price of one sweep.
struct FuseAllNorms {
  using Ops = registry<FuseNorms::Ops, FuseImageNorms::Ops>;
  using Parts = registry<FuseNorms::Parts, FuseImageNorms::Parts>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) const {
    OPKIT_TRY(FuseNorms{}.rewrite(node, b, options));
    return b.is_replaced() ? Status() : FuseImageNorms{}.rewrite(node, b, options);
  }
};

using tuned_vector =
    backend<FuseActivations, FuseAllNorms, FuseAttention, simd_elementwise_kernels, simd_axis_kernels,
            simd_normalization_kernels, SimdAttentionKernel, SimdRecurrentKernel, SimdQuantizedLstmKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
