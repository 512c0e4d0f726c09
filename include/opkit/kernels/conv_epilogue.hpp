// The last step of the convolutions that do not end in the GEMM tile: add the residual, clamp and store.
#pragma once

#include <cstdint>

#include "opkit/kernels/conv_params.hpp"
#include "opkit/kernels/gemm_driver.hpp"

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/conv_epilogue.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/conv_epilogue.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/conv_epilogue.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/conv_epilogue.inl"
OPKIT_END_TARGET
#endif
