// Brings a node that no kernel takes to nodes that kernels do: by its decomposition, or by wider element types.
//
// As in ONNX Runtime, half floats stay in f32 from one widened node to the next. A Cast in the model still
// rounds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/dispatch/backend.hpp"
#include "opkit/rewrite/widening.hpp"

namespace opkit::detail {

/// For one sweep.
class Lowering {
 public:
  Lowering(const Backend& backend, const KernelOptions& options) : backend_(backend), options_(options) {}

  Status operator()(const Node& node, Builder& builder) {
    if (is_idle_cast(node)) return builder.replace(node.operand(0));
    if (is_widening_ && node.as<ops::Cast>() != nullptr) {
      if (is_rounded(node.operand(0)) && node.output(0).dtype == DType::f32)
        return builder.replace(node.operand(0)->producer->operand(0));
      note_rounding(node);
    }
    const Backend::Choice choice = backend_.choose(node, options_);
    if (choice.kernel != nullptr)
      return continues_in_f32(node, *choice.kernel) ? run_wider(node, {0, DType::f32}, builder) : Status();

    const auto decompose = node.op.def->decompose;
    if (const std::optional<Widening> widening = find_widening(node))
      return run_wider(node, *widening, builder);
    if (decompose != nullptr) {
      // Half floats are rounded once, at the end, and not after each part.
      if (keeps_half_float(node)) return run_wider(node, {0, DType::f32}, builder);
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

  /// The casts that it adds are offered to this rule in turn.
  Status run_wider(const Node& node, Widening widening, Builder& builder) {
    const bool was_widening = std::exchange(is_widening_, true);
    Status outcome = widen(node, widening, builder);
    is_widening_ = was_widening;
    return outcome;
  }

  void note_rounding(const Node& cast) {
    if (cast.input(0).dtype != DType::f32 || !(DType::f16 | DType::bf16).contains(cast.output(0).dtype)) return;
    const std::size_t id = to_size(cast.outputs[0]->id);
    is_rounded_.resize(std::max(is_rounded_.size(), id + 1));
    is_rounded_[id] = true;
  }

  /// Whether it is the half-float result of a node that was widened.
  bool is_rounded(const Value* value) const {
    return value->id < std::ssize(is_rounded_) && is_rounded_[to_size(value->id)];
  }

  /// Whether the node moves half floats that were all computed in f32, and its kernel can move those instead.
  bool continues_in_f32(const Node& node, const KernelDef& kernel) const {
    if (!keeps_half_float(node) || !node.output(0).is_tensor() || !kernel.types.of(0).contains(DType::f32))
      return false;
    const Schema& schema = node.op.def->schema();
    if (row_of(schema.outputs, 0)->type.index != row_of(schema.inputs, 0)->type.index) return false;
    bool reads_rounded = false;
    for (const Value* input : node.inputs) {
      if (input == nullptr || input->type.dtype != node.input(0).dtype || input->constant != nullptr) continue;
      if (!is_rounded(input)) return false;
      reads_rounded = true;
    }
    return reads_rounded;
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
  bool is_widening_ = false;
  std::vector<bool> is_rounded_;  // by value id
};

}  // namespace opkit::detail
