// Runs a node in wider element types, between casts. Lowering and opset conversion both fall back on it.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/cast.hpp"
#include "opkit/registry/signature.hpp"

namespace opkit::detail {

/// The next type that holds every value of `dtype`. Integer results wrap the same way when they are cast back.
constexpr std::optional<DType> wider_dtype(DType dtype) {
  using namespace dtypes;
  if (dtype == f32) return f64;
  if ((all_floats - f64).contains(dtype)) return f32;
  if ((i2 | i4).contains(dtype)) return i8;
  if ((u2 | u4).contains(dtype)) return u8;
  if ((i8 | u8 | i16 | u16).contains(dtype)) return i32;
  if ((i32 | u32).contains(dtype)) return i64;
  return std::nullopt;
}

struct Widening {
  std::int64_t input;
  DType dtype;
};

inline bool keeps_half_float(const Node& node) {
  if (!node.bodies.empty()) return false;  // they were inferred for the types that the node has
  if (!node.has_input(0) || !node.has_output(0) || !node.input(0).is_tensor()) return false;
  return (DType::f16 | DType::bf16).contains(node.input(0).dtype) &&
         node.output(0).dtype == node.input(0).dtype;
}

inline const Value* recast(Builder& builder, const Value* value, DType dtype) {
  if (value->type.dtype == dtype) return value;
  // Saturation would turn an infinity that was only moved into a finite number.
  return builder.add(ops::Cast{.to = dtype, .saturate = false}, {value});
}

/// Widens the input and those that must have its type, and narrows the outputs again.
inline Status widen(const Node& node, Widening widening, Builder& builder) {
  const Span<OperandRow> rows = node.op.def->schema().inputs;
  const OperandRow& lead = *row_of(rows, widening.input);
  Operands inputs(node.inputs);
  for (std::int64_t k = 0; k < inputs.size(); ++k) {
    const bool is_tied = !lead.is_mixed && row_of(rows, k)->type.index == lead.type.index;
    if (node.has_input(k) && (k == widening.input || is_tied))
      inputs[k] = recast(builder, inputs[k], widening.dtype);
  }
  Operands outputs = builder.add(node.op, inputs, node.outputs.size());
  for (std::int64_t k = 0; k < node.outputs.size(); ++k) {
    if (node.has_output(k)) outputs[k] = recast(builder, outputs[k], node.output(k).dtype);
  }
  return builder.replace(outputs);
}

}  // namespace opkit::detail
