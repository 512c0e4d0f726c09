// Writes a profile in the text form that `parse_profile.hpp` reads.
#pragma once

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

/// A rule as it bears on one op.
inline std::string clause_of(const Rule& rule) {
  return format("{}{}{}", id_of(rule), keyword_of(rule), after(" ", tests_of(rule)));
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

}  // namespace opkit
