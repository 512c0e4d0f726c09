// How opkit changes your graph: specialise `rewrite_traits` for it, beside `graph_traits`.
//
//   template <>
//   struct opkit::rewrite_traits<MyGraph> {
//     static Value add_value(MyGraph&, std::string_view name);     // the name is new, and outlasts the rewrite
//     static void set_constant(MyGraph&, Value, Tensor);
//     static void set_nodes(MyGraph&, Span<NewNode<MyGraph>>);     // all of its nodes, in order
//     static void remove_value(MyGraph&, Value);                   // nothing makes or reads it any more
//     static void set_opset(MyGraph& model, int opset);            // of ONNX's default domain; called last
//   };
//
// A graph with subgraphs or functions lends them out. `edit` takes a `MyGraph&`.
//
//     static void edit_subgraph(MyGraph&, Node, std::string_view attribute, auto edit);
//     // If `is_shared`, other calls must not see the change.
//     static void edit_function(MyGraph& model, MyGraph&, Node call, bool is_shared, auto edit);
//
// Some replacements are loops. A new subgraph gets its inputs, constants, nodes and outputs, in that order.
//
//     static std::shared_ptr<MyGraph> new_subgraph(MyGraph& outer);
//     static void add_input(MyGraph&, Value, const DeclaredType&);
//     static void add_output(MyGraph&, Value, const DeclaredType&);
//
// Optional: `has_name(graph, name)`, if a graph may hold names that none of its nodes uses; and
// `convert_uncalled_functions(model, opset, convert)`, which returns the names of those that it had to drop.
//
// These are called only once a whole rewrite has succeeded. Node handles are asked for afresh after each
// `set_nodes`; value handles must stay valid, though string views need not.
#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "opkit/core/tensor.hpp"
#include "opkit/graph/source.hpp"
#include "opkit/graph/traits.hpp"

namespace opkit {

template <class G>
struct rewrite_traits;

enum class NodeRole : std::uint8_t {
  kept,    ///< It is `origin`, untouched, and the other members are empty.
  heir,    ///< It takes the place of `origin`, and should take its name and annotations.
  helper,  ///< A further node of the replacement of `origin`.
};

template <class G>
struct NewSubgraph {
  std::string_view attribute;
  std::shared_ptr<G> graph;
};

template <class G>
struct NewNode {
  NodeHandle<G> origin;  ///< In a new subgraph, a node of an enclosing graph.
  NodeRole role = NodeRole::kept;
  std::string_view op{};  ///< In ONNX's default domain, unless `domain` names another.
  std::string_view domain{};
  std::vector<std::optional<ValueHandle<G>>> inputs{};
  std::vector<std::optional<ValueHandle<G>>> outputs{};
  Span<Attribute> attributes{};  ///< Never a subgraph. They last until `set_nodes` returns.
  std::vector<NewSubgraph<G>> subgraphs{};
};

template <class G>
concept RewritableGraph =
    ReadableGraph<G> && NamesItsOps<G> && requires(G& graph, ValueHandle<G> value, Span<NewNode<G>> nodes) {
      { rewrite_traits<G>::add_value(graph, std::string_view()) } -> std::convertible_to<ValueHandle<G>>;
      rewrite_traits<G>::set_constant(graph, value, Tensor());
      rewrite_traits<G>::set_nodes(graph, nodes);
      rewrite_traits<G>::remove_value(graph, value);
      rewrite_traits<G>::set_opset(graph, 1);
    };

}  // namespace opkit
