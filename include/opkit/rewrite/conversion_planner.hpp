// Walks a graph as it is written, with its subgraphs and calls, and lists the edits that bring it to an opset.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/registry/op_table.hpp"
#include "opkit/rewrite/edits.hpp"
#include "opkit/rewrite/replacement_namer.hpp"

namespace opkit::detail {

class ConversionPlanner {
 public:
  /// `values` are those of an analysis that assumed nothing, by `SourceValue`.
  ConversionPlanner(Module& module, const Source& source, OpTable ops, std::vector<const Value*> values,
                    int opset, const ConvertOptions& options)
      : arena_(module.arena),
        source_(source),
        ops_(ops),
        values_(std::move(values)),
        opset_(opset),
        options_(options),
        converter_(module, opset, options) {}

  Edits plan() {
    Edits edits{plan_graph(source_.main(), {}), std::move(added_values_)};
    const EditSweeper sweeper(source_, edits);
    return edits;
  }

 private:
  using Scope = ReplacementNamer::Scope;

  GraphEdit plan_graph(const SourceGraph& graph, std::string_view attribute) {
    for (std::int64_t k = 0; k < graph.input_types.size(); ++k) {
      if (values_[to_size(graph.inputs[k])] == nullptr)
        values_[to_size(graph.inputs[k])] = shapeless(graph.inputs[k]);
    }
    Scope scope{{&graph, attribute, {}, {}, {}}};
    for (const SourceNode* written : graph.nodes) plan_node(*written, scope);
    return std::move(scope.edit);
  }

  void plan_node(const SourceNode& origin, Scope& scope) {
    Operands inputs = look_up(origin.inputs);
    const OpDef* op = find_op(origin, inputs);
    SourceNode& written = arena_.make<SourceNode>(origin);
    if (op != nullptr && written.opset == 0) written.opset = op->domain.latest_opset;
    // An op of the registry may stand in for a function, which must still be converted if the call stays.
    const bool is_op =
        op != nullptr && op->schema().opsets.contains(written.opset) && needs_converting(written, op);
    if (origin.function != nullptr && !is_op) return scope.edit.nodes.push_back(plan_call(origin, inputs));

    const Operands outputs = typed_outputs(op, written, inputs);
    if (op != nullptr && options_.rewriter != nullptr && options_.rewriter->wants(origin)) {
      const auto replacement = converter_.rewrite(*op, written, {inputs, outputs});
      if (replacement && *replacement && add_replacement(origin, inputs, **replacement, scope)) return;
    }
    NodeEdit kept{&origin};
    if (needs_converting(written, op)) {
      const auto replacement = op != nullptr ? converter_.convert(*op, written, {inputs, outputs})
                                             : unsupported("the op is unknown, so its versions are too");
      kept.fault = replacement && *replacement ? add_replacement(origin, inputs, **replacement, scope)
                                               : replacement.status();
      if (kept.fault.ok() && *replacement) return;
    }
    for (const Attribute& attribute : origin.attributes) {
      if (attribute.graph == nullptr) continue;
      kept.bodies.push_back(plan_graph(*attribute.graph, attribute.name));
      if (attribute.is_inherited && !changes_nothing(kept.bodies.back()))
        kept.fault = unsupported("its subgraph {} must change, and belongs to the call", attribute.name);
    }
    scope.edit.nodes.push_back(std::move(kept));
  }

  NodeEdit plan_call(const SourceNode& call, Operands inputs) {
    const SourceGraph& body = *call.function;
    inputs.resize(body.inputs.size());
    for (std::int64_t k = 0; k < inputs.size(); ++k) values_[to_size(body.inputs[k])] = inputs[k];
    NodeEdit edit{&call};
    edit.bodies.push_back(plan_graph(body, {}));
    bind_missing(call.outputs, look_up(body.outputs));
    return edit;
  }

  const OpDef* find_op(const SourceNode& written, Span<const Value*> inputs) const {
    const std::int64_t position = ops_.find(written.op, [&](const OpDef& op) {
      return op.domain.name == written.domain && (op.claims == nullptr || op.claims(written, {inputs, {}}));
    });
    return position < 0 ? nullptr : ops_.ops()[position];
  }

