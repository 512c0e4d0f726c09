// What opset conversion is asked, and what it answers. `convert.hpp` does the work.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/limits.hpp"
#include "opkit/registry/evaluator.hpp"
#include "opkit/rewrite/adapter.hpp"

namespace opkit {

/// Has chosen nodes replaced for reasons other than their opset. One that it cannot replace is converted as
/// usual.
class NodeRewriter {
 public:
  virtual bool wants(const SourceNode& node) const = 0;

  /// For a wanted node, in its latest form.
  virtual Status rewrite_written(const Node& node, Builder& builder) const = 0;

  /// For each node that is added on behalf of a wanted one.
  virtual Status rewrite_added(const Node& node, Builder& builder) const = 0;

 protected:
  ~NodeRewriter() = default;
};

struct ConvertOptions {
  Span<Adapter> adapters{};  ///< Asked before the built-in ones.

  /// The ops of these domains, such as `com.microsoft`, are replaced by standard ones. Others stay as they are.
  Span<std::string_view> expanded_domains{};

  /// Computes constants from constants, as a `ConstantFolder` does. Without one, only integers are followed.
  Evaluator* evaluator = nullptr;

  const NodeRewriter* rewriter = nullptr;

  Limits limits{};
};

/// Conversion goes up from any opset, and down to this one.
inline constexpr int oldest_target_opset = 7;

struct Blocker {
  std::string node;  ///< `node "up" (Resize, opset 19)`, after the nodes that it is inside of.
  std::string reason;
  std::optional<int> lowest_opset{};  ///< The lowest one above the target that would take this node.
};

struct Conversion {
  std::vector<Blocker> blockers{};
  std::optional<int> lowest_opset{};  ///< If there are blockers: the lowest opset above the target without any.
  std::int64_t rewritten_nodes = 0;
  /// For each top-level node, the position of the one that it comes from.
  std::vector<std::int32_t> origins{};
  std::vector<std::string> dropped_functions{};  ///< Those that nothing calls, and that could not be converted.

  bool is_done() const { return blockers.empty(); }
};

}  // namespace opkit
