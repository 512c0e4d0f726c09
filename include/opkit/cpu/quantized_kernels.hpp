// The reference kernels of `ops::quantized_ops`.
#pragma once

#include "opkit/cpu/reference/quantize.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using quantized_kernels = backend<quantizer_kernels>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
