// Collects what the nodes of a model ask of its input sizes, and reduces that to what is worth telling.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/module.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::detail {

class ConditionList {
 public:
  explicit ConditionList(DimPool& dims) : dims_(dims) {}

  bool empty() const { return entries_.empty(); }

  /// Its alternatives are undecided. If they come down to one, the pool learns it.
  void add(ModelCondition stated) {
    if (stated.any_of.size() > 1 && (is_repeated(stated.any_of) || !narrow_down(stated.any_of))) return;
    std::optional<SolvedCondition> solved;
    if (stated.any_of.size() == 1) {
      solved = dims_.solve(stated.any_of[0]);
      dims_.learn(stated.any_of[0]);
    }
    entries_.push_back({std::move(stated), solved});
  }

  /// In the order of the nodes. None follows from the others, as far as can be proved.
  std::vector<ModelCondition> essentials() {
    for (Entry& entry : entries_) entry.is_dropped = is_about_data(entry.stated);
    merge_divisibility();
    drop_looser_bounds();
    if (entries_.size() > 1 && std::any_of(entries_.begin(), entries_.end(), needs_proof)) drop_implied();

    std::vector<ModelCondition> kept;
    for (const Entry& entry : entries_) {
      if (!entry.is_dropped) kept.push_back(entry.stated);
    }
    return kept;
  }

 private:
  struct Entry {
    ModelCondition stated;
    std::optional<SolvedCondition> solved;
    bool is_divisibility = false;
    bool is_dropped = false;

    bool is_fact() const { return stated.node == nullptr; }
  };

  using Alternatives = SmallVector<Condition, 1>;

  static bool covers(Bounds outer, Bounds inner) { return outer.low <= inner.low && inner.high <= outer.high; }

  /// What a node requires of sizes that depend on data is no condition on the inputs' sizes.
  static bool is_about_data(const ModelCondition& stated) {
    return !stated.is_assumed &&
           std::any_of(stated.any_of.begin(), stated.any_of.end(), [](const Condition& c) {
             return depends_on_fresh(c.left) || depends_on_fresh(c.right);
           });
  }

  static bool needs_proof(const Entry& entry) {
    const bool is_plain = entry.is_divisibility || (entry.solved && is_symbol(entry.solved->subject));
    return !entry.is_dropped && !entry.stated.is_assumed && !is_plain;
  }

  /// Alternatives cannot be learned, so each layer of a model brings them up again.
  bool is_repeated(const Alternatives& any_of) {
    std::uint64_t hash = 0;
    for (const Condition& condition : any_of) hash += mix_dim(0, condition.left) + mix_dim(0, condition.right);
    const auto is_same = [&](std::size_t k) {
      return seen_[k].size() == any_of.size() &&
             std::all_of(any_of.begin(), any_of.end(), [&](const Condition& c) {
               return seen_[k].contains(c) ||
                      (c.relation == Relation::equal && seen_[k].contains(equals(c.right, c.left)));
             });
    };
    if (seen_index_.find(hash, is_same)) return true;
    seen_index_.insert(hash, seen_.size());
    seen_.push_back(any_of);
    return false;
  }

  /// `seq <= 512 or seq == 1` is `seq <= 512`. Returns false if two alternatives leave no size out.
  bool narrow_down(Alternatives& any_of) {
    SmallVector<SolvedCondition> solved;
    for (const Condition& condition : any_of) {
      SolvedCondition form = dims_.solve(condition).value_or(SolvedCondition{Dim::invalid(), {}});
      form.range = intersection(form.range, bounds(form.subject));
      solved.push_back(form);
    }
    for (std::int64_t k = any_of.size() - 1; k >= 0; --k) {
      const auto [subject, range] = solved[k];
      for (std::int64_t other = 0; other < any_of.size() && subject.is_valid(); ++other) {
        if (other == k || solved[other].subject != subject) continue;
        const Bounds both = hull(range, solved[other].range);
        const Bounds shared = intersection(range, solved[other].range);
        if (saturating_add(shared.high, 1) >= shared.low && covers(both, bounds(subject))) return false;
        if (both != solved[other].range) continue;
        any_of.erase(k);
        solved.erase(k);
        break;
      }
    }
    return true;
  }

  /// `(height // 2) % 2 == 0` and `height % 2 == 0` each become `height % 4 == 0`, of which the last will stay.
  void merge_divisibility() {
    for (Entry& entry : entries_) {
      if (entry.is_fact() || !entry.solved || !is_point(entry.solved->range)) continue;
      if (const std::optional<Condition> merged = dims_.divisibility_behind(entry.solved->subject)) {
        entry.stated.any_of = {*merged};
        entry.solved->subject = merged->right;
        entry.solved->range = {0, 0};
        entry.is_divisibility = true;
      }
    }
  }

  /// Of `height >= 4` and a later `height >= 8`, the first. A requirement does not displace an
  /// assumption, on which it may rest, nor the other way round.
  void drop_looser_bounds() {
    struct Later {
      Dim subject;
      Bounds required{};
      Bounds assumed{};
    };
    std::vector<Later> subjects;
    HashIndex index;
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      if (entry->is_dropped || entry->is_fact() || !entry->solved) continue;
      const SolvedCondition& solved = *entry->solved;
      const std::size_t hash = mix_dim(0, solved.subject);
      const auto found = index.find(hash, [&](std::size_t k) { return subjects[k].subject == solved.subject; });
      if (!found) index.insert(hash, subjects.size());
      Later& later = found ? subjects[*found] : subjects.emplace_back(Later{solved.subject});

      Bounds& tightest = entry->stated.is_assumed ? later.assumed : later.required;
      entry->is_dropped = covers(solved.range, tightest);
      tightest = intersection(tightest, solved.range);
    }
  }

  /// Analysis has tried each condition against the earlier ones. This tries it against the later ones, in a
  /// pool that has not learned it yet.
  void drop_implied() {
    DimPool unaware;
    const auto moved = [&](const Condition& condition) {
      const auto namesake = [&](Dim symbol) { return unaware.symbol(to_string(symbol)); };
      return Condition{substitute(condition.left, namesake), condition.relation,
                       substitute(condition.right, namesake)};
    };
    for (const Entry& entry : entries_) {
      if (!entry.is_dropped && !needs_proof(entry)) unaware.learn(moved(entry.stated.any_of[0]));
    }
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      if (!needs_proof(*entry)) continue;
      Alternatives open;
      for (const Condition& condition : entry->stated.any_of) {
        const std::optional<bool> holds = decide(moved(condition));
        entry->is_dropped |= holds == true;
        if (!holds) open.push_back(condition);
      }
      if (entry->is_dropped || open.empty()) continue;
      entry->stated.any_of = open;
      if (open.size() == 1) unaware.learn(moved(open[0]));
    }
  }

  DimPool& dims_;
  std::vector<Entry> entries_;
  std::vector<Alternatives> seen_;
  HashIndex seen_index_;
};

}  // namespace opkit::detail
