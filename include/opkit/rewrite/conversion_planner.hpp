// Walks a graph as it is written, with its subgraphs and calls, and lists the edits that bring it to an opset.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/registry/op_table.hpp"
#include "opkit/rewrite/edits.hpp"
#include "opkit/rewrite/node_converter.hpp"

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
  /// A graph that is being planned, with an index of its new constants.
  struct Scope {
    GraphEdit edit;
    HashIndex constants{};
  };

  struct Name {
    const Value* value;
    SourceValue name;
  };
  using Names = SmallVector<Name>;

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
    while (!values.empty() && values.back() == nullptr) values.pop_back();
    return values;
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
    return outputs;
  }

  static const Name* find_name(const Names& names, const Value* value) {
    const Name* found =
        std::find_if(names.begin(), names.end(), [&](const Name& name) { return name.value == value; });
    return found != names.end() ? found : nullptr;
  }

  /// The results keep the names of the outputs that they stand for.
  Status add_replacement(const SourceNode& origin, Span<const Value*> inputs, Replacement replacement,
                         Scope& scope) {
    Names names;
    for (std::int64_t k = 0; k < inputs.size(); ++k) names.push_back({inputs[k], origin.inputs[k]});
    for (std::int64_t k = 0; k < origin.outputs.size(); ++k) {
      if (origin.outputs[k] != no_source_value)
        OPKIT_TRY(name_result(origin.outputs[k], k, replacement, names, scope));
    }

    std::vector<NodeEdit> edits;
    for (const WrittenNode& written : replacement.nodes) {
      OPKIT_TRY_ASSIGN(const SourceNode* node, with_names(origin, written, names, scope));
      edits.push_back({&origin, NodeRole::helper, node});
    }
    const auto heir = std::find_if(edits.rbegin(), edits.rend(),
                                   [&](const NodeEdit& edit) { return edit.node->op == origin.op; });
    if (!edits.empty()) (heir != edits.rend() ? *heir : edits.back()).role = NodeRole::heir;
    scope.edit.nodes.insert(scope.edit.nodes.end(), edits.begin(), edits.end());
    return {};
  }

  Status name_result(SourceValue name, std::int64_t k, Replacement& replacement, Names& names, Scope& scope) {
    const Value* result = replacement.results[k];
    const auto makes_it = [&](const WrittenNode& node) { return node.outputs.contains(result); };
    if (find_name(names, result) == nullptr &&
        std::any_of(replacement.nodes.begin(), replacement.nodes.end(), makes_it)) {
      names.push_back({result, name});
    } else if (result->constant != nullptr && !scope.edit.graph->outputs.contains(name)) {
      OPKIT_TRY_ASSIGN(Tensor tensor, owned(*result->constant));
      scope.edit.constants.push_back({name, std::move(tensor)});
    } else {
      OPKIT_TRY_ASSIGN(WrittenNode identity, converter_.write_identity(result));
      names.push_back({identity.outputs[0], name});
      replacement.nodes.push_back(std::move(identity));
    }
    return {};
  }

  Result<const SourceNode*> with_names(const SourceNode& origin, const WrittenNode& written, Names& names,
                                       Scope& scope) {
    SmallVector<SourceValue> inputs;
    for (const Value* input : written.inputs) {
      OPKIT_TRY_ASSIGN(const SourceValue name, name_input(origin, input, names, scope));
      inputs.push_back(name);
    }
    SmallVector<SourceValue> outputs;
    for (const Value* output : written.outputs) {
      if (output != nullptr && find_name(names, output) == nullptr)
        names.push_back({output, add_value(origin, written.op->name)});
      outputs.push_back(output != nullptr ? find_name(names, output)->name : no_source_value);
    }
    SourceNode& node = arena_.make<SourceNode>();
    node.op = written.op->name;
    node.inputs = arena_.copy<SourceValue>(inputs);
    node.outputs = arena_.copy<SourceValue>(outputs);
    SmallVector<Attribute> attributes(written.attributes);
    for (Attribute& attribute : attributes) {
      if (attribute.tensor == nullptr) continue;
      OPKIT_TRY_ASSIGN(Tensor tensor, owned(*attribute.tensor));
      attribute.tensor = &arena_.make<Tensor>(std::move(tensor));
    }
    node.attributes = arena_.copy<Attribute>(attributes);
    return &node;
  }

  Result<SourceValue> name_input(const SourceNode& origin, const Value* value, const Names& names,
                                 Scope& scope) {
    if (value == nullptr) return no_source_value;
    if (const Name* known = find_name(names, value)) return known->name;
    // An adapter may reach back through the producers of its operands.
    if (value->source != no_source_value && origin.caller == nullptr) return value->source;
    if (value->constant == nullptr)
      return unsupported("its replacement reads a value that the graph does not have");

    std::vector<ConstantEdit>& constants = scope.edit.constants;
    const std::size_t hash = hash_of(bytes_of(*value->constant));
    const auto is_it = [&](std::size_t k) { return same_tensor(constants[k].tensor, *value->constant); };
    if (const auto twin = scope.constants.find(hash, is_it)) return constants[*twin].value;
    OPKIT_TRY_ASSIGN(Tensor tensor, owned(*value->constant));
    scope.constants.insert(hash, constants.size());
    constants.push_back({add_value(origin, "const"), std::move(tensor)});
    return constants.back().value;
  }

  /// The graph will outlive the analysis, which a view may point into.
  static Result<Tensor> owned(const Tensor& tensor) {
    return tensor.owner() ? tensor : Tensor::copy_of(tensor);
  }

  SourceValue add_value(const SourceNode& origin, std::string_view suffix) {
    const SourceValue output = origin.outputs.empty() ? no_source_value : origin.outputs.back();
    added_values_.push_back(
        opkit::format("{}_{}", output != no_source_value ? source_.name(output) : origin.op, suffix));
    return static_cast<SourceValue>(source_.value_count() + std::ssize(added_values_) - 1);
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
