// Turns the nodes that replace one into edits, by giving each value that they read or make a name in the graph.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "opkit/rewrite/edits.hpp"
#include "opkit/rewrite/node_converter.hpp"

namespace opkit::detail {

class ReplacementNamer {
 public:
  /// A graph that is being planned, with an index of its new constants.
  struct Scope {
    GraphEdit edit;
    HashIndex constants{};
  };

  ReplacementNamer(const SourceNode& origin, const Source& source, NodeConverter& converter,
                   std::vector<std::string>& added_values)
      : origin_(origin), source_(source), converter_(converter), added_values_(added_values) {}

  /// For what the old node reads.
  void know(Span<SourceValue> names, Span<const Value*> values) {
    for (std::int64_t k = 0; k < values.size(); ++k) set_name(values[k], names[k]);
  }

  /// The results keep the names of the outputs that they stand for.
  Status add(Replacement replacement, Scope& scope) {
    std::vector<const Value*> made;
    for (const WrittenNode& node : replacement.nodes)
      made.insert(made.end(), node.outputs.begin(), node.outputs.end());
    std::sort(made.begin(), made.end(), std::less());
    for (std::int64_t k = 0; k < origin_.outputs.size(); ++k) {
      if (origin_.outputs[k] == no_source_value) continue;
      const bool is_new = std::binary_search(made.begin(), made.end(), replacement.results[k], std::less());
      OPKIT_TRY(name_result(k, is_new, replacement, scope));
    }
    OPKIT_TRY_ASSIGN(std::vector<NodeEdit> edits, edits_of(replacement.nodes, scope));
    const auto heir = std::find_if(edits.rbegin(), edits.rend(),
                                   [&](const NodeEdit& edit) { return edit.node->op == origin_.op; });
    if (!edits.empty()) (heir != edits.rend() ? *heir : edits.back()).role = NodeRole::heir;
    scope.edit.nodes.insert(scope.edit.nodes.end(), edits.begin(), edits.end());
    return {};
  }

 private:
  struct Name {
    const Value* value;
    SourceValue name;
  };

  Arena& arena() { return converter_.arena(); }

  const Name* find_name(const Value* value) const {
    const auto position =
        index_.find(hash_of(value->id), [&](std::size_t k) { return names_[k].value == value; });
    return position ? &names_[*position] : nullptr;
  }

  /// The first name counts, if a value has several.
  void set_name(const Value* value, SourceValue name) {
    if (value == nullptr || find_name(value) != nullptr) return;
    index_.insert(hash_of(value->id), names_.size());
    names_.push_back({value, name});
  }

  Status name_result(std::int64_t k, bool is_new, Replacement& replacement, Scope& scope) {
    const SourceValue name = origin_.outputs[k];
    const Value* result = replacement.results[k];
    if (is_new && find_name(result) == nullptr) {
      set_name(result, name);
    } else if (result->constant != nullptr && !scope.edit.graph->outputs.contains(name)) {
      OPKIT_TRY_ASSIGN(Tensor tensor, owned(*result->constant));
      scope.edit.constants.push_back({name, std::move(tensor)});
    } else {
      OPKIT_TRY_ASSIGN(const Replacement copy, converter_.copy_of(result));
      set_name(copy.results[0], name);
      replacement.nodes.insert(replacement.nodes.end(), copy.nodes.begin(), copy.nodes.end());
    }
    return {};
  }

  Result<std::vector<NodeEdit>> edits_of(Span<WrittenNode> nodes, Scope& scope) {
    std::vector<NodeEdit> edits;
    for (const WrittenNode& written : nodes) {
      OPKIT_TRY_ASSIGN(const SourceNode* node, with_names(written, scope));
      NodeEdit edit{&origin_, NodeRole::helper, node};
      for (const WrittenBody& body : written.bodies) {
        OPKIT_TRY_ASSIGN(edit.bodies.emplace_back(), new_subgraph(body));
      }
      edits.push_back(std::move(edit));
    }
    return edits;
  }

