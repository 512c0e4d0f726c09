// The traits of the ready-made `Graph`, which is a client of them like any other.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "opkit/graph/attribute_sink.hpp"
#include "opkit/graph/graph.hpp"
#include "opkit/graph/source.hpp"
#include "opkit/graph/traits.hpp"

namespace opkit {

template <>
struct graph_traits<Graph> {
  using Node = const Graph::Node*;
  using Value = std::string_view;
  using Operands = SmallVector<std::optional<Value>>;

  static std::vector<Node> nodes(const Graph& graph) {
    std::vector<Node> handles;
    handles.reserve(graph.nodes.size());
    for (const Graph::Node& node : graph.nodes) handles.push_back(&node);
    return handles;
  }

  static const auto& inputs(const Graph& graph) { return graph.inputs; }
  static const auto& outputs(const Graph& graph) { return graph.outputs; }
  static Operands node_inputs(const Graph&, Node node) { return operands(node->inputs); }
  static Operands node_outputs(const Graph&, Node node) { return operands(node->outputs); }

  static DeclaredType type(const Graph& graph, Value name) {
    const Graph::Value* value = graph.find(name);
    return value != nullptr ? value->type : DeclaredType();
  }

  static const Tensor* constant(const Graph& graph, Value name) {
    const Graph::Value* value = graph.find(name);
    return value != nullptr && value->initializer ? &*value->initializer : nullptr;
  }

  static std::string_view op_name(const Graph&, Node node) { return node->op; }
  static std::string_view op_domain(const Graph&, Node node) { return node->domain; }
  static std::string_view node_name(const Graph&, Node node) { return node->name; }
  static std::string_view value_name(const Graph&, Value name) { return name; }
  static std::string_view producer_name(const Graph& graph) { return graph.producer; }

  /// Before IR version 4, every initializer had to be listed as an input.
  static bool inputs_override_constants(const Graph& graph) { return graph.ir_version >= 4; }

  static std::string_view doc_string(const Graph& graph, Value name) {
    const Graph::Value* value = graph.find(name);
    if (value == nullptr) return {};
    return value->initializer_doc_string.empty() ? value->doc_string : value->initializer_doc_string;
  }

  /// Of a domain that is imported twice, the later version counts.
  static int opset(const Graph& graph, std::string_view domain) {
    int version = 0;
    for (const Graph::Opset& imported : graph.opsets) {
      if (canonical_domain(imported.domain) == domain) version = std::max(version, imported.version);
    }
    return version;
  }

  static void attributes(const Graph&, Node node, auto& out) { add_attributes(out, node->attributes); }

  static const Graph* function(const Graph& model, Node node) {
    const Graph::Function* called = find_function(model, node);
    return called != nullptr ? called->body.get() : nullptr;
  }

  static void function_defaults(const Graph& model, Node node, auto& out) {
    add_attributes(out, find_function(model, node)->defaults);
  }

 private:
  static const Graph::Function* find_function(const Graph& model, Node node) {
    const auto position = model.functions.position_of(*node);
    return position ? &model.functions[*position] : nullptr;
  }

  static void add_attributes(auto& out, const std::vector<Graph::Attribute>& list) {
    for (const Graph::Attribute& attribute : list) {
      std::visit([&](const auto& content) { add_attribute(out, attribute.name, content); }, attribute.content);
    }
  }

  static Operands operands(const std::vector<std::string>& names) {
    Operands handles;
    for (const std::string& name : names)
      handles.push_back(name.empty() ? std::nullopt : std::optional<Value>(name));
    return handles;
  }

  static void add_attribute(auto& out, std::string_view name, const auto& content) { out.add(name, content); }
  static void add_attribute(auto& out, std::string_view name, const Graph::Attribute::Subgraph& body) {
    out.add(name, *body);
  }

  static void add_attribute(auto& out, std::string_view name, const Graph::Reference& reference) {
    out.add(name, AttributeReference{reference.name});
  }
};

}  // namespace opkit
