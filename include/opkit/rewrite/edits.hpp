// What a rewrite will do to a user's graph, worked out in full before anything is touched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/graph/erased_graph.hpp"
#include "opkit/graph/rewrite_traits.hpp"

namespace opkit::detail {

struct NodeEdit;

struct ConstantEdit {
  SourceValue value = no_source_value;
  Tensor tensor;
};

struct GraphEdit {
  const SourceGraph* graph = nullptr;
  std::string_view attribute;  ///< Empty for the main graph and for the body of a function.
  std::vector<NodeEdit> nodes;
  std::vector<ConstantEdit> constants;
  std::vector<SourceValue> removed;
  std::vector<DeclaredType> end_types{};  ///< Of a new subgraph: those of its inputs, then of its outputs.
};

struct NodeEdit {
  const SourceNode* origin = nullptr;
  NodeRole role = NodeRole::kept;
  const SourceNode* node = origin;  ///< As it will be.
  Status fault{};                   ///< Why it can neither stay nor be replaced.
  std::vector<GraphEdit> bodies{};  ///< New ones, unless the node is kept.
};

inline bool changes_nothing(const GraphEdit& graph) {
  const auto stays = [](const NodeEdit& edit) {
    return edit.role == NodeRole::kept && edit.fault.ok() &&
           std::all_of(edit.bodies.begin(), edit.bodies.end(), changes_nothing);
  };
  return graph.constants.empty() && graph.removed.empty() &&
         std::ssize(graph.nodes) == graph.graph->nodes.size() &&
         std::all_of(graph.nodes.begin(), graph.nodes.end(), stays);
}

struct Edits {
  GraphEdit main;
  /// What their names begin with. They are numbered after the source's.
  std::vector<std::string> added_values;
};

/// Calls `visit` for every node, those of subgraphs and of functions too.
inline void for_each_edit(const GraphEdit& graph, FunctionRef<void(const NodeEdit&)> visit) {
  for (const NodeEdit& edit : graph.nodes) {
    visit(edit);
    for (const GraphEdit& body : edit.bodies) for_each_edit(body, visit);
  }
}

/// Drops the nodes and constants that the edits leave unread. What was dead before stays, unless it has a
/// fault.
class EditSweeper {
 public:
  EditSweeper(const Source& source, Edits& edits)
      : source_(source),
        was_read_(to_size(source.value_count())),
        is_read_(was_read_.size() + edits.added_values.size()) {
    note_reads(edits.main);
    sweep(edits.main);
  }

 private:
  static void mark(std::vector<bool>& flags, Span<SourceValue> values) {
    for (const SourceValue value : values) {
      if (value != no_source_value) flags[to_size(value)] = true;
    }
  }

  static bool has_any(const std::vector<bool>& flags, Span<SourceValue> values) {
    return std::any_of(values.begin(), values.end(),
                       [&](SourceValue value) { return value != no_source_value && flags[to_size(value)]; });
  }

  void note_reads(const GraphEdit& graph) {
    for (const SourceNode* node : graph.graph->nodes) {
      mark(was_read_, node->inputs);
      for (const Attribute& attribute : node->attributes) {
        if (attribute.graph != nullptr) mark(was_read_, attribute.graph->captures);
      }
    }
    for (const NodeEdit& edit : graph.nodes) {
      for (const GraphEdit& body : edit.bodies) note_reads(body);
    }
  }

  bool is_needed(const NodeEdit& edit) const {
    if (has_any(is_read_, edit.node->outputs)) return true;
    return edit.role == NodeRole::kept && edit.fault.ok() && !has_any(was_read_, edit.node->outputs);
  }

  void sweep(GraphEdit& graph) {
    mark(is_read_, graph.graph->outputs);
    std::vector<NodeEdit> live;
    for (auto edit = graph.nodes.rbegin(); edit != graph.nodes.rend(); ++edit) {
      if (!is_needed(*edit)) continue;
      mark(is_read_, edit->node->inputs);
      for (GraphEdit& body : edit->bodies) sweep(body);
      if (edit->node->function != nullptr) {
        for (const Attribute& attribute : edit->node->attributes) {
          if (attribute.graph != nullptr) mark(is_read_, attribute.graph->captures);
        }
      }
      live.push_back(std::move(*edit));
    }
    std::reverse(live.begin(), live.end());
    graph.nodes = std::move(live);
    std::erase_if(graph.constants,
                  [&](const ConstantEdit& constant) { return !is_read_[to_size(constant.value)]; });
    find_removed(graph);
  }

  void find_removed(GraphEdit& graph) const {
    std::vector<SourceValue> made;
    for (const NodeEdit& edit : graph.nodes)
      made.insert(made.end(), edit.node->outputs.begin(), edit.node->outputs.end());
    std::sort(made.begin(), made.end());
    const auto remove_unread = [&](Span<SourceValue> values, const auto& is_own) {
      for (const SourceValue value : values) {
        if (value != no_source_value && !is_read_[to_size(value)] && is_own(value))
          graph.removed.push_back(value);
      }
    };
    const auto is_own_constant = [&](SourceValue value) {
      return source_.constant(value) != nullptr && !graph.graph->captures.contains(value);
    };
    for (const SourceNode* node : graph.graph->nodes) {
      remove_unread(node->outputs,
                    [&](SourceValue value) { return !std::binary_search(made.begin(), made.end(), value); });
      remove_unread(node->inputs, is_own_constant);
      for (const Attribute& attribute : node->attributes) {
        if (attribute.graph != nullptr && !attribute.is_inherited)
          remove_unread(attribute.graph->captures, is_own_constant);
      }
    }
    std::sort(graph.removed.begin(), graph.removed.end());
    graph.removed.erase(std::unique(graph.removed.begin(), graph.removed.end()), graph.removed.end());
  }

  const Source& source_;
  std::vector<bool> was_read_;  // by SourceValue
  std::vector<bool> is_read_;
};

}  // namespace opkit::detail
