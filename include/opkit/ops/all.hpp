// Every built-in op. A program that names only the ops it needs compiles faster and is smaller.
#pragma once

#include "opkit/ops/classical_ops.hpp"
#include "opkit/ops/control_ops.hpp"
#include "opkit/ops/elementwise_ops.hpp"
#include "opkit/ops/network_ops.hpp"
#include "opkit/ops/quantized_ops.hpp"
#include "opkit/ops/reduction_ops.hpp"
#include "opkit/ops/tensor_ops.hpp"
#include "opkit/ops/transformer_ops.hpp"
#include "opkit/ops/vision_ops.hpp"

namespace opkit::ops {

using all = registry<elementwise_ops, tensor_ops, reduction_ops, network_ops, vision_ops, control_ops,
                     classical_ops, quantized_ops, transformer_ops>;

}  // namespace opkit::ops
