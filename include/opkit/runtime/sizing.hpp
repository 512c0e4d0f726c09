// Runs an op's shape rule on the concrete shapes in slots, so that kernels never work out shapes themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "opkit/analysis/run_rule.hpp"
#include "opkit/dispatch/slot.hpp"

namespace opkit::detail {

/// It keeps its buffers from node to node, which makes planning for new sizes cheap.
class Sizer final : private InferHost {
 public:
  explicit Sizer(const Limits& limits) : limits_(limits) {}

  /// Gives each output whose shape follows that shape, and no data. With `sees_all_data`, the rule may read
  /// every input's elements, and not only those that are the same in every run.
  Status size_outputs(const Node& node, Span<Slot*> inputs, Span<Slot*> outputs, bool sees_all_data) {
    InferContext context = load(node, inputs, sees_all_data);
    OPKIT_TRY(check_ranks("input", context.inputs, limits_));
    OPKIT_TRY(infer_shapes(node.op, context));
    OPKIT_TRY(check_ranks("output", context.outputs, limits_));
    for (std::int64_t k = 0; k < outputs.size(); ++k) {
      if (outputs[k] == nullptr) continue;
      const std::optional<Ints> shape = context.output(k).static_shape();
      if (shape && !checked_element_count(*shape))
        return error(ErrorCode::limit, "output {} would have the shape {}", k, *shape);
      if (shape && context.output(k).dtype == DType::undefined)
        return unsupported("the element type of output {} is not known", k);
      outputs[k]->known = shape ? Known::shape : Known::nothing;
      outputs[k]->data = Tensor(TensorView(context.output(k).dtype, shape.value_or(Ints()), nullptr));
    }
    return {};
  }

  // These ask more of the node that was sized last.

  /// Its only output, if the rule alone gives it, as Shape's does.
  std::optional<Tensor> known_output(const Node& node) {
    if (results_.size() != 1 || results_[0] == nullptr) return std::nullopt;
    InferContext context(*this, operands_, results_);
    infer_contents(node.op, context);
    return known_tensor(*results_[0]);
  }

  std::int64_t multiply_adds(const Node& node) const {
    if (node.op.def->multiply_adds == nullptr) return 0;
    return node.op.def->multiply_adds(node.op.fields, {operands_, results_}).known().value_or(0);
  }

  std::optional<Subgraph> chosen_body(const Node& node, Span<Slot*> inputs) {
    if (node.op.def->chosen_body == nullptr) return std::nullopt;
    return node.op.def->chosen_body(node.op.fields, load(node, inputs, false));
  }

 private:
  InferContext load(const Node& node, Span<Slot*> inputs, bool sees_all_data) {
    arena_.clear();
    values_.assign(to_size(inputs.size() + node.outputs.size()), Value());
    auto next = values_.begin();

    operands_.clear();
    for (std::int64_t k = 0; k < inputs.size(); ++k, ++next) {
      operands_.push_back(inputs[k] != nullptr ? &*next : nullptr);
      if (inputs[k] == nullptr || inputs[k]->known == Known::nothing) continue;
      const Tensor& tensor = inputs[k]->tensor();
      next->type = Type::of(tensor);
      next->type.quantization = node.input(k).quantization;
      if (inputs[k]->known == Known::elements || (sees_all_data && tensor.data != nullptr))
        next->constant = &tensor;
    }
    results_.clear();
    for (std::int64_t k = 0; k < node.outputs.size(); ++k, ++next) {
      results_.push_back(node.has_output(k) ? &*next : nullptr);
      if (!node.has_output(k)) continue;
      next->type.dtype = node.output(k).dtype;
      next->type.container = node.output(k).container;
    }
    return {*this, operands_, results_};
  }

  // Plain integers decide every condition, and a size that they do not give stays invalid.
  Arena& arena() override { return arena_; }
  Dim fresh_dim(std::optional<Dim>) override { return Dim::invalid(); }
  void require(Span<Condition>) override {}
  bool assume(const Condition&) override { return false; }
  Result<const Block*> infer_body(Subgraph, Span<Type>, bool) override {
    return unsupported("subgraphs are sized as they run");
  }

  Limits limits_;
  Arena arena_;
  std::vector<Value> values_;
  SmallVector<const Value*> operands_;
  SmallVector<Value*> results_;
};

/// Notices when the shapes in some slots change. It allocates only then.
class ShapeWatch {
 public:
  bool update(Span<Slot*> slots) {
    std::int64_t position = 0;
    bool changed = std::exchange(is_stale_, false);
    const auto see = [&](std::int64_t number) {
      if (position == seen_.size()) seen_.push_back(~number);
      changed |= std::exchange(seen_[position++], number) != number;
    };
    for (const Slot* slot : slots) {
      if (slot == nullptr) continue;
      see(slot->data.is_tensor() ? slot->tensor().rank() : -1);
      for (const std::int64_t size : slot->tensor().shape) see(size);
    }
    return changed;
  }

  /// The next update reports a change.
  void forget() { is_stale_ = true; }

 private:
  Ints seen_;
  bool is_stale_ = true;
};

}  // namespace opkit::detail
