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
    const Graph* old = graph_traits<Graph>::function(model, call);
    const auto position = std::find_if(model.functions.begin(), model.functions.end(),
                                       [&](const Graph::Function& known) { return known.body.get() == old; }) -
                          model.functions.begin();
    Graph::Function function = model.functions[to_size(position)];
    function.body = edited(*old, edit);
    if (!is_shared) {
      model.functions[to_size(position)] = std::move(function);
      return;
    }
    function.name = free_function_name(model, function.name);
    writable(graph, call).op = function.name;
    model.functions.push_back(std::move(function));
  }

  /// Each is converted as a model of its own. One is dropped if its right form depends on how it is called, or
  /// if it calls a function that may be fitted to other calls: a function of another opset makes a model
  /// invalid.
  static std::vector<std::string> convert_uncalled_functions(Graph& model, int opset,
                                                             FunctionRef<bool(Graph&)> convert) {
    if (graph_traits<Graph>::opset(model, {}) == opset) return {};
    std::vector<const Graph*> called;
    find_calls(model, model, called);
    std::vector<const Graph*> unfit = called;
    for (Graph::Function& function : model.functions) {
      if (!function.body || Span<const Graph*>(called).contains(function.body.get())) continue;
      Graph body = *function.body;
      if (graph_traits<Graph>::opset(body, {}) == 0) import_opset(body, graph_traits<Graph>::opset(model, {}));
      if (!refers_to_call(body) && convert(body)) {
        function.body = std::make_shared<const Graph>(std::move(body));
      } else {
        unfit.push_back(function.body.get());
      }
    }

    std::vector<std::string> dropped;
    std::vector<const Graph*> leaving;
    for (const Graph::Function& function : model.functions) {
      std::vector<const Graph*> reached{function.body.get()};
      if (function.body) find_calls(model, *function.body, reached);
      if (Span<const Graph*>(called).contains(function.body.get()) ||
          std::find_first_of(reached.begin(), reached.end(), unfit.begin(), unfit.end()) == reached.end())
        continue;
      leaving.push_back(function.body.get());
      dropped.push_back(opkit::format("{}.{}", function.domain, function.name));
    }
    std::erase_if(model.functions, [&](const Graph::Function& function) {
      return Span<const Graph*>(leaving).contains(function.body.get());
    });
    return dropped;
  }

  /// A function goes if each of its calls has got a copy instead.
  static void set_opset(Graph& model, int opset) {
    std::vector<const Graph*> called;
    find_calls(model, model, called);
    std::erase_if(model.functions, [&](const Graph::Function& function) {
      const int own = function.body ? graph_traits<Graph>::opset(*function.body, {}) : 0;
      return own != opset && !Span<const Graph*>(called).contains(function.body.get());
    });
    for (Graph::Function& function : model.functions)
      function.body = edited(*function.body, [&](Graph& body) { import_opset(body, opset); });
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

  static std::string free_function_name(const Graph& model, std::string_view stem) {
    for (std::size_t number = model.functions.size();; ++number) {
      std::string name = opkit::format("{}_{}", stem, number);
      const auto has_it = [&](const Graph::Function& known) { return known.name == name; };
      if (std::none_of(model.functions.begin(), model.functions.end(), has_it)) return name;
    }
  }

  static void find_calls(const Graph& model, const Graph& graph, std::vector<const Graph*>& called) {
    for (const Graph::Node& node : graph.nodes) {
      for (const Graph::Attribute& attribute : node.attributes) {
        if (const auto* body = std::get_if<Graph::Attribute::Subgraph>(&attribute.content))
          find_calls(model, **body, called);
      }
      const Graph* body = graph_traits<Graph>::function(model, &node);
      if (body == nullptr || Span<const Graph*>(called).contains(body)) continue;
      called.push_back(body);
      find_calls(model, *body, called);
    }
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
