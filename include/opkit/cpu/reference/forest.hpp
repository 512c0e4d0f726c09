// Decision trees in flat arrays, whichever op listed them.
//
// Every ordered test is rewritten as `x <= threshold`, and a leaf leads to itself. Several trees can then be
// walked side by side with no branch but the one that ends the walk, which hides the latency of each step.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/tree_ensemble.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class Forest {
 public:
  /// In the order of TreeEnsemble's numbers.
  enum class Test : std::uint8_t { at_most, less, at_least, greater, equal, not_equal, member };

  struct Branch {
    Test test = Test::at_most;
    std::int64_t feature = 0;
    double threshold = 0;
    std::int64_t if_true = 0;
    std::int64_t if_false = 0;
    bool nan_is_true = false;
    Span<double> members{};
  };

  struct Vote {
    std::int64_t leaf = 0;
    std::int64_t column = 0;
    double weight = 0;
  };

  /// Every node starts as a leaf.
  explicit Forest(std::int64_t node_count) : details_(to_size(node_count)) {
    nodes_.reserve(details_.size());
    for (Index self = 0; self < details_.size(); ++self) nodes_.push_back({0, 0, {self, self}});
  }

  // The nodes that these name exist. Building ends with `finish`.

  Status set_branch(std::int64_t position, Branch branch) {
    if (branch.feature < 0 || branch.feature > INT32_MAX)
      return invalid("a node tests feature {}", branch.feature);
    Detail& detail = details_[to_size(position)];
    detail.is_branch = true;
    detail.after_nan = static_cast<Index>(
        branch.nan_is_true || branch.test == Test::not_equal ? branch.if_true : branch.if_false);
    if (branch.test >= Test::equal) {
      detail.set = static_cast<Index>(sets_.size());
      const Span<double> members =
          branch.test == Test::member ? branch.members : Span<double>::of(&branch.threshold, 1);
      sets_.emplace_back(members.begin(), members.end());
    }
    if (branch.test == Test::less || branch.test == Test::at_least) branch.threshold = below(branch.threshold);
    if (is_negated(branch.test)) std::swap(branch.if_true, branch.if_false);
    nodes_[to_size(position)] = {branch.threshold,
                                 static_cast<Index>(branch.feature),
                                 {static_cast<Index>(branch.if_false), static_cast<Index>(branch.if_true)}};
    return {};
  }

  void add_root(std::int64_t position) { roots_.push_back(static_cast<Index>(position)); }

  Status finish(Span<Vote> votes, std::int64_t columns) {
    votes_.resize(to_size(votes.size()));
    first_votes_.assign(nodes_.size() + 1, 0);
    for (const Vote& vote : votes) {
      if (vote.column < 0 || vote.column >= columns)
        return invalid("a leaf adds to score {}, expected 0 to {}", vote.column, columns - 1);
      ++first_votes_[to_size(vote.leaf)];
    }
    for (std::size_t node = 0; node < nodes_.size(); ++node) first_votes_[node + 1] += first_votes_[node];
    for (const Vote& vote : votes) votes_[--first_votes_[to_size(vote.leaf)]] = {vote.column, vote.weight};
    return check_acyclic();
  }

  std::int64_t tree_count() const { return std::ssize(roots_); }

  /// Rows of features, with room for one even if they have none, and the rows of scores that they add to.
  struct Rows {
    const double* features;
    std::int64_t feature_count;
    double* scores;
    std::int64_t score_count;
    std::int64_t count;
  };

  /// A minimum or a maximum replaces a score that is NaN.
  void score(const Rows& rows, ops::Aggregate aggregate) const {
    const double* end = rows.features + rows.count * rows.feature_count;
    const bool is_plain = sets_.empty() && std::none_of(rows.features, end, [](double x) { return is_nan(x); });
    for (std::size_t first = 0; first < roots_.size(); first += lanes) {
      const std::size_t trees = std::min(lanes, roots_.size() - first);
      Lanes roots{};
      for (std::size_t lane = 0; lane < lanes; ++lane) roots[lane] = roots_[first + lane % trees];
      for (std::int64_t row = 0; row < rows.count; ++row) {
        const double* x = rows.features + row * rows.feature_count;
        const Lanes leaves = is_plain ? walk<true>(roots, x) : walk<false>(roots, x);
        for (std::size_t lane = 0; lane < trees; ++lane)
          cast_votes(leaves[lane], aggregate, rows.scores + row * rows.score_count);
      }
    }
  }

 private:
  using Index = std::uint32_t;
  static constexpr std::size_t lanes = 8;
  static constexpr Index no_set = UINT32_MAX;
  using Lanes = std::array<Index, lanes>;

  struct Node {
    double threshold;
    Index feature;
    std::array<Index, 2> next;  // if the test fails, and if it passes
  };

  /// What a walk needs only for a NaN or a test of equality.
  struct Detail {
    bool is_branch = false;
    Index after_nan = 0;
    Index set = no_set;
  };

  struct Weight {
    std::int64_t column;
    double value;
  };

  static bool is_negated(Test test) {
    return test == Test::at_least || test == Test::greater || test == Test::not_equal;
  }

  /// `x < threshold` is `x <= below(threshold)`.
  static double below(double threshold) {
    constexpr double lowest = -std::numeric_limits<double>::infinity();
    return threshold == lowest ? std::numeric_limits<double>::quiet_NaN() : std::nextafter(threshold, lowest);
  }

  /// Removes the nodes that nothing leads to, until none is left.
  Status check_acyclic() const {
    std::vector<Index> parents(nodes_.size());
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      for (const Index child : children_of(node)) ++parents[child];
    }
    std::vector<Index> removed;
    for (Index node = 0; node < nodes_.size(); ++node) {
      if (parents[node] == 0) removed.push_back(node);
    }
    for (std::size_t k = 0; k < removed.size(); ++k) {
      for (const Index child : children_of(removed[k])) {
        if (--parents[child] == 0) removed.push_back(child);
      }
    }
    return removed.size() == nodes_.size() ? Status() : invalid("a tree has a cycle");
  }

  Span<Index> children_of(std::size_t node) const {
    return details_[node].is_branch ? nodes_[node].next : Span<Index>();
  }

  Index step_with_details(Index at, double x) const {
    const Detail& detail = details_[at];
    if (detail.is_branch && is_nan(x)) return detail.after_nan;
    const bool passes =
        detail.set != no_set ? Span<double>(sets_[detail.set]).contains(x) : x <= nodes_[at].threshold;
    return nodes_[at].next[passes ? 1 : 0];
  }

  template <bool IsPlain>
  Lanes walk(Lanes places, const double* features) const {
    for (Index moved = 1; moved != 0;) {
      moved = 0;
#pragma GCC unroll 8
      for (Index& at : places) {
        const Node& node = nodes_[at];
        const double x = features[node.feature];
        const Index next =
            IsPlain ? node.next[static_cast<std::size_t>(x <= node.threshold)] : step_with_details(at, x);
        moved |= next ^ at;
        at = next;
      }
    }
    return places;
  }

  void cast_votes(Index leaf, ops::Aggregate aggregate, double* scores) const {
    for (Index k = first_votes_[leaf]; k < first_votes_[leaf + 1]; ++k) {
      const auto [column, weight] = votes_[k];
      double& total = scores[column];
      total = aggregate <= ops::Aggregate::sum   ? total + weight
              : aggregate == ops::Aggregate::min ? std::fmin(total, weight)
                                                 : std::fmax(total, weight);
    }
  }

  std::vector<Node> nodes_;
  std::vector<Detail> details_;
  std::vector<std::vector<double>> sets_;
  std::vector<Index> roots_;
  std::vector<Index> first_votes_;  // by node, and one more
  std::vector<Weight> votes_;
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
