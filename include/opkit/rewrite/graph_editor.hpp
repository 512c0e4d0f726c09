// The door on the way out: applies a list of edits to a user's graph through its `rewrite_traits`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "opkit/rewrite/edits.hpp"

namespace opkit::detail {

/// Hands out names that no value has, in any scope.
class NameSupply {
 public:
  explicit NameSupply(const Source& source) {
    for (SourceValue value = 0; value < source.value_count(); ++value) take(source.name(value));
  }

  /// The name lasts as long as the supply.
  std::string_view fresh(std::string_view stem, FunctionRef<bool(std::string_view)> is_used_elsewhere) {
    if (!find(stem) && !is_used_elsewhere(stem)) return names_[take(stem)].text;
    const std::size_t first = take(stem);
    std::string name;
    while (name.empty() || find(name) || is_used_elsewhere(name))
      name = format("{}_{}", stem, ++names_[first].last_number);
    return names_[take(name)].text;
  }

 private:
  struct Name {
    std::string_view text;
    std::int64_t last_number = 1;  // that was tried with this as the stem
  };

  std::optional<std::size_t> find(std::string_view name) const {
    return index_.find(hash_of(name), [&](std::size_t k) { return names_[k].text == name; });
  }

  std::size_t take(std::string_view name) {
    // Every call of a function has the same names, which would pile up in one chain of the index.
    if (const std::optional<std::size_t> known = find(name)) return *known;
    index_.insert(hash_of(name), names_.size());
    names_.push_back({arena_.copy(name)});
    return names_.size() - 1;
  }

  Arena arena_;
  std::vector<Name> names_;
  HashIndex index_;
};

template <class G>
class GraphEditor {
  using Traits = rewrite_traits<G>;
  using Handle = ValueHandle<G>;
  using Edit = FunctionRef<void(G&)>;

 public:
  GraphEditor(G& model, const ErasedGraph<G>& source, const Edits& edits)
      : model_(model), edits_(edits), names_(source) {
    for (SourceValue value = 0; value < source.value_count(); ++value)
      handles_.push_back(lasting(source.handle(value)));
    handles_.resize(handles_.size() + edits.added_values.size());
    for_each_edit(edits.main, [&](const NodeEdit& edit) {
      if (edit.origin->function == nullptr) return;
      std::int64_t& count = call_counts_[format("{}.{}", edit.origin->domain, edit.origin->op)];
      ++count;
      counts_by_call_[edit.origin->id] = &count;
    });
  }

  /// Whether the traits can reach every graph that changes.
  Status check_reach() const {
    Status outcome;
    for_each_edit(edits_.main, [&](const NodeEdit& edit) {
      for (const GraphEdit& body : edit.bodies) {
        const std::string_view missing = missing_trait(edit, body);
        if (!missing.empty()) outcome = unsupported("rewrite_traits needs {}", missing);
      }
    });
    return outcome;
  }

  void apply() { apply(model_, edits_.main); }

 private:
  static constexpr bool edits_subgraphs = requires(G& graph, NodeHandle<G> node, Edit edit) {
    Traits::edit_subgraph(graph, node, std::string_view(), edit);
  };
  static constexpr bool edits_functions = requires(G& graph, NodeHandle<G> node, Edit edit) {
    Traits::edit_function(graph, graph, node, true, edit);
  };

  static constexpr bool makes_subgraphs = requires(G& graph) { Traits::new_subgraph(graph); };

  static std::string_view missing_trait(const NodeEdit& edit, const GraphEdit& body) {
    if (edit.role != NodeRole::kept) return makes_subgraphs ? "" : "new_subgraph";
    if (changes_nothing(body)) return "";
    if (body.attribute.empty()) return edits_functions ? "" : "edit_function";
    return edits_subgraphs ? "" : "edit_subgraph";
  }

  /// A view would dangle once its node is gone.
  Handle lasting(const Handle& handle) {
    if constexpr (std::is_same_v<Handle, std::string_view>) return arena_.copy(handle);
    return handle;
  }

