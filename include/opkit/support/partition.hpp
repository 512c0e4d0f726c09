// Splits a checked model into parts that run one after another, as few as it can.
//
//   auto parts = opkit::partition(*model, *report);
//   auto parts = opkit::partition(*model, {&*on_npu, &*on_gpu});  // in order of preference
//   for (const auto& step : parts.steps) run(step.backend, step.nodes, step.inputs, step.outputs);
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "opkit/support/partitioner.hpp"

namespace opkit {

template <class NodeKey, class ValueKey>
struct BasicPart {
  std::int32_t backend = host_backend;  ///< An index into the reports.
  std::vector<NodeKey> nodes{};         ///< All that it runs, each after those that it reads from.
  /// Among `nodes`, each `Constant` or DequantizeLinear that another step owns.
  std::vector<NodeKey> repeated{};
  std::vector<ValueKey> inputs{};   ///< Constants aside.
  std::vector<ValueKey> outputs{};  ///< What later steps read, or the graph returns.
};

template <class NodeKey, class ValueKey>
struct BasicPartitioning {
  /// The back ends' parts and the host's stretches, in the order in which they can run. One step owns each
  /// node. A `Constant` is data: each step that reads it has it, and the first owns it.
  std::vector<BasicPart<NodeKey, ValueKey>> steps;
  std::vector<DeclinedPart> declined;

  /// The host's steps aside.
  std::int64_t part_count() const {
    return std::count_if(steps.begin(), steps.end(),
                         [](const auto& step) { return step.backend != host_backend; });
  }
};

template <class G>
using Part = BasicPart<NodeHandle<G>, ValueHandle<G>>;

template <class G>
using Partitioning = BasicPartitioning<NodeHandle<G>, ValueHandle<G>>;

namespace detail::support {

using ErasedPart = BasicPart<const SourceNode*, SourceValue>;

/// Finds the nodes, inputs and outputs of each group.
class StepBuilder {
 public:
  explicit StepBuilder(const Partitioner& partitioner)
      : partitioner_(partitioner),
        outline_(partitioner.outline()),
        owner_(to_size(outline_.nodes().size()), no_step),
        last_user_(owner_.size(), no_step),
        last_importer_(to_size(outline_.source().value_count()), no_step) {}

  std::vector<ErasedPart> build(Span<Group> groups) && {
    for (std::int32_t step = 0; step < groups.size(); ++step) {
      for (const Vertex v : groups[step].vertices)
        owner_[to_size(partitioner_.node_of(v).source->position)] = step;
    }
    for (const Group& group : groups) {
      steps_.push_back({group.backend});
      for (const Vertex v : group.vertices) add_vertex(v);
    }
    add_unread_constants();
    for (std::int32_t step = 0; step <= current(); ++step) find_outputs(step);
    return std::move(steps_);
  }

 private:
  static constexpr std::int32_t no_step = -1;

  std::int32_t current() const { return static_cast<std::int32_t>(steps_.size()) - 1; }

  void add_vertex(Vertex v) {
    for (const SourceValue value : partitioner_.reads(v)) {
      const Position producer = outline_.producer(value);
      if (outline_.is_constant(value)) {
        if (producer != nowhere) add_node(producer);
      } else if (producer == nowhere || last_user_[to_size(producer)] != current()) {
        if (std::exchange(last_importer_[to_size(value)], current()) != current())
          steps_.back().inputs.push_back(value);
      }
    }
    for (const Position member : partitioner_.members(v)) add_node(member);
  }

  void add_node(Position node) {
    if (std::exchange(last_user_[to_size(node)], current()) == current()) return;
    if (owner_[to_size(node)] == no_step) owner_[to_size(node)] = current();
    steps_.back().nodes.push_back(outline_.node(node).source);
    if (owner_[to_size(node)] != current()) steps_.back().repeated.push_back(outline_.node(node).source);
  }

  void add_unread_constants() {
    for (Position node = 0; node < outline_.nodes().size(); ++node) {
      if (owner_[to_size(node)] != no_step) continue;
      if (steps_.empty() || steps_.back().backend != host_backend) steps_.emplace_back();
      add_node(node);
    }
  }

  void find_outputs(std::int32_t index) {
    ErasedPart& step = steps_[to_size(index)];
    for (const SourceNode* node : step.nodes) {
      if (owner_[to_size(node->position)] != index) continue;
      for (const SourceValue value : node->outputs) {
        if (value == no_source_value) continue;
        if (outline_.is_graph_output(value) || last_importer_[to_size(value)] != no_step)
          step.outputs.push_back(value);
      }
    }
  }

  const Partitioner& partitioner_;
  const Outline& outline_;
  std::vector<std::int32_t> owner_;          // by position
  std::vector<std::int32_t> last_user_;      // by position: the last step that has the node
  std::vector<std::int32_t> last_importer_;  // by value
  std::vector<ErasedPart> steps_;
};

inline BasicPartitioning<const SourceNode*, SourceValue> partition(Span<const AnyReport*> reports,
                                                                   const PartitionOptions& options) {
  const Partitioner partitioner(reports);
  Grouping grouping = partitioner.group(options);
  return {StepBuilder(partitioner).build(grouping.groups), std::move(grouping.declined)};
}

}  // namespace detail::support

/// `reports` are one or more, all of `model`. Each node goes to the first back end that supports it. The
/// reasons in `declined` last as long as the reports.
template <class G>
Partitioning<G> partition(const GraphModel<G>& model, Span<const AnyReport*> reports,
                          const PartitionOptions& options = {}) {
  auto erased = detail::support::partition(reports, options);
  const auto nodes = [&](Span<const SourceNode*> sources) {
    std::vector<NodeHandle<G>> handles;
    for (const SourceNode* node : sources) handles.push_back(model.handle(*node));
    return handles;
  };
  const auto values = [&](Span<SourceValue> sources) {
    std::vector<ValueHandle<G>> handles;
    for (const SourceValue value : sources) handles.push_back(model.handle(value));
    return handles;
  };
  Partitioning<G> result{{}, std::move(erased.declined)};
  for (const auto& step : erased.steps)
    result.steps.push_back(
        {step.backend, nodes(step.nodes), nodes(step.repeated), values(step.inputs), values(step.outputs)});
  return result;
}

template <class G>
Partitioning<G> partition(const GraphModel<G>& model, const AnyReport& report,
                          const PartitionOptions& options = {}) {
  return opkit::partition(model, Span<const AnyReport*>{&report}, options);
}

}  // namespace opkit
