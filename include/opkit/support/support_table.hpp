// A profile as the table of supported ops that a back end's manual has.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/print_profile.hpp"

namespace opkit {

namespace detail::support {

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
    if (profile.is_listed(op, {version, device})) listed.push_back(version);
  }
  if (listed.empty()) return "no";
  const bool is_listed_earlier = !profile.versions.empty() || profile.is_listed(op, {"", device});
  if (std::ssize(listed) == versions.size() && is_listed_earlier) return "yes";
  return Names(listed) == versions.last(std::ssize(listed)) ? "since " + listed.front() : joined(listed);
}

inline std::string scoped_clause_of(const Rule& rule) {
  const std::string scope = opkit::to_string(rule.scope);
  return clause_of(rule) + (scope.empty() ? scope : " (" + scope + ")");
}

}  // namespace detail::support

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
  for (const std::string& op : profile.listed_ops()) {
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

}  // namespace opkit
