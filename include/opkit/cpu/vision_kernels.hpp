// The reference kernels of `ops::vision_ops`.
#pragma once

#include "opkit/cpu/reference/col2im.hpp"
#include "opkit/cpu/reference/filter_bank.hpp"
#include "opkit/cpu/reference/fourier.hpp"
#include "opkit/cpu/reference/resize.hpp"
#include "opkit/cpu/reference/roi_pool.hpp"
#include "opkit/cpu/reference/sampling.hpp"
#include "opkit/cpu/reference/suppression.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using vision_kernels = backend<resize_kernels, sampling_kernels, roi_pool_kernels, SuppressionKernel,
                               Col2ImKernel, fourier_kernels, filter_bank_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
