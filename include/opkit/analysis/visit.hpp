// Hands each node to the first handler that takes its op, in place of a chain of string comparisons.
//
//   opkit::visit(model,
//       [&](const ops::Conv& conv, auto node) { emit_conv(node, conv.strides); },
//       [&](const ops::Unary auto& op, auto node) { emit_unary(node, op.name); },  // a family
//       opkit::otherwise([](auto node) { return unsupported("no lowering"); }));
//
// A handler returns nothing, or a `Status`; an error ends the visit, and names the node. Without `otherwise`,
// an op of the registry that no handler takes is a compile error.
#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include "opkit/analysis/model.hpp"
#include "opkit/registry/registry.hpp"

namespace opkit {

template <class Handler>
struct Otherwise {
  Handler handler;
};

/// Takes, as `handler(node)`, what no handler before it takes, and nodes whose op is not in the registry.
template <class Handler>
Otherwise<Handler> otherwise(Handler handler) {
  return {std::move(handler)};
}

namespace detail {

template <class T>
inline constexpr bool is_otherwise = false;

template <class Handler>
inline constexpr bool is_otherwise<Otherwise<Handler>> = true;

/// Stands for the op of a node that is outside the registry.
struct ForeignOp {};

template <class Handler, class... Args>
Status call_handler(Handler& handler, const Args&... arguments) {
  if constexpr (std::is_void_v<decltype(handler(arguments...))>) {
    handler(arguments...);
    return {};
  } else {
    return handler(arguments...);
  }
}

template <class Handler, class VisitedOp, class G>
concept Takes =
    !std::is_same_v<VisitedOp, ForeignOp> && std::is_invocable_v<Handler&, const VisitedOp&, const NodeRef<G>&>;

template <class VisitedOp, class G>
Status offer(const NodeRef<G>& node) {
  static_assert(std::is_same_v<VisitedOp, ForeignOp>, "no handler takes this op: add one, or opkit::otherwise");
  return unsupported("the registry has no op {}", node.op_name());
}

template <class VisitedOp, class G, class First, class... Rest>
Status offer(const NodeRef<G>& node, First& first, Rest&... rest) {
  if constexpr (is_otherwise<std::remove_const_t<First>>) {
    return call_handler(first.handler, node);
  } else if constexpr (Takes<First, VisitedOp, G>) {
    return call_handler(first, *static_cast<const VisitedOp*>(node.op.fields), node);
  } else {
    return offer<VisitedOp>(node, rest...);
  }
}

template <class G, class... Handlers, class... Ops>
consteval auto make_offers(TypeList<Ops...>) {
  using Offer = Status (*)(const NodeRef<G>&, Handlers&...);
  return std::array<Offer, sizeof...(Ops) + 1>{&offer<ForeignOp>, &offer<Ops>...};
}

}  // namespace detail

/// Visits the nodes of one block, such as a subgraph in `node.bodies`.
template <class Ops, class G, class... Handlers>
Status visit(const Model<Ops, G>& model, const Block& block, Handlers&&... handlers) {
  static constexpr auto offers =
      detail::make_offers<G, std::remove_reference_t<Handlers>...>(typename Ops::OpList{});
  OPKIT_TRY(block.fault);
  for (const Node* node : block.nodes) {
    const std::int64_t position =
        Ops::table().find(node->op_name(), [&](const OpDef& op) { return &op == node->op.def; });
    const Status outcome = offers[to_size(position + 1)](model.refer(*node), handlers...);
    if (!outcome) return outcome.within(to_string(*node));
  }
  return {};
}

/// Visits the top-level nodes, each after those that it reads from.
template <class Ops, class G, class First, class... Rest>
  requires(!std::is_convertible_v<First, const Block&>)
Status visit(const Model<Ops, G>& model, First&& first, Rest&&... rest) {
  return opkit::visit(model, model.main(), first, rest...);
}

}  // namespace opkit
