// Removes the nodes whose results nobody reads, counts each value's uses, and finds what subgraphs capture.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "opkit/analysis/module.hpp"

namespace opkit::detail {

class Liveness {
 public:
  explicit Liveness(Module& module) : module_(module), depth_of_(module.values.size(), 0) {}

  void sweep() {
    for (Value* value : module_.values) value->uses = 0;
    std::vector<const Value*> captures;
    sweep(*module_.main, 0, captures);
  }

 private:
  void sweep(const Block& block, int depth, std::vector<const Value*>& captures) {
    define(block.inputs, depth);
    for (const Node* node : block.nodes) define(node->outputs, depth);

    use(block.outputs, depth, captures);
    std::vector<const Node*> live;
    for (std::int64_t k = block.nodes.size() - 1; k >= 0; --k) {
      const Node& node = *block.nodes[k];
      if (std::none_of(node.outputs.begin(), node.outputs.end(), is_used)) continue;
      live.push_back(&node);
      use(node.inputs, depth, captures);
      if (!node.bodies.empty()) sweep_bodies(node, depth, captures);
    }
    std::reverse(live.begin(), live.end());
    const_cast<Block&>(block).nodes = module_.arena.copy<const Node*>(live);
  }

  void sweep_bodies(const Node& node, int depth, std::vector<const Value*>& outer_captures) {
    std::vector<const Value*> captures;
    for (const Block* body : node.bodies) {
      if (body != nullptr) sweep(*body, depth + 1, captures);
    }
    std::sort(captures.begin(), captures.end(), [](const Value* a, const Value* b) { return a->id < b->id; });
    captures.erase(std::unique(captures.begin(), captures.end()), captures.end());
    const_cast<Node&>(node).captures = module_.arena.copy<const Value*>(captures);
    use(captures, depth, outer_captures);
  }

  static bool is_used(const Value* value) { return value != nullptr && value->uses > 0; }

  void define(Span<const Value*> values, int depth) {
    for (const Value* value : values) {
      if (value != nullptr) depth_of_[to_size(value->id)] = depth;
    }
  }

  void use(Span<const Value*> values, int depth, std::vector<const Value*>& captures) {
    for (const Value* value : values) {
      if (value == nullptr) continue;
      ++module_.values[to_size(value->id)]->uses;
      if (value->constant == nullptr && depth_of_[to_size(value->id)] < depth) captures.push_back(value);
    }
  }

  Module& module_;
  std::vector<int> depth_of_;  // by value id: how deep its block is nested
};

}  // namespace opkit::detail
