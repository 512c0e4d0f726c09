// A user's graph as it is written, with its C++ type erased. Analysis reads only this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "opkit/core/tensor.hpp"
#include "opkit/graph/declared_type.hpp"

namespace opkit {

struct SourceGraph;

/// Numbers the values of a graph and of its subgraphs.
using SourceValue = std::int32_t;
inline constexpr SourceValue no_source_value = -1;

/// `kind` says which member holds the content.
struct Attribute {
  enum class Kind : std::uint8_t { integer, real, text, tensor, graph, type, integers, reals, texts };

  std::string_view name;
  Kind kind = Kind::integer;
  float real = 0;
  std::int64_t integer = 0;
  std::string_view text{};
  Span<std::int64_t> integers{};
  Span<float> reals{};
  Span<std::string_view> texts{};
  const Tensor* tensor = nullptr;
  const SourceGraph* graph = nullptr;
  const DeclaredType* type = nullptr;
  bool is_inherited = false;  ///< In the body of a function: the content is the call's.
};

constexpr std::string_view to_string(Attribute::Kind kind) {
  constexpr std::array names{"an integer",         "a float",          "a string",
                             "a tensor",           "a graph",          "a type",
                             "a list of integers", "a list of floats", "a list of strings"};
  return names[static_cast<std::size_t>(kind)];
}

/// ONNX's default domain has two spellings.
constexpr std::string_view canonical_domain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

struct SourceNode {
  std::string_view op;
  std::string_view domain;  ///< Empty for ONNX's default one.
  std::string_view name;
  int opset = 0;              ///< Of its domain; 0 if the graph does not say, which means the latest.
  std::int32_t position = 0;  ///< Among the nodes of its graph.
  std::int32_t id = 0;        ///< Among the nodes of all subgraphs.
  Span<SourceValue> inputs;   ///< `no_source_value` for an absent one.
  Span<SourceValue> outputs;
  Span<Attribute> attributes;
  std::string_view producer_name{};  ///< The tool that wrote the model.
  /// What it calls, if anything, with this call's attributes filled in.
  const SourceGraph* function = nullptr;
  const SourceNode* caller = nullptr;  ///< If it is in the body of a function.
  bool is_trimmed = false;             ///< The graph lists further operands, all absent.

  /// The node outside every function that this one is, or is a part of.
  const SourceNode& outermost_call() const { return caller != nullptr ? caller->outermost_call() : *this; }

  const Attribute* attribute(std::string_view wanted) const {
    for (const Attribute& candidate : attributes) {
      if (candidate.name == wanted) return &candidate;
    }
    return nullptr;
  }
};

/// `node "stem" (Conv, opset 13)`, or with its position if it has no name.
inline std::string to_string(const SourceNode& node) {
  std::string text = node.name.empty() ? format("node {}", node.position) : format("node \"{}\"", node.name);
  if (node.op.empty()) return text;
  text += format(" ({}{}{}", node.domain, node.domain.empty() ? "" : ".", node.op);
  return text += node.opset > 0 ? format(", opset {})", node.opset) : ")";
}

struct SourceGraph {
  Span<SourceValue> inputs;  ///< Without those that have an initializer.
  Span<SourceValue> outputs;
  Span<const SourceNode*> nodes;          ///< Each after the nodes that it reads from.
  Span<SourceValue> captures;             ///< What it, or a subgraph of it, reads from enclosing graphs.
  Span<const DeclaredType*> input_types;  ///< Of a subgraph.
  std::int64_t expanded_size = 0;  ///< About how many nodes it has, with those of its subgraphs and calls.
};

}  // namespace opkit
