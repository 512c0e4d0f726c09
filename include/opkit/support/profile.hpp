// What a back end takes, as data. `rules.hpp` builds a profile in C++, and `parse_profile.hpp` from text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/formula.hpp"
#include "opkit/support/names.hpp"

namespace opkit {

/// An SDK version and a device. To `check`, an empty one means the latest version, or the first device.
struct Platform {
  std::string_view sdk{};
  std::string_view device{};

  bool operator==(const Platform&) const = default;
};

inline std::string to_string(const Platform& platform) {
  const bool has_both = !platform.sdk.empty() && !platform.device.empty();
  return format("{}{}{}", platform.sdk, has_both ? " on " : "", platform.device);
}

/// Where a rule is in force. An empty member sets no limit.
struct RuleScope {
  std::string since{};
  std::string through{};  ///< The last version.
  std::vector<std::string> versions{};
  std::vector<std::string> devices{};

  bool covers(const Platform& platform) const {
    using namespace detail::support;
    return (since.empty() || !is_earlier(platform.sdk, since)) &&
           (through.empty() || !is_earlier(through, platform.sdk)) &&
           (versions.empty() || lists(versions, platform.sdk)) &&
           (devices.empty() || lists(devices, platform.device));
  }
};

/// As in the text form: `since 2021.2 on CPU, GPU`.
inline std::string to_string(const RuleScope& scope) {
  using detail::support::joined;
  std::vector<std::string> words;
  if (!scope.since.empty()) words.push_back("since " + scope.since);
  if (!scope.through.empty()) words.push_back("through " + scope.through);
  if (!scope.versions.empty()) words.push_back("in " + joined(scope.versions));
  if (!scope.devices.empty()) words.push_back("on " + joined(scope.devices));
  return joined(words, " ");
}

enum class RuleKind : std::uint8_t {
  accept,   ///< A node needs one of these for its op, and must pass that one's tests.
  require,  ///< A node must pass the test.
  reject,   ///< A node must fail the test.
  waive,    ///< The rules of this id do not apply to these ops.
  decline,  ///< A part is given up if the test holds for one of its nodes.
};

inline constexpr std::array<std::string_view, 5> rule_keywords{"accept", "require", "reject", "waive",
                                                               "decline"};

struct Rule {
  RuleKind kind = RuleKind::accept;
  std::string id{};
  std::vector<std::string> ops{};  ///< Empty for every op.
  RuleScope scope{};
  std::vector<Formula> tests{};  ///< At most one, except in `accept`, where each gives a reason of its own.

  bool is_about(std::string_view op) const { return ops.empty() || detail::support::lists(ops, op); }
};

struct Profile {
  std::string name{};
  std::vector<std::string> versions{};  ///< If empty, the rules may name any.
  std::vector<std::string> devices{};   ///< Likewise.
  bool has_connected_parts = false;     ///< Unless the back end takes the whole model.
  bool has_quantized_units = false;     ///< See `analysis/units.hpp`.
  std::vector<Rule> rules{};

  /// Those that are declared, or else those that the rules name. The earliest comes first.
  std::vector<std::string> known_versions() const {
    using namespace detail::support;
    std::vector<std::string> known = versions;
    for (const Rule& rule : versions.empty() ? Span<Rule>(rules) : Span<Rule>()) {
      add_once(known, rule.scope.since);
      add_once(known, rule.scope.through);
      for (const std::string& version : rule.scope.versions) add_once(known, version);
    }
    std::sort(known.begin(), known.end(), is_earlier);
    return known;
  }

  std::vector<std::string> known_devices() const {
    std::vector<std::string> known = devices;
    for (const Rule& rule : devices.empty() ? Span<Rule>(rules) : Span<Rule>()) {
      for (const std::string& device : rule.scope.devices) detail::support::add_once(known, device);
    }
    return known;
  }

  /// Whether `rule` is in force for this op, waivers considered.
  bool applies(const Rule& rule, std::string_view op, const Platform& platform) const {
    const auto reaches = [&](const Rule& any) { return any.is_about(op) && any.scope.covers(platform); };
    const auto waives = [&](const Rule& other) {
      return other.kind == RuleKind::waive && other.id == rule.id && reaches(other);
    };
    return reaches(rule) && std::none_of(rules.begin(), rules.end(), waives);
  }

  /// Whether an `accept` rule is in force for this op, whatever its tests.
  bool is_listed(std::string_view op, const Platform& platform) const {
    const auto accepts = [&](const Rule& rule) {
      return rule.kind == RuleKind::accept && applies(rule, op, platform);
    };
    return std::any_of(rules.begin(), rules.end(), accepts);
  }

  /// Those that any `accept` rule names, in alphabetical order. `*` stands for every op.
  std::vector<std::string> listed_ops() const {
    using detail::support::add_once;
    std::vector<std::string> ops;
    for (const Rule& rule : rules) {
      if (rule.kind != RuleKind::accept) continue;
      if (rule.ops.empty()) add_once(ops, "*");
      for (const std::string& op : rule.ops) add_once(ops, op);
    }
    std::sort(ops.begin(), ops.end());
    return ops;
  }
};

}  // namespace opkit
