// Brings a node that no kernel takes to nodes that kernels do: by its decomposition, or by wider element types.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/dispatch/backend.hpp"
#include "opkit/rewrite/widening.hpp"

namespace opkit::detail {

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
    return choice.refusal();
  }

 private:
  /// Exporters leave many, which would copy tensors and hide patterns. A cast to an 8-bit float may saturate.
  static bool is_idle_cast(const Node& node) {
    const auto* op = node.as<ops::Cast>();
    return op != nullptr && op->to == node.input(0).dtype && (!is_float(op->to) || bits_of(op->to) > 8);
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

  const Backend& backend_;
  const KernelOptions& options_;
};

}  // namespace opkit::detail
