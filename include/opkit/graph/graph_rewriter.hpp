// The rewriting traits of the ready-made `Graph`. Its subgraphs and functions may be shared with copies of it,
// so they are copied before they change.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/function_ref.hpp"
#include "opkit/graph/function_calls.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/graph/rewrite_traits.hpp"

namespace opkit {

template <>
struct rewrite_traits<Graph> {
  using Edit = FunctionRef<void(Graph&)>;

  static bool has_name(const Graph& graph, std::string_view name) { return graph.find(name) != nullptr; }
  static std::string_view add_value(Graph&, std::string_view name) { return name; }

  static void set_constant(Graph& graph, std::string_view name, Tensor tensor) {
    graph.add_initializer(name, std::move(tensor));
  }

  static void remove_value(Graph& graph, std::string_view name) {
    std::erase(graph.inputs, name);
    if (has_name(graph, name)) graph.value(name) = {std::string(name)};
  }

  static void set_nodes(Graph& graph, Span<NewNode<Graph>> nodes) {
    std::vector<Graph::Node> list;
    list.reserve(to_size(nodes.size()));
    for (const NewNode<Graph>& node : nodes)
      list.push_back(node.role == NodeRole::kept ? *node.origin : made(node));
    graph.nodes = std::move(list);
  }

  static std::shared_ptr<Graph> new_subgraph(Graph&) { return std::make_shared<Graph>(); }

  static void add_input(Graph& graph, std::string_view name, const DeclaredType& type) {
    graph.add_input(std::string(name), type);
  }

  static void add_output(Graph& graph, std::string_view name, const DeclaredType& type) {
    graph.value(name).type = type;
    graph.add_output(std::string(name));
  }

  static void edit_subgraph(Graph& graph, const Graph::Node* node, std::string_view name, Edit edit) {
    for (Graph::Attribute& attribute : writable(graph, node).attributes) {
      auto* body = std::get_if<Graph::Attribute::Subgraph>(&attribute.content);
      if (body != nullptr && attribute.name == name) *body = edited(**body, edit);
    }
  }

  static void edit_function(Graph& model, Graph& graph, const Graph::Node* call, bool is_shared, Edit edit) {
    const std::size_t position = model.functions.position_of(*call).value();
    Graph::Function function = model.functions[position];
    function.body = edited(*function.body, edit);
    if (!is_shared) {
      model.functions.body(position) = function.body;
      return;
    }
    Graph::Node& caller = writable(graph, call);
    for (std::size_t number = model.functions.size(); model.functions.position_of(caller); ++number)
      caller.op = format("{}_{}", function.name, number);
    function.name = caller.op;
    model.functions.push_back(std::move(function));
  }

  /// Each is converted as a model of its own. One is dropped if its right form depends on how it is called, or
  /// if it calls a function that may be fitted to other calls: a function of another opset makes a model
  /// invalid.
  static std::vector<std::string> convert_uncalled_functions(Graph& model, int opset,
                                                             FunctionRef<bool(Graph&)> convert) {
    const std::vector<bool> is_called = detail::FunctionCalls(model).called();
    std::vector<std::size_t> unfit;
    for (std::size_t k = 0; k < is_called.size(); ++k) {
      Graph::Function function = model.functions[k];
      if (!function.body || opset_of(function, model) == opset) continue;
      if (is_called[k] || !convert_alone(function, model, convert)) unfit.push_back(k);
      model.functions.body(k) = function.body;
    }

    const std::vector<bool> is_unfit = detail::FunctionCalls(model).with_callers(std::move(unfit));
    std::vector<std::string> dropped;
    Graph::Functions kept;
    for (std::size_t k = 0; k < is_called.size(); ++k) {
      const Graph::Function& function = model.functions[k];
      if (is_called[k] || !is_unfit[k]) {
        kept.push_back(function);
      } else {
        dropped.push_back(format("{}.{}", function.domain, function.name));
      }
    }
    model.functions = std::move(kept);
    return dropped;
  }

