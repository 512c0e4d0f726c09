// The ops that quantize, or compute on quantized tensors.
#pragma once

#include "opkit/ops/microsoft/block_quantized.hpp"
#include "opkit/ops/microsoft/qlinear.hpp"
#include "opkit/ops/microsoft/quantized_product.hpp"
#include "opkit/ops/quantize.hpp"
#include "opkit/ops/quantized_product.hpp"

namespace opkit::ops {

using quantized_ops = registry<quantizers, quantized_products, microsoft::qlinear_ops,
                               microsoft::quantized_products, microsoft::block_quantized_ops>;

}  // namespace opkit::ops
