// The kernels of `opkit::cpu::all`, one source file for each group, so that they compile side by side.
#pragma once

#include "opkit/dispatch/backend.hpp"

namespace compiled {

opkit::Backend tuned_chain();
opkit::Backend tuned_integer();
opkit::Backend tuned_product();
opkit::Backend tuned_vector();

opkit::Backend elementwise_kernels();
opkit::Backend tensor_kernels();
opkit::Backend reduction_kernels();
opkit::Backend network_kernels();
opkit::Backend vision_kernels();
opkit::Backend control_kernels();
opkit::Backend classical_kernels();
opkit::Backend quantized_kernels();
opkit::Backend transformer_kernels();

opkit::Backend glow_kernels();

}  // namespace compiled
