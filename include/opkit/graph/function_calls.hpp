// Which functions of a `Graph` call which. Nothing recurses through calls, since a chain of functions that the
// model never calls may be of any length.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "opkit/graph/graph.hpp"

namespace opkit::detail {

/// Functions go by their positions in the model, and a set of them is a flag for each.
class FunctionCalls {
 public:
  explicit FunctionCalls(const Graph& model)
      : functions_(model.functions), callees_(functions_.size()), callers_(functions_.size()) {
    list_calls(model, of_main_);
    for (std::size_t caller = 0; caller < functions_.size(); ++caller) {
      if (functions_[caller].body) list_calls(*functions_[caller].body, callees_[caller]);
      for (const std::size_t callee : callees_[caller]) callers_[callee].push_back(caller);
    }
  }

  /// By the main graph, directly or not.
  std::vector<bool> called() const { return reached(of_main_, callees_); }

  /// Those functions, and all that call one of them, directly or not.
  std::vector<bool> with_callers(std::vector<std::size_t> positions) const {
    return reached(std::move(positions), callers_);
  }

 private:
  using Positions = std::vector<std::size_t>;

  void list_calls(const Graph& graph, Positions& callees) const {
    for (const Graph::Node& node : graph.nodes) {
      for (const Graph::Attribute& attribute : node.attributes) {
        if (const auto* body = std::get_if<Graph::Attribute::Subgraph>(&attribute.content))
          list_calls(**body, callees);
      }
      if (const auto position = functions_.position_of(node)) callees.push_back(*position);
    }
  }

  static std::vector<bool> reached(Positions pending, const std::vector<Positions>& edges) {
    std::vector<bool> is_reached(edges.size());
    while (!pending.empty()) {
      const std::size_t position = pending.back();
      pending.pop_back();
      if (is_reached[position]) continue;
      is_reached[position] = true;
      pending.insert(pending.end(), edges[position].begin(), edges[position].end());
    }
    return is_reached;
  }

  const Graph::Functions& functions_;
  Positions of_main_;
  std::vector<Positions> callees_;
  std::vector<Positions> callers_;
};

}  // namespace opkit::detail