  Result<GraphEdit> new_subgraph(const WrittenBody& body) {
    SourceGraph& graph = arena().make<SourceGraph>();
    Scope scope{{&graph, body.attribute, {}, {}, {}}};
    graph.inputs = name_definitions(body.block->inputs, body.attribute);
    OPKIT_TRY_ASSIGN(scope.edit.nodes, edits_of(body.nodes, scope));
    graph.outputs = name_definitions(body.outputs, body.attribute);
    for (const Value* input : body.block->inputs) scope.edit.end_types.push_back(with_plain_sizes(input->type));
    for (const Value* output : body.block->outputs)
      scope.edit.end_types.push_back(with_plain_sizes(output->type));
    return std::move(scope.edit);
  }

  static DeclaredType with_plain_sizes(const Type& type) {
    DeclaredType declared(type.dtype);
    declared.container = type.container;
    declared.key = type.key;
    if (type.has_rank) declared.shape.emplace();
    for (const Dim dim : type.dims) declared.shape->emplace_back(dim.known().value_or(-1));
    return declared;
  }

  Result<const SourceNode*> with_names(const WrittenNode& written, Scope& scope) {
    SmallVector<SourceValue> inputs;
    for (const Value* input : written.inputs) {
      OPKIT_TRY_ASSIGN(const SourceValue name, name_input(input, scope));
      inputs.push_back(name);
    }
    SourceNode& node = arena().make<SourceNode>();
    node.op = written.op->name;
    node.inputs = arena().copy<SourceValue>(inputs);
    node.outputs = name_definitions(written.outputs, written.op->name);
    SmallVector<Attribute> attributes(written.attributes);
    for (Attribute& attribute : attributes) {
      if (attribute.tensor == nullptr) continue;
      OPKIT_TRY_ASSIGN(Tensor tensor, owned(*attribute.tensor));
      attribute.tensor = &arena().make<Tensor>(std::move(tensor));
    }
    node.attributes = arena().copy<Attribute>(attributes);
    return &node;
  }

  /// Those that have no name yet get a new one.
  Span<SourceValue> name_definitions(Span<const Value*> values, std::string_view suffix) {
    SmallVector<SourceValue> names;
    for (const Value* value : values) {
      if (value != nullptr && find_name(value) == nullptr) set_name(value, add_value(suffix));
      names.push_back(value != nullptr ? find_name(value)->name : no_source_value);
    }
    return arena().copy<SourceValue>(names);
  }

  Result<SourceValue> name_input(const Value* value, Scope& scope) {
    if (value == nullptr) return no_source_value;
    if (const Name* known = find_name(value)) return known->name;
    if (value->source != no_source_value && may_reach_back()) return value->source;
    if (value->constant == nullptr)
      return unsupported("its replacement reads a value that the graph does not have");

    std::vector<ConstantEdit>& constants = scope.edit.constants;
    const std::size_t hash = hash_of(bytes_of(*value->constant));
    const auto is_it = [&](std::size_t k) { return same_tensor(constants[k].tensor, *value->constant); };
    if (const auto twin = scope.constants.find(hash, is_it)) return constants[*twin].value;
    OPKIT_TRY_ASSIGN(Tensor tensor, owned(*value->constant));
    scope.constants.insert(hash, constants.size());
    constants.push_back({add_value("const"), std::move(tensor)});
    return constants.back().value;
  }

  /// An adapter may read what the producers of its operands read. But the names of a caller mean nothing in a
  /// function, and those of the node's own subgraphs go with them.
  bool may_reach_back() const {
    const auto is_subgraph = [](const Attribute& attribute) { return attribute.graph != nullptr; };
    return origin_.caller == nullptr &&
           std::none_of(origin_.attributes.begin(), origin_.attributes.end(), is_subgraph);
  }

  /// The graph will outlive the analysis, which a view may point into.
  static Result<Tensor> owned(const Tensor& tensor) {
    return tensor.owner() ? tensor : Tensor::copy_of(tensor);
  }

  SourceValue add_value(std::string_view suffix) {
    const SourceValue output = origin_.outputs.empty() ? no_source_value : origin_.outputs.back();
    added_values_.push_back(
        format("{}_{}", output != no_source_value ? source_.name(output) : origin_.op, suffix));
    return static_cast<SourceValue>(source_.value_count() + std::ssize(added_values_) - 1);
  }

  const SourceNode& origin_;
  const Source& source_;
  NodeConverter& converter_;
  std::vector<std::string>& added_values_;
  std::vector<Name> names_;
  HashIndex index_;
};

}  // namespace opkit::detail
