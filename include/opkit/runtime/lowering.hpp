// Brings a node that no kernel takes to nodes that kernels do: by its decomposition, or by wider element types.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/dispatch/backend.hpp"
#include "opkit/ops/cast.hpp"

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

class Lowering {
 public:
  Lowering(const Backend& backend, const KernelOptions& options) : backend_(backend), options_(options) {}

  Status operator()(const Node& node, Builder& builder) const {
    if (is_idle_cast(node)) return builder.replace(node.operand(0));
    const Backend::Choice choice = backend_.choose(node, options_);
    if (choice.kernel != nullptr) return {};

    const auto decompose = node.op.def->decompose;
    if (const std::optional<Widening> widening = find_widening(node)) return widen(node, *widening, builder);
    if (decompose != nullptr) {
      // Half floats are rounded once, at the end, and not after each part.
      if (keeps_half_float(node)) return widen(node, {0, DType::f32}, builder);
      OPKIT_TRY(decompose(node.op.fields, builder));
      if (builder.is_replaced()) return {};
    }
    if (choice.passed_over.empty()) return unsupported("the back end has no kernel for it");
    return unsupported("no kernel takes it ({})", choice.passed_over);
  }

 private:
  struct Widening {
    std::int64_t input;
    DType dtype;
  };

  /// Exporters leave many, which would copy tensors and hide patterns. A cast to an 8-bit float may saturate.
  static bool is_idle_cast(const Node& node) {
    const auto* op = node.as<ops::Cast>();
    return op != nullptr && op->to == node.input(0).dtype && (!is_float(op->to) || bits_of(op->to) > 8);
  }

  static bool keeps_half_float(const Node& node) {
    if (!node.bodies.empty()) return false;  // they were inferred for the types that the node has
    if (!node.has_input(0) || !node.has_output(0) || !node.input(0).is_tensor()) return false;
    return (DType::f16 | DType::bf16).contains(node.input(0).dtype) &&
           node.output(0).dtype == node.input(0).dtype;
  }

  /// Aims at the op's last kernel, which is its most general.
  std::optional<Widening> find_widening(const Node& node) const {
    const KernelDef* last = nullptr;
    for (const KernelDef* kernel : backend_.kernels) {
      if (kernel->op == node.op.def->id) last = kernel;
    }
    const std::optional<std::int64_t> k = last != nullptr ? last->types.first_mismatch(node) : std::nullopt;
    if (!k || !node.input(*k).is_tensor()) return std::nullopt;
    for (auto wider = wider_dtype(node.input(*k).dtype); wider; wider = wider_dtype(*wider)) {
      if (last->types.of(*k).contains(*wider)) return Widening{*k, *wider};
    }
    return std::nullopt;
  }

  static const Value* cast(Builder& builder, const Value* value, DType dtype) {
    if (value->type.dtype == dtype) return value;
    // Saturation would turn an infinity that was only moved into a finite number.
    return builder.add(ops::Cast{.to = dtype, .saturate = false}, {value});
  }

  /// Widens the input and those that must have its type, and narrows the outputs again.
  static Status widen(const Node& node, Widening widening, Builder& builder) {
    const Span<OperandRow> rows = node.op.def->schema().inputs;
    const OperandRow& lead = *row_of(rows, widening.input);
    Operands inputs(node.inputs);
    for (std::int64_t k = 0; k < inputs.size(); ++k) {
      const bool is_tied = !lead.is_mixed && row_of(rows, k)->type.index == lead.type.index;
      if (node.has_input(k) && (k == widening.input || is_tied))
        inputs[k] = cast(builder, inputs[k], widening.dtype);
    }
    Operands outputs = builder.add(node.op, inputs, node.outputs.size());
    for (std::int64_t k = 0; k < node.outputs.size(); ++k) {
      if (node.has_output(k)) outputs[k] = cast(builder, outputs[k], node.output(k).dtype);
    }
    return builder.replace(outputs);
  }

  const Backend& backend_;
  const KernelOptions& options_;
};

}  // namespace opkit::detail
