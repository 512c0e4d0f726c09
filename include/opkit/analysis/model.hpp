// What `analyze` returns: a graph with its ops resolved and its types inferred, keyed by the graph's own
// handles.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/module.hpp"
#include "opkit/graph/traits.hpp"

namespace opkit {

template <class G>
class ErasedGraph;

/// A node as a visitor gets it: its operands and their types, and the way back to the user's graph.
template <class G>
class NodeRef : public Node {
 public:
  NodeRef(const Node& node, const ErasedGraph<G>& graph) : Node(node), graph_(&graph) {}

  NodeHandle<G> handle() const { return graph_->handle(*source); }

  /// Nothing for an operand that is absent, or that the graph has no value for, such as a former attribute.
  std::optional<ValueHandle<G>> input_handle(std::int64_t k) const { return handle_of(operand(k)); }
  std::optional<ValueHandle<G>> output_handle(std::int64_t k) const {
    return handle_of(has_output(k) ? outputs[k] : nullptr);
  }

 private:
  std::optional<ValueHandle<G>> handle_of(const Value* value) const {
    if (value == nullptr || value->source == no_source_value) return std::nullopt;
    return graph_->handle(value->source);
  }

  const ErasedGraph<G>* graph_;
};

/// The part of a model that does not depend on its registry or graph type. Copies share everything.
class AnyModel {
 public:
  explicit AnyModel(std::shared_ptr<const Module> module) : module_(std::move(module)) {}

  const Block& main() const { return *module_->main; }
  Span<const Value*> inputs() const { return main().inputs; }
  Span<const Value*> outputs() const { return main().outputs; }
  Span<const Node*> nodes() const { return main().nodes; }
  Span<ModelCondition> conditions() const { return module_->conditions; }
  Span<NodeFault> faults() const { return module_->written.faults; }
  const std::shared_ptr<const Module>& module() const { return module_; }

 private:
  std::shared_ptr<const Module> module_;
};

/// It points into the graph, which must outlive it unchanged, unless `analyze` was given the graph to keep.
template <class G>
class GraphModel : public AnyModel {
 public:
  GraphModel(std::shared_ptr<const Module> module, const ErasedGraph<G>& graph)
      : AnyModel(std::move(module)), graph_(&graph) {}

  /// Null unless the top-level graph defines or reads this value.
  const Value* find(const ValueHandle<G>& handle) const {
    const std::optional<SourceValue> value = graph_->find(handle);
    return value ? module()->written.values[to_size(*value)] : nullptr;
  }

  /// Entirely unknown if there is no such value.
  Type type(const ValueHandle<G>& handle) const {
    const Value* value = find(handle);
    return value != nullptr ? value->type : Type();
  }

  NodeRef<G> refer(const Node& node) const { return {node, *graph_}; }

  NodeHandle<G> handle(const SourceNode& node) const { return graph_->handle(node); }
  ValueHandle<G> handle(SourceValue value) const { return graph_->handle(value); }

 private:
  const ErasedGraph<G>* graph_;
};

/// A model that remembers its registry, which visitors are checked against and kernels are chosen for.
template <class Ops, class G>
class Model : public GraphModel<G> {
 public:
  explicit Model(GraphModel<G> model) : GraphModel<G>(std::move(model)) {}
};

}  // namespace opkit
