// Makes a new module from an old one, offering each node to a rule that may replace it.
//
//   Status fold_double_negation(const Node& node, Builder& b) {
//     if (!node.as<Neg>() || !made_by<Neg>(node.operand(0))) return {};
//     return b.replace(node.operand(0)->producer->operand(0));
//   }
//
// A rule sees the node already rebuilt, so it matches backwards through producers that have had their turn.
// Nodes that it adds are offered to it too, so it must come to rest. Producers that lose their last reader are
// removed; those that keep one stay, so a rule cannot break other readers, and checks `uses` only to avoid
// double work. Nodes of constants are folded, as is an `If` on a constant.
//
// The new shapes hold for all input sizes: each free axis of an input is a symbol of its own, whatever its
// name, and nothing is assumed.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/assembler.hpp"
#include "opkit/registry/evaluator.hpp"
#include "opkit/rewrite/liveness.hpp"

namespace opkit {

using RewriteRule = FunctionRef<Status(const Node&, Builder&)>;

namespace detail {

class Rewriter final : public Assembler {
 public:
  Rewriter(Module& module, const Module& old, RewriteRule rule, Evaluator& evaluator)
      : Assembler(module, false),
        old_(old),
        rule_(rule),
        evaluator_(evaluator),
        successors_(old.values.size()) {}

  Status rewrite(Span<std::optional<Tensor>> fixed) {
    Operands inputs;
    for (const Value* input : old_.main->inputs) {
      const std::int64_t k = inputs.size();
      const Tensor* known = k < fixed.size() && fixed[k] ? &*fixed[k] : input->constant;
      inputs.push_back(known != nullptr ? add_constant(*known) : &add_value(with_own_symbols(input->type)));
    }
    return build_main(inputs, [&] { return copy_block(*old_.main, inputs); });
  }

  Result<Operands> add_node(AnyOp op, Span<const Value*> inputs, std::int64_t output_count,
                            std::optional<BodyBuilder> build_body) override {
    return place({op, inputs, SmallVector<bool>(output_count, true), std::nullopt, build_body});
  }

 private:
  static constexpr int max_rule_depth = 256;

  Type with_own_symbols(Type type) {
    for (Dim& dim : type.dims) {
      if (!dim.is_known() && dim.is_valid()) dim = dims().fresh();
    }
    if (type.quantization != nullptr) type.quantization = &arena().make<Quantization>(*type.quantization);
    return type;
  }

  Result<Operands> copy_block(const Block& old, Span<const Value*> inputs) {
    OPKIT_TRY(old.fault);
    succeed(old.inputs, inputs, {});
    for (const Node* node : old.nodes) {
      set_source(node->source);
      const Operands operands = successors_of(node->inputs);
      const Result<Operands> outputs = copy_node(*node, operands);
      if (!outputs) return outputs.status().within(to_string(*node));
      succeed(node->outputs, *outputs, operands);
    }
    return successors_of(old.outputs);
  }

  Result<Operands> copy_node(const Node& old, Span<const Value*> inputs) {
    if (!old.op) return unsupported("unknown op");
    const auto copy_body = [&](Subgraph body, Span<const Value*> body_inputs) -> Result<Operands> {
      if (body.index >= old.bodies.size() || old.bodies[body.index] == nullptr)
        return invalid("its subgraph is missing");
      return copy_block(*old.bodies[body.index], body_inputs);
    };
    if (old.op.def->chosen_body != nullptr) {
      if (const auto body = old.op.def->chosen_body(old.op.fields, {inputs, {}})) return copy_body(*body, {});
    }
    NodeRequest request{old.op, inputs, {}, std::nullopt, copy_body};
    for (const Value* output : old.outputs) request.wanted_outputs.push_back(output != nullptr);
    return place(request);
  }

  Result<Operands> place(const NodeRequest& request) {
    OPKIT_TRY_ASSIGN(const Node* node, infer_node(request));
    if (fold(*node)) return Operands(node->outputs);
    if (rule_depth_ == max_rule_depth) return error(ErrorCode::limit, "a rewrite does not come to rest");

    Builder builder(*this, *node);
    ++rule_depth_;
    const Status outcome = builder.finish(rule_(*node, builder));
    --rule_depth_;
    OPKIT_TRY(outcome);
    if (builder.is_replaced()) return builder.replacements();
    append(*node);
    return Operands(node->outputs);
  }

  /// True if all of the node's outputs are now constants.
  bool fold(const Node& node) {
    std::optional<std::vector<Tensor>> results;
    if (node.outputs.size() == 1 && node.has_output(0)) {
      if (std::optional<Tensor> known = known_tensor(*node.outputs[0])) results = {{*std::move(known)}};
    }
    if (!results && is_foldable(node)) results = evaluator_.evaluate(node);
    if (!results) return false;

    for (std::int64_t k = 0; k < node.outputs.size(); ++k) {
      if (node.has_output(k)) set_constant(*node.outputs[k], std::move((*results)[to_size(k)]));
    }
    return true;
  }

  /// Each new value takes over the name and the readers of the old one.
  void succeed(Span<const Value*> old_values, Span<const Value*> values, Span<const Value*> node_inputs) {
    for (std::int64_t k = 0; k < old_values.size(); ++k) {
      const Value* old = old_values[k];
      if (old == nullptr) continue;
      successors_[to_size(old->id)] = values[k];
      Value& value = edit(values[k]);
      // A value that has no reader yet is new, which spares a node with many operands the search.
      value.uses += old->uses - (value.uses > 0 && node_inputs.contains(&value) ? 1 : 0);
      if (value.source != no_source_value) continue;
      value.source = old->source;
      value.name = old->name;
    }
  }

  Operands successors_of(Span<const Value*> old_values) {
    Operands values;
    for (const Value* old : old_values) {
      if (old != nullptr && successors_[to_size(old->id)] == nullptr) copy_constant(*old);
      values.push_back(old == nullptr ? nullptr : successors_[to_size(old->id)]);
    }
    return values;
  }

  void copy_constant(const Value& old) {
    const Value* value = old.constant != nullptr ? add_constant(*old.constant) : add_unknown();
    edit(value).type = with_own_symbols(old.type);
    succeed({&old}, {value}, {});
  }

  const Module& old_;
  RewriteRule rule_;
  Evaluator& evaluator_;
  std::vector<const Value*> successors_;  // by the old value's id
  int rule_depth_ = 0;
};

}  // namespace detail

/// New op structs and expressions go to `shared`, which must also keep those of `old` alive. `old` is only
/// read. An input with a tensor at its position in `fixed` keeps its place, and is a constant from now on.
inline Result<std::unique_ptr<Module>> rewrite(const Module& old, std::shared_ptr<Module::Shared> shared,
                                               RewriteRule rule, Evaluator& evaluator,
                                               Span<std::optional<Tensor>> fixed = {}) {
  auto module = std::make_unique<Module>();
  module->shared = std::move(shared);
  OPKIT_TRY(detail::Rewriter(*module, old, rule, evaluator).rewrite(fixed));
  detail::Liveness(*module).sweep();
  return module;
}

}  // namespace opkit
