// How opkit reads your graph: specialise `graph_traits` for it. Nothing is inherited and no weight is copied.
//
//   template <>
//   struct opkit::graph_traits<MyGraph> {
//     using Node = const MyNode*;  // cheap handles: pointers, indices, names
//     using Value = int;           // comparable, and known to std::hash
//
//     static auto nodes(const MyGraph&);               // any range of Node, in any order
//     static auto inputs(const MyGraph&);              // ranges of Value
//     static auto outputs(const MyGraph&);
//     static auto node_inputs(const MyGraph&, Node);   // ranges of Value, or of std::optional<Value>
//     static auto node_outputs(const MyGraph&, Node);
//     static DeclaredType type(const MyGraph&, Value);
//     static std::optional<TensorView> constant(const MyGraph&, Value);
//
//     // Either say what a node does in ONNX's terms...
//     static std::string_view op_name(const MyGraph&, Node);
//     static void attributes(const MyGraph&, Node, auto& out);  // out.add("axis", 1), for each
//     // ...or hand over op structs.
//     static Status emit(const MyGraph&, Node, Builder&);
//   };
//
// Optional: `op_domain(graph, node)`, `opset(graph, domain)`, `node_name(graph, node)`,
// `value_name(graph, value)`; and for dialects that give them a meaning, `producer_name(graph)`,
// `doc_string(graph, value)` and `inputs_override_constants(graph)`.
//
// A model with functions of its own says which node calls one. Analysis inlines the call, unless the registry
// has an op of that name and domain. In a body, `opset` is asked of the body first.
//
//     static const MyGraph* function(const MyGraph& model, Node);            // its body, or null
//     static void function_defaults(const MyGraph& model, Node, auto& out);  // optional; like `attributes`
#pragma once

#include <concepts>
#include <optional>
#include <string_view>
#include <type_traits>

#include "opkit/core/result.hpp"
#include "opkit/core/tensor_view.hpp"
#include "opkit/graph/declared_type.hpp"

namespace opkit {

class Builder;

template <class G>
struct graph_traits;

template <class G>
using NodeHandle = typename graph_traits<G>::Node;

template <class G>
using ValueHandle = typename graph_traits<G>::Value;

namespace detail {

template <class Range, class Element>
concept RangeOf = requires(Range& range) {
  range.end();
  static_cast<Element>(*range.begin());
};

/// Only for requirements, where a call is shorter than a constraint on a result.
template <class Element, RangeOf<Element> Range>
void read_range(Range&&);

/// The first requirement that `graph_traits<G>` fails. One answer lets the compiler print one short error.
enum class TraitsFault : std::uint8_t {
  none,
  specialisation,
  handles,
  hash,
  nodes,
  inputs,
  outputs,
  node_inputs,
  node_outputs,
  type,
  constant,
  op,
};

}  // namespace detail

/// The graph names its ops as ONNX does, and they are looked up in a registry.
template <class G>
concept NamesItsOps = requires(const G& graph, NodeHandle<G> node) {
  { graph_traits<G>::op_name(graph, node) } -> std::convertible_to<std::string_view>;
};

/// The graph hands over op structs.
template <class G>
concept EmitsItsOps = requires(const G& graph, NodeHandle<G> node, Builder& builder) {
  { graph_traits<G>::emit(graph, node, builder) } -> std::same_as<Status>;
};

namespace detail {

template <class G, class Traits, class Node, class Value>
consteval TraitsFault find_member_fault() {
  using Operand = std::optional<Value>;
  if (!requires(Value value) { std::hash<Value>{}(value), value == value; }) return TraitsFault::hash;
  if (!requires(const G& g) { read_range<Node>(Traits::nodes(g)); }) return TraitsFault::nodes;
  if (!requires(const G& g) { read_range<Value>(Traits::inputs(g)); }) return TraitsFault::inputs;
  if (!requires(const G& g) { read_range<Value>(Traits::outputs(g)); }) return TraitsFault::outputs;
  if (!requires(const G& g, Node n) { read_range<Operand>(Traits::node_inputs(g, n)); })
    return TraitsFault::node_inputs;
  if (!requires(const G& g, Node n) { read_range<Operand>(Traits::node_outputs(g, n)); })
    return TraitsFault::node_outputs;
  if (!requires(const G& g, Value v) { DeclaredType(Traits::type(g, v)); }) return TraitsFault::type;
  if (!requires(const G& g, Value v) { TensorView(*Traits::constant(g, v)); }) return TraitsFault::constant;
  return NamesItsOps<G> || EmitsItsOps<G> ? TraitsFault::none : TraitsFault::op;
}

template <class G>
concept HasHandles = requires {
  typename NodeHandle<G>;
  typename ValueHandle<G>;
};

template <class G>
consteval TraitsFault find_traits_fault() {
  if constexpr (!requires { sizeof(graph_traits<G>); }) {
    return TraitsFault::specialisation;
  } else if constexpr (!HasHandles<G>) {
    return TraitsFault::handles;
  } else {
    return find_member_fault<G, graph_traits<G>, NodeHandle<G>, ValueHandle<G>>();
  }
}

/// True for a sound adapter; for a faulty one, a compile error that names what is missing.
template <class G>
consteval bool check_traits() {
  constexpr TraitsFault fault = find_traits_fault<G>();
  static_assert(fault != TraitsFault::specialisation, "specialise opkit::graph_traits for this graph type");
  static_assert(fault != TraitsFault::handles, "graph_traits needs the handle types Node and Value");
  static_assert(fault != TraitsFault::hash, "graph_traits::Value needs operator== and std::hash");
  static_assert(fault != TraitsFault::nodes, "graph_traits needs nodes(graph), a range of Node");
  static_assert(fault != TraitsFault::inputs, "graph_traits needs inputs(graph), a range of Value");
  static_assert(fault != TraitsFault::outputs, "graph_traits needs outputs(graph), a range of Value");
  static_assert(fault != TraitsFault::node_inputs,
                "graph_traits needs node_inputs(graph, node), a range of Value");
  static_assert(fault != TraitsFault::node_outputs,
                "graph_traits needs node_outputs(graph, node), a range of Value");
  static_assert(fault != TraitsFault::type, "graph_traits needs type(graph, value), a DeclaredType");
  static_assert(fault != TraitsFault::constant,
                "graph_traits needs constant(graph, value), an optional TensorView");
  static_assert(fault != TraitsFault::op,
                "graph_traits needs op_name(graph, node) or emit(graph, node, builder)");
  return fault == TraitsFault::none;
}

}  // namespace detail

template <class G>
concept ReadableGraph = detail::find_traits_fault<G>() == detail::TraitsFault::none;

}  // namespace opkit
