// The SIMD kernels for matrix products and convolution, and the passes that fuse and lay them out.
#pragma once

#include "opkit/cpu/tuned/batched_matmul.hpp"
#include "opkit/cpu/tuned/channels_last.hpp"
#include "opkit/cpu/tuned/conv_chain.hpp"
#include "opkit/cpu/tuned/fuse_images.hpp"
#include "opkit/cpu/tuned/fuse_products.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using product_passes = backend<ChannelsLast, FuseProducts, FuseImages, ChainConvolutions>;

using tuned_product = backend<product_passes, FusedConvKernel, VolumeConvKernel, ConvChainKernel,
                              PlaceChannelsKernel, SimdPoolKernel, LinearKernel, BatchedMatMulKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
