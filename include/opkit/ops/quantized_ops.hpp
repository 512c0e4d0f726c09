// The ops that quantize, or compute on quantized tensors.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using quantized_ops = registry<>;

}  // namespace opkit::ops
