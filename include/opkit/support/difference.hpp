// How two versions of a profile differ.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/platforms.hpp"
#include "opkit/support/print_profile.hpp"

namespace opkit {

/// What comes or goes between two versions.
struct ProfileChange {
  bool is_added = false;
  std::string rule;
  std::vector<std::string> ops{};
  std::vector<std::string> devices{};
};

inline std::string to_string(const ProfileChange& change) {
  using namespace detail::support;
  return format("{} {}{}: {}", change.is_added ? "+" : "-", joined(change.ops),
                after(" on ", joined(change.devices)), change.rule);
}

namespace detail::support {

/// The op's listing, and the rules that name it. For `*`, those on all ops.
inline std::vector<std::string> clauses_in_force(const Profile& profile, std::string_view op,
                                                 const Platform& platform) {
  std::vector<std::string> clauses;
  if (op != "*" && !profile.is_listed(op, platform)) return clauses;
  for (const Rule& rule : profile.rules) {
    if (rule.scope.covers(platform) && (op == "*" ? rule.ops.empty() : lists(rule.ops, op)))
      add_once(clauses, clause_of(rule));
  }
  return clauses;
}

inline void add_change(std::vector<ProfileChange>& changes, const ProfileChange& change) {
  for (ProfileChange& known : changes) {
    if (known.is_added != change.is_added || known.rule != change.rule) continue;
    if (known.ops == change.ops) return add_once(known.devices, joined(change.devices));
  }
  changes.push_back(change);
}

/// Changes that differ only in their op become one.
inline std::vector<ProfileChange> merged_by_op(Span<ProfileChange> changes) {
  std::vector<ProfileChange> merged;
  for (const ProfileChange& change : changes) {
    const auto twin = std::find_if(merged.begin(), merged.end(), [&](const ProfileChange& known) {
      return known.is_added == change.is_added && known.rule == change.rule && known.devices == change.devices;
    });
    if (twin == merged.end()) {
      merged.push_back(change);
    } else {
      twin->ops.push_back(change.ops.front());
    }
  }
  return merged;
}

}  // namespace detail::support

inline Result<std::vector<ProfileChange>> difference(const Profile& profile, std::string_view from,
                                                     std::string_view to) {
  using namespace detail::support;
  for (const std::string_view version : {from, to}) OPKIT_TRY(Platforms().choose(profile, {version}));
  std::vector<std::string> ops = profile.listed_ops();
  add_once(ops, "*");
  std::vector<std::string> devices = profile.known_devices();
  if (devices.empty()) devices.emplace_back();

  std::vector<ProfileChange> changes;
  for (const std::string& op : ops) {
    for (const std::string& device : devices) {
      const std::vector<std::string> before = clauses_in_force(profile, op, {from, device});
      const std::vector<std::string> now = clauses_in_force(profile, op, {to, device});
      for (const std::string& clause : before) {
        if (!lists(now, clause)) add_change(changes, {false, clause, {op}, {device}});
      }
      for (const std::string& clause : now) {
        if (!lists(before, clause)) add_change(changes, {true, clause, {op}, {device}});
      }
    }
  }
  return merged_by_op(changes);
}

}  // namespace opkit
