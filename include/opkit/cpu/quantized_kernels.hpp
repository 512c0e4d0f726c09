// The reference kernels of `ops::quantized_ops`.
#pragma once

#include "opkit/cpu/reference/block_quantized.hpp"
#include "opkit/cpu/reference/quantize.hpp"
#include "opkit/cpu/reference/quantized_lstm.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using quantized_kernels = backend<quantizer_kernels, block_quantized_kernels, QuantizedLstmKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
