// What a back end takes, as data. `rules.hpp` builds a profile in C++, and `parse_profile.hpp` from text.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/support/formula.hpp"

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

namespace detail::support {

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

}  // namespace detail::support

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
};

/// Every pair of a profile's versions and devices, and the one among them that was asked for.
class Platforms {
 public:
  Platforms() = default;
  Platforms(const Platforms&) = delete;
  Platforms& operator=(const Platforms&) = delete;
  ~Platforms() = default;

  Status choose(const Profile& profile, Platform wanted) {
    using namespace detail::support;
    versions_ = profile.known_versions();
    devices_ = profile.known_devices();
    // Where the versions are not declared, one between or beyond those of the rules has a meaning too.
    if (profile.versions.empty() && !versions_.empty() && !wanted.sdk.empty() && is_digit(wanted.sdk[0])) {
      add_once(versions_, wanted.sdk);
      std::sort(versions_.begin(), versions_.end(), is_earlier);
    }
    if (!wanted.sdk.empty()) OPKIT_TRY(check_among("version", wanted.sdk, versions_));
    if (!wanted.device.empty()) OPKIT_TRY(check_among("device", wanted.device, devices_));
    if (versions_.empty()) versions_.emplace_back();
    if (devices_.empty()) devices_.emplace_back();
    if (wanted.sdk.empty()) wanted.sdk = versions_.back();
    if (wanted.device.empty()) wanted.device = devices_.front();

    for (const std::string& version : versions_) {
      for (const std::string& device : devices_) all_.push_back({version, device});
    }
    chosen_ = std::find(all_.begin(), all_.end(), wanted) - all_.begin();
    return {};
  }

  Span<Platform> all() const { return all_; }
  std::int64_t chosen_index() const { return chosen_; }
  const Platform& chosen() const { return all()[chosen_]; }

 private:
  std::vector<std::string> versions_;
  std::vector<std::string> devices_;
  std::vector<Platform> all_;
  std::int64_t chosen_ = 0;
};

}  // namespace opkit
