// Computes nodes whose inputs are all constant. Rewriting calls it; the runtime implements it with its kernels.
#pragma once

#include <optional>
#include <vector>

#include "opkit/registry/node.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit {

/// Whether the node's results are the same in every run.
inline bool is_foldable(const Node& node) {
  for (const Value* input : node.inputs) {
    if (input != nullptr && input->constant == nullptr) return false;
  }
  return node.bodies.empty() && !node.op.def->schema().is_random;
}

class Evaluator {
 public:
  /// A tensor for each output. Nothing if it cannot compute this node, which then stays in the graph.
  virtual std::optional<std::vector<Tensor>> evaluate(const Node& node) = 0;

 protected:
  ~Evaluator() = default;
};

}  // namespace opkit
