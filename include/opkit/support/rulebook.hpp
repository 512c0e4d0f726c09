// A profile, arranged for checking: for each op, its rules and the platforms on which each is in force.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/core/hash_index.hpp"
#include "opkit/support/outline.hpp"
#include "opkit/support/platforms.hpp"
#include "opkit/support/sorts.hpp"

namespace opkit::detail::support {

struct ScopedRule {
  const Rule* rule = nullptr;
  SmallVector<bool, 16> in_force{};  ///< By platform.
};

struct OpRules {
  std::string op;
  std::vector<ScopedRule> accepting{};
  std::vector<ScopedRule> limiting{};
  std::vector<ScopedRule> declining{};
};

class Rulebook {
 public:
  explicit Rulebook(Profile profile) : profile_(std::move(profile)) {}

  /// Comes first. A profile that was built in C++ has had no other check.
  Status open(Platform platform) {
    const auto is_named = [](std::string_view name) {
      return name.empty() ? invalid("attr() is given a member that is no attribute") : Status();
    };
    for (const Rule& rule : profile_.rules) {
      for (const Formula& test : rule.tests) {
        OPKIT_TRY(SortChecker(rule.kind == RuleKind::decline, is_named)
                      .check(test)
                      .within("a rule for " + joined(rule.ops)));
      }
    }
    return platforms_.choose(profile_, platform);
  }

  const Profile& profile() const { return profile_; }
  const Platforms& platforms() const { return platforms_; }
  bool in_force(const ScopedRule& scoped) const { return scoped.in_force[platforms_.chosen_index()]; }

  /// The reference lasts as long as the book.
  const OpRules& add(const Subject& node) {
    if (const OpRules* known = find(node)) return *known;
    auto& rules = arena_.make<OpRules>(OpRules{qualified_name(node.domain, node.name)});
    for (const Rule& rule : profile_.rules) {
      if (rule.kind == RuleKind::waive || !rule.is_about(rules.op)) continue;
      ScopedRule scoped{&rule};
      for (const Platform& platform : platforms_.all())
        scoped.in_force.push_back(profile_.applies(rule, rules.op, platform));
      auto& list = rule.kind == RuleKind::accept    ? rules.accepting
                   : rule.kind == RuleKind::decline ? rules.declining
                                                    : rules.limiting;
      list.push_back(std::move(scoped));
    }
    index_.insert(hash_of(node.name), entries_.size());
    return *entries_.emplace_back(Entry{node.name, node.domain, &rules}).rules;
  }

  /// Null unless it has been added.
  const OpRules* find(const Subject& node) const {
    const auto position = index_.find(hash_of(node.name), [&](std::size_t k) {
      return entries_[k].name == node.name && entries_[k].domain == node.domain;
    });
    return position ? entries_[*position].rules : nullptr;
  }

  /// The id under which an op that is not listed is refused.
  std::string_view listing_id() const {
    const auto accepts = [](const Rule& rule) { return rule.kind == RuleKind::accept && rule.tests.empty(); };
    const auto found = std::find_if(profile_.rules.begin(), profile_.rules.end(), accepts);
    return found != profile_.rules.end() ? std::string_view(found->id) : std::string_view();
  }

 private:
  struct Entry {
    std::string_view name;
    std::string_view domain;
    const OpRules* rules;
  };

  Profile profile_;
  Platforms platforms_;
  Arena arena_;
  std::vector<Entry> entries_;
  HashIndex index_;
};

}  // namespace opkit::detail::support
