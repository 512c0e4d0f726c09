// The built-in back end. `compile` instantiates only the kernels that the model's registry needs.
#pragma once

#include "opkit/cpu/classical_kernels.hpp"
#include "opkit/cpu/control_kernels.hpp"
#include "opkit/cpu/elementwise_kernels.hpp"
#include "opkit/cpu/network_kernels.hpp"
#include "opkit/cpu/quantized_kernels.hpp"
#include "opkit/cpu/reduction_kernels.hpp"
#include "opkit/cpu/tensor_kernels.hpp"
#include "opkit/cpu/transformer_kernels.hpp"
#include "opkit/cpu/tuned_chain.hpp"
#include "opkit/cpu/tuned_integer.hpp"
#include "opkit/cpu/tuned_product.hpp"
#include "opkit/cpu/tuned_vector.hpp"
#include "opkit/cpu/vision_kernels.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Plain loops for every op and element type, with no fusion.
using reference =
    backend<elementwise_kernels, tensor_kernels, reduction_kernels, network_kernels, vision_kernels,
            control_kernels, classical_kernels, quantized_kernels, transformer_kernels>;

/// SIMD kernels, fusions and layouts for the common cases.
using tuned = backend<tuned_vector, tuned_integer, tuned_product, tuned_chain>;

using all = backend<tuned, reference>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