  bool needs_converting(const SourceNode& written, const OpDef* op) const {
    if (!written.domain.empty()) return options_.expanded_domains.contains(written.domain);
    return written.opset != opset_ || (op != nullptr && op->claims != nullptr);
  }

  Operands look_up(Span<SourceValue> names) {
    Operands values;
    for (const SourceValue name : names) {
      if (name != no_source_value && values_[to_size(name)] == nullptr && source_.constant(name) != nullptr)
        values_[to_size(name)] = converter_.add_constant(*source_.constant(name));
      values.push_back(name == no_source_value ? nullptr : values_[to_size(name)]);
    }
    return without_absent_tail(values);
  }

  const Value* shapeless(SourceValue name) {
    const DeclaredType declared = source_.declared_type(name);
    Type type(declared.dtype);
    type.container = declared.container;
    return &converter_.add_value(type);
  }

  void bind_missing(Span<SourceValue> names, Span<const Value*> values) {
    for (std::int64_t k = 0; k < names.size(); ++k) {
      if (names[k] == no_source_value || values_[to_size(names[k])] != nullptr) continue;
      values_[to_size(names[k])] = k < values.size() && values[k] != nullptr ? values[k] : shapeless(names[k]);
    }
  }

  /// Analysis stops in a branch that is invalid for the model's sizes, and does not enter the subgraphs of an
  /// unknown op. Their nodes are inferred here; one that is invalid, from `inputs` that have lost their shapes.
  Operands typed_outputs(const OpDef* op, const SourceNode& written, Operands& inputs) {
    const auto is_missing = [&](SourceValue name) {
      return name != no_source_value && values_[to_size(name)] == nullptr;
    };
    if (std::any_of(written.outputs.begin(), written.outputs.end(), is_missing)) {
      Operands wanted;
      for (const SourceValue name : written.outputs)
        wanted.push_back(name == no_source_value ? nullptr : shapeless(name));
      Result<Operands> inferred = op != nullptr ? converter_.infer(*op, written, {inputs, wanted}) : wanted;
      if (!inferred && !inputs.empty() && inputs[0] != nullptr) {
        inputs[0] = &converter_.add_value(Type(inputs[0]->type.dtype));
        inferred = converter_.infer(*op, written, {inputs, wanted});
      }
      bind_missing(written.outputs, inferred ? *inferred : wanted);
    }
    Operands outputs = look_up(written.outputs);
    for (const Value* output : outputs) {
      if (output != nullptr) converter_.try_folding(*output);
    }
    if (op != nullptr) add_unnamed_outputs(*op, written, inputs, outputs);
    return outputs;
  }

  /// What the op requires is computed even if the node has no name for it, so its type must suit the opset.
  void add_unnamed_outputs(const OpDef& op, const SourceNode& written, const Operands& inputs,
                           Operands& outputs) {
    const std::int64_t required = Signature(op.schema(), std::nullopt).required_outputs();
    outputs.resize(std::max(outputs.size(), required), nullptr);
    if (!outputs.first(required).contains(nullptr)) return;
    const Result<Operands> inferred = converter_.infer(op, written, {inputs, outputs});
    for (std::int64_t k = 0; inferred && k < std::min(required, inferred->size()); ++k) {
      if (outputs[k] == nullptr) outputs[k] = (*inferred)[k];
    }
  }

  Status add_replacement(const SourceNode& origin, Span<const Value*> inputs, Replacement replacement,
                         Scope& scope) {
    ReplacementNamer namer(origin, source_, converter_, added_values_);
    namer.know(origin.inputs, inputs);
    for (const Attribute& attribute : origin.attributes) {
      if (attribute.graph != nullptr && !attribute.is_inherited)
        namer.know(attribute.graph->captures, look_up(attribute.graph->captures));
    }
    return namer.add(std::move(replacement), scope);
  }

  Arena& arena_;
  const Source& source_;
  OpTable ops_;
  std::vector<const Value*> values_;
  int opset_;
  const ConvertOptions& options_;
  NodeConverter converter_;
  std::vector<std::string> added_values_;
};

}  // namespace opkit::detail
