// The ONNX dialect of Glow (github.com/pytorch/glow), as a layer in front of the standard ops:
//
//   using Ops = opkit::registry<opkit::glow::all, opkit::ops::all>;
//   using Kernels = opkit::backend<opkit::cpu::glow_kernels, opkit::cpu::all>;
//
// It uses only what any user's op set may use, and claims no node that ONNX gives a meaning.
#pragma once

#include "opkit/ops/glow/arithmetic.hpp"
#include "opkit/ops/glow/custom.hpp"
#include "opkit/ops/glow/layers.hpp"
#include "opkit/ops/glow/movement.hpp"
#include "opkit/ops/glow/quantize.hpp"
#include "opkit/ops/glow/segments.hpp"
#include "opkit/ops/glow/tensorflow.hpp"

namespace opkit::glow {

using all = registry<custom_ops, arithmetic_ops, movement_ops, quantization_ops, layer_ops, segment_ops,
                     tensorflow_ops>;

}  // namespace opkit::glow
