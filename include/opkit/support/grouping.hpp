// Puts the vertices of an acyclic graph into groups that can run one after another, each on one back end.
//
// A vertex joins the open group of its back end as soon as all that it reads is in that group or in a closed
// one. A group is closed only when nothing else can proceed, so with one back end there are as many groups as
// the most stretches of its vertices on any path, which is the fewest possible. With several the problem is
// that of the shortest common supersequence, and the group that the earliest waiting vertex needs is closed
// first. Each edge is followed a few times.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "opkit/core/small_vector.hpp"

namespace opkit {

/// Stands for a back end where none of those given takes a node.
inline constexpr std::int32_t host_backend = -1;

namespace detail::support {

using Vertex = std::int32_t;

/// Vertices are numbered so that each reads only earlier ones.
struct Dependencies {
  std::vector<SmallVector<Vertex, 4>> reads;
  std::vector<SmallVector<Vertex, 4>> readers;
};

struct Group {
  std::int32_t backend = host_backend;
  std::vector<Vertex> vertices{};
};

class Grouper {
 public:
  /// A back end that `is_connected` has an open group for each connected piece.
  Grouper(const Dependencies& graph, Span<std::int32_t> backends, Span<bool> is_connected)
      : graph_(graph),
        backends_(backends),
        is_connected_(is_connected),
        states_(graph.reads.size()),
        open_(is_connected.size(), none) {}

  std::vector<Group> group() && {
    const auto count = static_cast<Vertex>(states_.size());
    for (Vertex v = 0; v < count; ++v) {
      state(v).awaited = static_cast<std::int32_t>(graph_.reads[to_size(v)].size());
      if (state(v).awaited == 0) ready_.push_back(v);
    }
    drain();
    for (Vertex v = 0; v < count; ++v) {
      // All that the earliest waiting vertex reads has joined a group.
      for (const Vertex read : graph_.reads[to_size(v)]) {
        if (state(v).leader == none && backends_[read] != backends_[v]) close_and_drain(read);
      }
    }
    for (Vertex v = 0; v < count; ++v) close_and_drain(v);
    return std::move(groups_);
  }

 private:
  static constexpr Vertex none = -1;

  /// Open groups are disjoint sets, each with a circular list of its members.
  struct State {
    std::int32_t awaited = 0;
    Vertex leader = none;
    Vertex next = none;
    std::int32_t loose_edges = 0;  // of a leader: to vertices of its back end that have not joined a group
    bool is_closed = false;
  };

  State& state(Vertex v) { return states_[to_size(v)]; }

  Vertex leader_of(Vertex v) {
    while (state(v).leader != v) v = state(v).leader = state(state(v).leader).leader;
    return v;
  }

  void unite(Vertex a, Vertex b) {
    a = leader_of(a);
    b = leader_of(b);
    if (a == b) return;
    state(b).leader = a;
    state(a).loose_edges += state(b).loose_edges;
    std::swap(state(a).next, state(b).next);
  }

  void drain() {
    while (!ready_.empty()) {
      const Vertex v = ready_.back();
      ready_.pop_back();
      join(v);
    }
  }

  void join(Vertex v) {
    const std::int32_t backend = backends_[v];
    state(v).leader = state(v).next = v;
    for (const Vertex reader : graph_.readers[to_size(v)]) {
      if (backends_[reader] != backend) continue;
      ++state(v).loose_edges;
      release(reader);
    }
    if (backend == host_backend) return close(v);
    if (!is_connected_[backend]) {
      if (open_[backend] != none && !state(open_[backend]).is_closed) unite(open_[backend], v);
      open_[backend] = v;
      return;
    }
    for (const Vertex read : graph_.reads[to_size(v)]) {
      if (state(read).is_closed) continue;
      unite(read, v);
      --state(leader_of(v)).loose_edges;
    }
    if (state(leader_of(v)).loose_edges == 0) close(v);  // it can grow no more
  }

  void release(Vertex reader) {
    if (--state(reader).awaited == 0) ready_.push_back(reader);
  }

  void close(Vertex member) {
    const std::int32_t backend = backends_[member];
    if (backend != host_backend || groups_.empty() || groups_.back().backend != host_backend)
      groups_.push_back({backend});
    for (Vertex v = member; !state(v).is_closed; v = state(v).next) {
      state(v).is_closed = true;
      groups_.back().vertices.push_back(v);
      for (const Vertex reader : graph_.readers[to_size(v)]) {
        if (backends_[reader] != backend) release(reader);
      }
    }
  }

  void close_and_drain(Vertex member) {
    if (state(member).is_closed) return;
    close(member);
    drain();
  }

  const Dependencies& graph_;
  Span<std::int32_t> backends_;  // by vertex
  Span<bool> is_connected_;      // by back end
  std::vector<State> states_;
  SmallVector<Vertex> open_;  // by back end: the vertex that joined last
  std::vector<Vertex> ready_;
  std::vector<Group> groups_;
};

/// Joins the host's groups that follow one another, and orders the vertices of each group.
inline std::vector<Group> tidied(std::vector<Group> groups) {
  std::vector<Group> result;
  for (Group& group : groups) {
    if (group.backend == host_backend && !result.empty() && result.back().backend == host_backend) {
      result.back().vertices.insert(result.back().vertices.end(), group.vertices.begin(), group.vertices.end());
    } else {
      result.push_back(std::move(group));
    }
  }
  for (Group& group : result) std::sort(group.vertices.begin(), group.vertices.end());
  return result;
}

}  // namespace detail::support
}  // namespace opkit
