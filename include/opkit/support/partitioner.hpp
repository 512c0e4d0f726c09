// Gives each node of a checked model a back end, groups the nodes, and applies the rules on whole parts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/support/check.hpp"
#include "opkit/support/grouping.hpp"

namespace opkit {

struct PartitionOptions {
  /// Conditional nodes count as supported. Their conditions are then for the caller to meet.
  bool takes_conditional = false;
};

/// A part that its back end's profile gave up.
struct DeclinedPart {
  std::int32_t backend = 0;
  std::int64_t size = 0;  ///< In nodes, constants aside.
  Reason reason;
};

namespace detail::support {

struct Grouping {
  std::vector<Group> groups;
  std::vector<DeclinedPart> declined;
};

/// A vertex is a node that computes, or a whole quantized unit.
class Partitioner {
 public:
  using Takes = FunctionRef<bool(std::int32_t backend, Position node)>;

  /// The reports are of one model, and there is at least one.
  explicit Partitioner(Span<const AnyReport*> reports)
      : reports_(reports), outline_(&reports[0]->details().outline) {
    for (const AnyReport* report : reports) {
      if (report->profile().has_quantized_units) outline_ = &report->details().outline;
    }
    vertex_of_.resize(to_size(outline_->nodes().size()), no_vertex);
    for (const SourceNode* node : outline_->source().main().nodes) {
      if (outline_->node(node->position).role == Role::computes) add_vertex(outline_->node(node->position));
    }
  }

  const Outline& outline() const { return *outline_; }
  const OutlineNode& node_of(Vertex v) const { return outline_->node(positions_[to_size(v)]); }

  /// The nodes of a vertex, each after those that it reads. Other vertices may have its dequantizers too.
  SmallVector<Position> members(Vertex v) const {
    SmallVector<Position> all(node_of(v).dequantizers.span());
    all.push_back(positions_[to_size(v)]);
    all.append(node_of(v).quantizers);
    return all;
  }

  /// What a vertex reads and does not make, constants included.
  SmallVector<SourceValue> reads(Vertex v) const {
    const SmallVector<Position> own = members(v);
    SmallVector<SourceValue> values;
    for (const Position member : own) {
      for (const SourceValue value : outline_->node(member).reads) {
        if (!own.contains(outline_->producer(value))) values.push_back(value);
      }
    }
    return values;
  }

  Grouping group(const PartitionOptions& options) const {
    return group(
        [&](std::int32_t backend, Position node) { return passes(reports_[backend]->nodes()[node], options); });
  }

  static bool passes(const NodeVerdict& node, const PartitionOptions& options) {
    return node.verdict <= (options.takes_conditional ? Verdict::conditional : Verdict::supported);
  }

  /// The nodes of a declined part are offered to later back ends, and in the end left to the host.
  Grouping group(Takes takes) const {
    std::vector<std::int32_t> backends;
    for (Vertex v = 0; v < std::ssize(positions_); ++v) backends.push_back(first_backend(v, 0, takes));
    Grouping result;
    for (std::int64_t round = 1;; ++round) {
      result.groups = Grouper(graph_, backends, connectedness(backends)).group();
      bool has_moved = false;
      for (const std::int32_t index : decline(result)) {
        Group& group = result.groups[to_size(index)];
        for (const Vertex v : group.vertices) {
          backends[to_size(v)] = first_backend(v, group.backend + 1, takes);
          has_moved = has_moved || backends[to_size(v)] != host_backend;
        }
        group.backend = host_backend;
      }
      if (!has_moved || round == reports_.size()) break;
    }
    result.groups = tidied(std::move(result.groups));
    return result;
  }

  /// In nodes, constants aside.
  std::int64_t size_of(const Group& group) const {
    std::vector<Position> nodes;
    for (const Vertex v : group.vertices) {
      for (const Position member : members(v)) nodes.push_back(member);
    }
    std::sort(nodes.begin(), nodes.end());
    return std::unique(nodes.begin(), nodes.end()) - nodes.begin();
  }

 private:
  static constexpr Vertex no_vertex = -1;

