// Owns the nodes and values of a resolved graph. Analysis makes one, and each rewrite makes another from it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "opkit/registry/node.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit {

/// Something that the inferred shapes need of the input sizes.
struct ModelCondition {
  SmallVector<Condition, 1> any_of;  ///< At least one of these holds. Most have just one.
  const SourceNode* node = nullptr;  ///< The one that imposes it. Null for a fact that the caller stated.
  /// If so, the shapes are only stated for sizes that meet it. If not, the node cannot run with others.
  bool is_assumed = false;
};

/// `seq <= 512`, or `n == 8 or n == 1`.
inline std::string to_string(const ModelCondition& entry) {
  std::string text;
  for (const Condition& condition : entry.any_of) text += (text.empty() ? "" : " or ") + to_string(condition);
  return text;
}

struct NodeFault {
  const SourceNode* node = nullptr;
  Status status;
};

class Source;

/// The graph as it is written, and what analysis made of each part of it.
struct WrittenGraph {
  const Source* source = nullptr;
  std::vector<const Value*> values;  ///< By `SourceValue`. Null for one that analysis did not reach.
  std::vector<AnyOp> ops;            ///< By `SourceNode::id`: what its name and attributes were read as.
  std::vector<NodeFault> faults;
};

struct Module {
  Arena arena;
  const Block* main = nullptr;
  std::vector<Value*> values;  ///< By id.
  std::vector<ModelCondition> conditions;
  WrittenGraph written;  ///< Empty after a rewrite.

  /// Op structs and dimension expressions, which a rewritten module goes on using.
  struct Shared;
  std::shared_ptr<Shared> shared;
};

}  // namespace opkit
