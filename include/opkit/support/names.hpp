// The names in a profile, of ops, versions and devices, and lists of them.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/result.hpp"

namespace opkit::detail::support {

using Names = Span<std::string>;

inline bool lists(Names names, std::string_view wanted) {
  return std::find(names.begin(), names.end(), wanted) != names.end();
}

inline void add_once(std::vector<std::string>& names, std::string_view name) {
  if (!name.empty() && !lists(names, name)) names.emplace_back(name);
}

inline std::string joined(Names names, std::string_view separator = ", ") {
  std::string text;
  for (const std::string& name : names) text += format("{}{}", text.empty() ? "" : separator, name);
  return text;
}

/// Compares the parts between dots, and of two the shorter comes first: 2.9 is before 2.10.
inline bool is_earlier(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    const std::string_view x = a.substr(0, a.find('.'));
    const std::string_view y = b.substr(0, b.find('.'));
    if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    a.remove_prefix(std::min(a.size(), x.size() + 1));
    b.remove_prefix(std::min(b.size(), y.size() + 1));
  }
  return b.find_first_not_of("0.") != std::string_view::npos;
}

inline Status check_among(std::string_view what, std::string_view name, Names known) {
  if (lists(known, name)) return {};
  if (known.empty()) return invalid("unknown {} \"{}\"; the profile has no {}s", what, name, what);
  return invalid("unknown {} \"{}\"; the known ones are {}", what, name, joined(known));
}

/// Each op is named as `Relu` or `com.microsoft.Gelu`.
inline std::string qualified_name(std::string_view domain, std::string_view op) {
  return domain.empty() ? std::string(op) : format("{}.{}", domain, op);
}

}  // namespace opkit::detail::support
