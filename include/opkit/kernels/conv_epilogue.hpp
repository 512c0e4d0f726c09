// The last step of the convolutions that do not end in the GEMM tile: add the residual, clamp and store.
#pragma once

#include <cstdint>

#include "opkit/kernels/conv_params.hpp"
#include "opkit/kernels/gemm_driver.hpp"

#define OPKIT_KERNEL_BODY "opkit/kernels/conv_epilogue.inl"
#include "opkit/simd/each_target.inl"
