// Ranks what keeps nodes off a back end by what removing it would gain.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "opkit/support/partitioner.hpp"

namespace opkit {

/// One test, failed by nodes of one op.
struct SupportBlocker {
  const Reason* reason = nullptr;  ///< That of its first node. It lasts as long as the report.
  std::vector<const NodeVerdict*> nodes{};
  std::int64_t nodes_gained = 0;  ///< How many more nodes would be in parts, if this alone were no obstacle.
  std::int64_t parts_saved = 0;   ///< Negative if the gained nodes would form new parts.

  /// A node off the host and a switch between back ends count alike.
  std::int64_t gain() const { return nodes_gained + parts_saved; }
};

namespace detail::support {

inline bool have_one_cause(const Reason& a, const Reason& b) { return a.test == b.test && a.op == b.op; }

inline std::vector<SupportBlocker> find_blockers(const AnyReport& report, const PartitionOptions& options) {
  std::vector<SupportBlocker> blockers;
  HashIndex index;
  for (const NodeVerdict& node : report.nodes()) {
    for (const Reason& reason : Partitioner::passes(node, options) ? Span<Reason>() : node.reasons) {
      const auto known = index.find(hash_of(reason.op),
                                    [&](std::size_t k) { return have_one_cause(*blockers[k].reason, reason); });
      if (!known) index.insert(hash_of(reason.op), blockers.size());
      SupportBlocker& blocker = known ? blockers[*known] : blockers.emplace_back(SupportBlocker{&reason});
      if (blocker.nodes.empty() || blocker.nodes.back() != &node) blocker.nodes.push_back(&node);
    }
  }
  return blockers;
}

struct Offload {
  std::int64_t nodes = 0;
  std::int64_t parts = 0;
};

inline Offload offload_of(const Partitioner& partitioner, const Grouping& grouping) {
  Offload total;
  for (const Group& group : grouping.groups) {
    if (group.backend != host_backend) total = {total.nodes + partitioner.size_of(group), total.parts + 1};
  }
  return total;
}

}  // namespace detail::support

/// The greatest gain comes first. Finding a gain takes a partitioning, so only the `most_weighed` blockers with
/// the most nodes get one; the others come last.
inline std::vector<SupportBlocker> rank_blockers(const AnyReport& report, const PartitionOptions& options = {},
                                                 std::int64_t most_weighed = 64) {
  using namespace detail::support;
  std::vector<SupportBlocker> blockers = find_blockers(report, options);
  const auto rank = [&](auto end) {
    std::sort(blockers.begin(), end, [&](const SupportBlocker& a, const SupportBlocker& b) {
      if (a.gain() != b.gain()) return a.gain() > b.gain();
      if (a.nodes.size() != b.nodes.size()) return a.nodes.size() > b.nodes.size();
      return a.nodes[0] != b.nodes[0] ? a.nodes[0] < b.nodes[0] : a.reason < b.reason;
    });
  };
  rank(blockers.end());
  const auto weighed_end = blockers.begin() + std::clamp<std::int64_t>(most_weighed, 0, std::ssize(blockers));

  const SmallVector<const AnyReport*, 1> reports{&report};
  const Partitioner partitioner(reports);
  const Offload before = offload_of(partitioner, partitioner.group(options));
  for (auto blocker = blockers.begin(); blocker != weighed_end; ++blocker) {
    const auto takes = [&](std::int32_t /*backend*/, Position position) {
      const NodeVerdict& node = report.nodes()[position];
      const auto is_lifted = [&](const Reason& reason) { return have_one_cause(reason, *blocker->reason); };
      return Partitioner::passes(node, options) ||
             std::all_of(node.reasons.begin(), node.reasons.end(), is_lifted);
    };
    const Offload after = offload_of(partitioner, partitioner.group(takes));
    blocker->nodes_gained = after.nodes - before.nodes;
    blocker->parts_saved = before.parts - after.parts;
  }
  rank(weighed_end);
  return blockers;
}

}  // namespace opkit
