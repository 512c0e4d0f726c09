// Puts the nodes of a graph in an order in which they can run, whatever order they were written in.
#pragma once

#include <cstdint>
#include <vector>

#include "opkit/core/function_ref.hpp"
#include "opkit/graph/source.hpp"

namespace opkit::detail {

/// Nodes that are in order already stay so. `producer` gives the position of the node of this graph that makes
/// a value, or -1.
inline Result<std::vector<const SourceNode*>> order_nodes(Span<const SourceNode*> nodes,
                                                          FunctionRef<std::int32_t(SourceValue)> producer) {
  enum class Mark : std::uint8_t { unseen, waiting, placed };
  std::vector<Mark> marks(to_size(nodes.size()), Mark::unseen);
  const auto mark = [&](const SourceNode* node) -> Mark& { return marks[to_size(node->position)]; };

  std::vector<const SourceNode*> ordered;
  ordered.reserve(marks.size());
  std::vector<const SourceNode*> stack;  // not recursion: a chain may be a million nodes long

  const auto push_producers = [&](Span<SourceValue> reads) -> Status {
    for (const SourceValue value : reads) {
      const std::int32_t position = value == no_source_value ? -1 : producer(value);
      if (position < 0) continue;
      if (mark(nodes[position]) == Mark::waiting)
        return invalid("{} depends on its own result", *nodes[position]);
      if (mark(nodes[position]) == Mark::unseen) stack.push_back(nodes[position]);
    }
    return {};
  };

  for (const SourceNode* root : nodes) {
    stack.push_back(root);
    while (!stack.empty()) {
      const SourceNode* node = stack.back();
      if (mark(node) == Mark::unseen) {
        mark(node) = Mark::waiting;
        OPKIT_TRY(push_producers(node->inputs));
        for (const Attribute& attribute : node->attributes) {
          if (attribute.graph != nullptr) OPKIT_TRY(push_producers(attribute.graph->captures));
        }
        continue;
      }
      if (mark(node) == Mark::waiting) ordered.push_back(node);
      mark(node) = Mark::placed;
      stack.pop_back();
    }
  }
  return ordered;
}

}  // namespace opkit::detail
