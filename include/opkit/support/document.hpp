// What can be said of a profile without a model: its text, its support table, and how two versions differ.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/profile.hpp"

namespace opkit {
namespace detail::support {

inline std::string tests_of(const Rule& rule) {
  std::vector<std::string> tests;
  for (const Formula& test : rule.tests) tests.push_back(opkit::to_string(test));
  return joined(tests);
}

inline std::string_view keyword_of(const Rule& rule) {
  return rule_keywords[static_cast<std::size_t>(rule.kind)];
}
inline std::string id_of(const Rule& rule) { return rule.id.empty() ? "" : format("[{}] ", rule.id); }
inline std::string ops_of(const Rule& rule) { return rule.ops.empty() ? "*" : joined(rule.ops); }
inline std::string after(std::string_view lead, const std::string& text) {
  return text.empty() ? text : std::string(lead) + text;
}

/// In alphabetical order.
inline std::vector<std::string> listed_ops(const Profile& profile) {
  std::vector<std::string> ops;
  for (const Rule& rule : profile.rules) {
    if (rule.kind != RuleKind::accept) continue;
    if (rule.ops.empty()) add_once(ops, "*");
    for (const std::string& op : rule.ops) add_once(ops, op);
  }
  std::sort(ops.begin(), ops.end());
  return ops;
}

inline bool is_listed(const Profile& profile, std::string_view op, const Platform& platform) {
  const auto accepts = [&](const Rule& rule) {
    return rule.kind == RuleKind::accept && profile.applies(rule, op, platform);
  };
  return std::any_of(profile.rules.begin(), profile.rules.end(), accepts);
}

/// For a cell of a table, where it stays mere text.
inline std::string markdown_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("\\`*_[]<>|&").find(letter) != std::string_view::npos) escaped += '\\';
    escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return escaped;
}

inline std::string markdown_row(Names cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += format(" {} |", markdown_text(cell));
  return row + '\n';
}

inline std::string markdown_head(Names cells) {
  return markdown_row(cells) + markdown_row(std::vector<std::string>(to_size(cells.size()), "---"));
}

/// `yes`, `no`, `since 2.1`, or the versions.
inline std::string availability(const Profile& profile, std::string_view op, Names versions,
                                std::string_view device) {
  std::vector<std::string> listed;
  for (const std::string& version : versions) {
    if (is_listed(profile, op, {version, device})) listed.push_back(version);
  }
  if (listed.empty()) return "no";
  const bool is_listed_earlier = !profile.versions.empty() || is_listed(profile, op, {"", device});
  if (std::ssize(listed) == versions.size() && is_listed_earlier) return "yes";
  return Names(listed) == versions.last(std::ssize(listed)) ? "since " + listed.front() : joined(listed);
}

/// A rule as it bears on one op.
inline std::string clause_of(const Rule& rule) {
  return format("{}{}{}", id_of(rule), keyword_of(rule), after(" ", tests_of(rule)));
}

inline std::string scoped_clause_of(const Rule& rule) {
  const std::string scope = opkit::to_string(rule.scope);
  return clause_of(rule) + (scope.empty() ? scope : " (" + scope + ")");
}

}  // namespace detail::support

/// A line of the text form.
inline std::string to_string(const Rule& rule) {
  using namespace detail::support;
  return format("{}{} {}{}{}", id_of(rule), keyword_of(rule), ops_of(rule), after(" ", to_string(rule.scope)),
                after(": ", tests_of(rule)));
}

/// The text form. `parse_profile` reads it back, unless it has a predicate of your own.
inline std::string to_string(const Profile& profile) {
  using namespace detail::support;
  std::string text;
  const auto add = [&](const std::string& line) { text += line.empty() ? line : line + '\n'; };
  add(after("profile ", profile.name));
  add(after("versions ", joined(profile.versions)));
  add(after("devices ", joined(profile.devices)));
  if (profile.has_connected_parts) add("parts connected");
  if (profile.has_quantized_units) add("units quantized");
  for (const Rule& rule : profile.rules) add(to_string(rule));
  return text;
}

/// In Markdown: a row for each op, with a column for each device, and then the rules on all ops and on parts.
inline std::string support_table(const Profile& profile) {
  using namespace detail::support;
  std::vector<std::string> versions = profile.known_versions();
  std::vector<std::string> devices = profile.known_devices();
  if (versions.empty()) versions.emplace_back();
  if (devices.empty()) devices.emplace_back();

  std::vector<std::string> cells{"Op"};
  for (const std::string& device : devices) cells.push_back(device.empty() ? "Listed" : device);
  cells.emplace_back("Limits");
  std::string text = markdown_head(cells);
  for (const std::string& op : listed_ops(profile)) {
    cells = {op};
    for (const std::string& device : devices) cells.push_back(availability(profile, op, versions, device));
    std::vector<std::string> limits;
    for (const Rule& rule : profile.rules) {
      const bool says_more =
          rule.kind != RuleKind::decline && (rule.kind != RuleKind::accept || !rule.tests.empty());
      if (says_more && lists(rule.ops, op)) limits.push_back(scoped_clause_of(rule));
    }
    cells.push_back(joined(limits, "; "));
    text += markdown_row(cells);
  }

  std::string general;
  for (const Rule& rule : profile.rules) {
    if (rule.kind == RuleKind::decline || (rule.ops.empty() && !rule.tests.empty()))
      general += markdown_row({rule.ops.empty() ? "all" : joined(rule.ops), scoped_clause_of(rule)});
  }
  return text + after("\n" + markdown_head({"Ops", "Rules on all ops, and on parts"}), general);
}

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
  if (op != "*" && !is_listed(profile, op, platform)) return clauses;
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
  std::vector<std::string> ops = listed_ops(profile);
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