  void add_vertex(const OutlineNode& node) {
    const auto v = static_cast<Vertex>(positions_.size());
    positions_.push_back(node.source->position);
    vertex_of_[to_size(node.source->position)] = v;
    for (const Position quantizer : node.quantizers) vertex_of_[to_size(quantizer)] = v;
    graph_.reads.emplace_back();
    graph_.readers.emplace_back();
    for (const SourceValue value : reads(v)) {
      const Position producer = outline_->producer(value);
      if (producer == nowhere || vertex_of_[to_size(producer)] == no_vertex) continue;
      graph_.reads.back().push_back(vertex_of_[to_size(producer)]);
      graph_.readers[to_size(graph_.reads.back().back())].push_back(v);
    }
  }

  std::int32_t first_backend(Vertex v, std::int32_t from, Takes takes) const {
    for (std::int32_t backend = from; backend < reports_.size(); ++backend) {
      // To a profile that knows no units, each of their nodes must be acceptable.
      const SmallVector<Position> judged = reports_[backend]->profile().has_quantized_units
                                               ? SmallVector<Position>{positions_[to_size(v)]}
                                               : members(v);
      if (std::all_of(judged.begin(), judged.end(), [&](Position node) { return takes(backend, node); }))
        return backend;
    }
    return host_backend;
  }

  SmallVector<bool> connectedness(Span<std::int32_t> backends) const {
    SmallVector<bool> is_connected;
    for (const AnyReport* report : reports_) {
      const bool takes_all =
          std::count(backends.begin(), backends.end(), is_connected.size()) == backends.size();
      is_connected.push_back(report->profile().has_connected_parts && !takes_all);
    }
    return is_connected;
  }

  /// Returns the indices of the groups that are declined.
  std::vector<std::int32_t> decline(Grouping& grouping) const {
    std::vector<std::int32_t> group_of(vertex_of_.size(), -1);  // by position
    std::vector<std::int32_t> indices;
    for (std::int32_t index = 0; index < std::ssize(grouping.groups); ++index) {
      const Group& group = grouping.groups[to_size(index)];
      if (group.backend == host_backend) continue;
      for (const Vertex v : group.vertices) {
        for (const Position member : members(v)) group_of[to_size(member)] = index;
      }
      const auto contains = [&](Position node) { return group_of[to_size(node)] == index; };
      const PartFacts part{size_of(group), contains};
      if (std::optional<Reason> reason = reason_to_decline(group, part)) {
        grouping.declined.push_back({group.backend, part.size, *std::move(reason)});
        indices.push_back(index);
      }
    }
    return indices;
  }

  std::optional<Reason> reason_to_decline(const Group& group, const PartFacts& part) const {
    const Checked& checked = reports_[group.backend]->details();
    for (const Vertex v : group.vertices) {
      for (const Position member : members(v)) {
        for (const Subject* subject : checked.outline.node(member).subjects) {
          if (std::optional<Reason> reason = reason_to_decline(checked, *subject, part)) return reason;
        }
      }
    }
    return std::nullopt;
  }

  static std::optional<Reason> reason_to_decline(const Checked& checked, const Subject& node,
                                                 const PartFacts& part) {
    const OpRules& rules = *checked.book.find(node);
    const Examiner examiner(checked.outline, node, &part);
    for (const ScopedRule& scoped : rules.declining) {
      const Rule& rule = *scoped.rule;
      if (!checked.book.in_force(scoped)) continue;
      if (rule.tests.empty())
        return Reason{rules.op, rule.id, nullptr, "the profile declines a part with this op"};
      const Formula& test = rule.tests.front();
      if (examiner.ask(test, false) == Verdict::unsupported)
        return Reason{rules.op, rule.id, &test, examiner.explain(test, false).text};
    }
    return std::nullopt;
  }

  Span<const AnyReport*> reports_;
  const Outline* outline_;
  std::vector<Position> positions_;  // by vertex
  std::vector<Vertex> vertex_of_;    // by position
  Dependencies graph_;
};

}  // namespace detail::support
}  // namespace opkit
