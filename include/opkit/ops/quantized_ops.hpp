// The ops that quantize, or compute on quantized tensors.
#pragma once

#include "opkit/ops/quantize.hpp"
#include "opkit/ops/quantized_product.hpp"

namespace opkit::ops {

using quantized_ops = registry<quantizers, quantized_products>;

}  // namespace opkit::ops