  /// The nodes of a new subgraph all come from its `owner`, a node of an enclosing graph.
  void apply(G& graph, const GraphEdit& edit, const NodeHandle<G>* owner = nullptr) {
    open_graphs_.push_back(&graph);
    std::vector<NodeHandle<G>> origins;
    for (const auto& node : graph_traits<G>::nodes(graph)) origins.emplace_back(node);
    for (const ConstantEdit& constant : edit.constants)
      Traits::set_constant(graph, *handle(graph, constant.value), constant.tensor);

    std::vector<NewNode<G>> nodes;
    for (const NodeEdit& node : edit.nodes) {
      const NodeHandle<G>& origin = owner != nullptr ? *owner : origins[to_size(node.origin->position)];
      NewNode<G>& made = nodes.emplace_back(NewNode<G>{origin, node.role});
      for (const GraphEdit& body : node.bodies) {
        if (node.role != NodeRole::kept) {
          add_subgraph(graph, made, body);
        } else if (!changes_nothing(body)) {
          apply_inside(graph, origin, *node.origin, body);
        }
      }
      if (node.role == NodeRole::kept) continue;
      made.op = node.node->op;
      made.attributes = node.node->attributes;
      for (const SourceValue input : node.node->inputs) made.inputs.push_back(handle(graph, input));
      for (const SourceValue output : node.node->outputs) made.outputs.push_back(handle(graph, output));
    }
    Traits::set_nodes(graph, nodes);
    for (const SourceValue value : edit.removed) Traits::remove_value(graph, *handle(graph, value));
    open_graphs_.pop_back();
  }

  void add_subgraph([[maybe_unused]] G& outer, [[maybe_unused]] NewNode<G>& node,
                    [[maybe_unused]] const GraphEdit& body) {
    if constexpr (makes_subgraphs) {
      const std::shared_ptr<G> graph = Traits::new_subgraph(outer);
      const DeclaredType* type = body.end_types.data();
      for (const SourceValue input : body.graph->inputs)
        Traits::add_input(*graph, *handle(*graph, input), *type++);
      apply(*graph, body, &node.origin);
      for (const SourceValue output : body.graph->outputs)
        Traits::add_output(*graph, *handle(*graph, output), *type++);
      node.subgraphs.push_back({body.attribute, graph});
    }
  }

  void apply_inside([[maybe_unused]] G& graph, [[maybe_unused]] const NodeHandle<G>& node,
                    [[maybe_unused]] const SourceNode& origin, const GraphEdit& body) {
    [[maybe_unused]] const auto edit = [&](G& inner) { apply(inner, body); };
    if constexpr (edits_subgraphs) {
      if (!body.attribute.empty()) Traits::edit_subgraph(graph, node, body.attribute, Edit(edit));
    }
    if constexpr (edits_functions) {
      if (body.attribute.empty()) Traits::edit_function(model_, graph, node, is_shared(origin), Edit(edit));
    }
  }

  /// By its id, since the names of `call` may be gone.
  bool is_shared(const SourceNode& call) const { return *counts_by_call_.at(call.id) > 1; }

  std::optional<Handle> handle(G& graph, SourceValue value) {
    if (value == no_source_value) return std::nullopt;
    std::optional<Handle>& known = handles_[to_size(value)];
    if (known) return known;
    const std::size_t first_added = handles_.size() - edits_.added_values.size();
    const auto is_used = [&](std::string_view name) { return has_name(name); };
    known = Traits::add_value(graph, names_.fresh(edits_.added_values[to_size(value) - first_added], is_used));
    return known;
  }

  bool has_name([[maybe_unused]] std::string_view name) const {
    if constexpr (requires { Traits::has_name(model_, name); })
      return std::any_of(open_graphs_.begin(), open_graphs_.end(),
                         [&](const G* graph) { return Traits::has_name(*graph, name); });
    return false;
  }

  G& model_;
  const Edits& edits_;
  NameSupply names_;
  Arena arena_;
  std::vector<std::optional<Handle>> handles_;  // by SourceValue
  std::vector<const G*> open_graphs_;
  std::unordered_map<std::string, std::int64_t> call_counts_;  // by function
  std::unordered_map<std::int32_t, const std::int64_t*> counts_by_call_;
};

}  // namespace opkit::detail
