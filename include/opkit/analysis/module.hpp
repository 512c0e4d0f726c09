// Owns the nodes and values of a resolved graph. Analysis makes one, and each rewrite makes another from it.
#pragma once

#include <memory>
#include <vector>

#include "opkit/registry/node.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit {

/// Something that the inferred shapes need of the input sizes.
struct ModelCondition {
  Condition condition;
  const SourceNode* node = nullptr;
  bool is_assumed =
      false;  ///< If not, the node cannot run without it. If so, the shapes are only stated for it.
};

struct Module {
  Arena arena;
  const Block* main = nullptr;
  std::vector<Value*> values;  ///< By id.
  std::vector<ModelCondition> conditions;

  /// Op structs and dimension expressions, which a rewritten module goes on using.
  struct Shared;
  std::shared_ptr<Shared> shared;
};

}  // namespace opkit