  /// A function goes if each of its calls has got a copy instead.
  static void set_opset(Graph& model, int opset) {
    const std::vector<bool> is_called = detail::FunctionCalls(model).called();
    Graph::Functions kept;
    for (std::size_t k = 0; k < is_called.size(); ++k) {
      Graph::Function function = model.functions[k];
      if (!function.body || (!is_called[k] && opset_of(function, model) != opset)) continue;
      function.body = edited(*function.body, [&](Graph& body) { import_opset(body, opset); });
      kept.push_back(std::move(function));
    }
    model.functions = std::move(kept);
    import_opset(model, opset);

    // Tools that are pinned to an old opset refuse newer file versions too. Other domains may need theirs.
    const bool is_plain = model.opsets.size() == 1 && model.functions.empty();
    model.ir_version = std::max(ir_version_of(opset), is_plain ? 0 : model.ir_version);
  }

 private:
  /// The version that came with an opset, and at least 4, since when an initializer need not be an input.
  static std::int64_t ir_version_of(int opset) {
    constexpr std::int64_t oldest = 4;
    constexpr std::array first_opsets{10, 11, 12, 15, 19, 21, 23, 24, 25};
    return oldest + (std::upper_bound(first_opsets.begin(), first_opsets.end(), opset) - first_opsets.begin());
  }

  static void import_opset(Graph& graph, int opset) {
    std::erase_if(graph.opsets,
                  [](const Graph::Opset& known) { return canonical_domain(known.domain).empty(); });
    graph.opsets.insert(graph.opsets.begin(), {"", opset});
  }

  static Graph::Node& writable(Graph& graph, const Graph::Node* node) {
    return graph.nodes[to_size(node - graph.nodes.data())];
  }

  static std::shared_ptr<const Graph> edited(const Graph& old, Edit edit) {
    auto copy = std::make_shared<Graph>(old);
    edit(*copy);
    return copy;
  }

  static int opset_of(const Graph::Function& function, const Graph& model) {
    const int own = graph_traits<Graph>::opset(*function.body, {});
    return own != 0 ? own : graph_traits<Graph>::opset(model, {});
  }

  static bool convert_alone(Graph::Function& function, const Graph& model, FunctionRef<bool(Graph&)> convert) {
    Graph body = *function.body;
    import_opset(body, opset_of(function, model));
    if (refers_to_call(body) || !convert(body)) return false;
    function.body = std::make_shared<const Graph>(std::move(body));
    return true;
  }

  /// Whether a standard op takes an attribute from the call of its function.
  static bool refers_to_call(const Graph& graph) {
    for (const Graph::Node& node : graph.nodes) {
      for (const Graph::Attribute& attribute : node.attributes) {
        const auto* body = std::get_if<Graph::Attribute::Subgraph>(&attribute.content);
        if (body != nullptr && refers_to_call(**body)) return true;
        if (std::holds_alternative<Graph::Reference>(attribute.content) &&
            canonical_domain(node.domain).empty())
          return true;
      }
    }
    return false;
  }

  static Graph::Node made(const NewNode<Graph>& node) {
    Graph::Node result{std::string(node.op), {}, {}, {}, std::string(node.domain)};
    for (const auto& input : node.inputs) result.inputs.emplace_back(input.value_or(""));
    for (const auto& output : node.outputs) result.outputs.emplace_back(output.value_or(""));
    for (const Attribute& attribute : node.attributes)
      result.attributes.push_back({std::string(attribute.name), content_of(attribute)});
    for (const NewSubgraph<Graph>& subgraph : node.subgraphs)
      result.attributes.push_back(
          {std::string(subgraph.attribute), Graph::Attribute::Subgraph(subgraph.graph)});
    if (node.role == NodeRole::heir) {
      result.name = node.origin->name;
      result.other_fields = node.origin->other_fields;
    }
    return result;
  }

  static Graph::Attribute::Content content_of(const Attribute& attribute) {
    using enum Attribute::Kind;
    switch (attribute.kind) {
      case real: return attribute.real;
      case text: return std::string(attribute.text);
      case tensor: return *attribute.tensor;
      case type: return *attribute.type;
      case integers: return Ints(attribute.integers);
      case reals: return Floats(attribute.reals);
      case texts: return std::vector<std::string>(attribute.texts.begin(), attribute.texts.end());
      default: return attribute.integer;
    }
  }
};

}  // namespace opkit
