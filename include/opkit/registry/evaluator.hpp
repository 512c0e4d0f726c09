// Computes nodes whose inputs are all constant. Rewriting calls it; the runtime implements it with its kernels.
#pragma once

#include <optional>
#include <vector>

#include "opkit/registry/node.hpp"

namespace opkit {

class Evaluator {
 public:
  /// A tensor for each output. Nothing if it cannot compute this node, which then stays in the graph.
  virtual std::optional<std::vector<Tensor>> evaluate(const Node& node) = 0;

 protected:
  ~Evaluator() = default;
};

}  // namespace opkit
