// Makes a model of its own from one part of a `Graph`. It shares the graph's weights.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "opkit/graph/graph_adapter.hpp"
#include "opkit/support/partition.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "opkit/symbolic/parse.hpp"

namespace opkit {
namespace detail::support {

/// A size such as `past + seq` has no meaning without the inputs that it speaks of, so it is left unnamed.
inline DeclaredType standalone_type(const Type& type) {
  DeclaredType declared(type.dtype);
  declared.container = type.container;
  declared.key = type.key;
  if (!type.has_rank) return declared;
  declared.shape.emplace();
  for (const Dim dim : type.dims) {
    DeclaredDim& stated = declared.shape->emplace_back();
    if (dim.is_known()) stated = dim.value();
    if (!dim.is_known() && dim.is_valid() && !depends_on_fresh(dim) && is_identifier(opkit::to_string(dim)))
      stated = opkit::to_string(dim);
  }
  return declared;
}

/// Copies what `graph` declares of the values that `node` and its subgraphs name, initializers included.
inline void copy_values(const Graph& graph, const Graph::Node& node, Graph& extracted) {
  const auto copy = [&](Span<std::string> names) {
    for (const std::string& name : names) {
      if (const Graph::Value* value = graph.find(name)) extracted.value(name) = *value;
    }
  };
  copy(node.inputs);
  copy(node.outputs);
  for (const Graph::Attribute& attribute : node.attributes) {
    const auto* body = std::get_if<Graph::Attribute::Subgraph>(&attribute.content);
    if (body == nullptr) continue;
    copy((*body)->outputs);
    for (const Graph::Node& inner : (*body)->nodes) copy_values(graph, inner, extracted);
  }
}

}  // namespace detail::support

/// `model` is the analysis of `graph`, and `part` one of its steps.
inline Graph extract(const Graph& graph, const GraphModel<Graph>& model, const Part<Graph>& part) {
  Graph extracted;
  extracted.name = graph.name;
  extracted.opsets = graph.opsets;
  extracted.functions = graph.functions;
  extracted.producer = graph.producer;
  constexpr std::int64_t first_with_unlisted_initializers = 4;
  extracted.ir_version = std::max(graph.ir_version, first_with_unlisted_initializers);

  for (const Graph::Node* node : part.nodes) {
    extracted.nodes.push_back(*node);
    detail::support::copy_values(graph, *node, extracted);
  }
  for (const std::string_view name : part.inputs)
    extracted.add_input(std::string(name), detail::support::standalone_type(model.type(name)));
  for (const std::string_view name : part.outputs) {
    extracted.value(name).type = detail::support::standalone_type(model.type(name));
    extracted.add_output(std::string(name));
  }
  return extracted;
}

}  // namespace opkit
