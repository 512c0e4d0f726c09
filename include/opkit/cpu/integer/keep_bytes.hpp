// Keeps tensors quantized through the ops that only move or select elements. A QuantizeLinear rises through
// such an op to meet the DequantizeLinear before it, and the two cancel if they agree. No result changes.
#pragma once

#include <algorithm>

#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/cpu/tuned/op_kinds.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Whether the node would be fast on bytes.
inline bool suits_byte_pool(const ops::MaxPool& op, const NodeView& node) {
  return op.layout == ops::Layout::channels_last && op.kernel_shape.size() <= 2 && !node.has_output(1);
}

struct KeepBytes {
  using Ops = registry<ops::QuantizeLinear>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (!node.has_output(0)) return {};
    if (node.as<ops::Transpose>() != nullptr) return transpose_floats(node, b);
    const auto to = TensorScale::making<ops::QuantizeLinear>(node.outputs[0]);
    if (!to) return {};
    const Value* real = node.operand(0);
    if (TensorScale::making<ops::DequantizeLinear>(real) == to) return b.replace(real->producer->operand(0));
    if (real->producer == nullptr || real->uses != 1) return {};

    const Node& mover = *real->producer;
    const Span<const Value*> moved = mover.inputs.first(moved_inputs(mover));
    if (moved.empty() || !std::all_of(moved.begin(), moved.end(), is_dequantized)) return {};
    Operands operands(mover.inputs);
    for (std::int64_t k = 0; k < moved.size(); ++k) operands[k] = add_on(b, node, moved[k]);
    return b.replace(b.add(mover.op, operands, 1));
  }

 private:
  static bool is_dequantized(const Value* value) {
    return TensorScale::making<ops::DequantizeLinear>(value).has_value();
  }

  /// How many of its first inputs the node moves to its output.
  static std::int64_t moved_inputs(const Node& node) {
    if (node.as<ops::Concat>() != nullptr) return node.inputs.size();
    if (const auto* pool = node.as<ops::MaxPool>()) return suits_byte_pool(*pool, node) ? 1 : 0;
    return is_one_of(node, registry<ops::Reshape, ops::Flatten, ops::Squeeze, ops::Unsqueeze>::OpList{}) ? 1
                                                                                                         : 0;
  }

  /// The node again, on another first input.
  static const Value* add_on(Builder& b, const Node& node, const Value* first) {
    Operands operands(node.inputs);
    operands[0] = first;
    return b.add(node.op, operands, 1).front();
  }

  /// Floats have a SIMD transposition and bytes have none, which repays even quantizing twice.
  static Status transpose_floats(const Node& transpose, Builder& b) {
    const Value* bytes = transpose.operand(0);
    if (!TensorScale::making<ops::QuantizeLinear>(bytes)) return {};
    return b.replace(add_on(b, *bytes->producer, add_on(b, transpose, bytes->producer->operand(0))));
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
