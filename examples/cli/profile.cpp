// opkit profile: prints a profile's support table, its text, or what changed between two versions.
#include "cli/profile.hpp"

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/printing.hpp"
#include "compiled/support.hpp"
#include "opkit/io/mapped_file.hpp"
#include "opkit/support/builtin_profiles.hpp"
#include "opkit/support/difference.hpp"
#include "opkit/support/platforms.hpp"
#include "opkit/support/print_profile.hpp"
#include "opkit/support/support_table.hpp"

namespace opkit::cli {

Result<Profile> load_profile(const std::string& name) {
  for (const ProfileText& builtin : builtin_profiles) {
    if (builtin.name == name) return compiled::parse_profile(builtin.text);
  }
  OPKIT_TRY_ASSIGN(const SharedBytes file, map_file(name));
  Result<Profile> profile = compiled::parse_profile(file.bytes);
  if (!profile) return profile.status().within(name);
  if (profile->name.empty()) profile->name = name;
  return profile;
}

Status vet_profile(const std::string& name, Span<Platform> platforms) {
  const Result<Profile> profile = load_profile(name);
  std::error_code unreadable;
  if (!profile && !std::filesystem::exists(name, unreadable))
    return invalid("{}, and no file has that name", builtin_profile(name).status().message());
  for (const Platform& platform : profile ? platforms : Span<Platform>())
    OPKIT_TRY(Platforms().choose(*profile, platform));
  return {};
}

namespace {

Json strings_json(Span<std::string> strings) {
  return Json::array(std::vector<Json>(strings.begin(), strings.end()));
}

Result<std::string> show_changes(const Profile& profile, const Request& request) {
  Platforms latest;
  OPKIT_TRY(latest.choose(profile, {request.sdk}));
  OPKIT_TRY_ASSIGN(const auto changes, difference(profile, request.earlier_sdk, latest.chosen().sdk));
  std::string text;
  std::vector<Json> list;
  for (const ProfileChange& change : changes) {
    text += printable(to_string(change)) + '\n';
    list.push_back(Json::object({{"change", change.is_added ? "added" : "removed"},
                                 {"ops", strings_json(change.ops)},
                                 {"devices", strings_json(change.devices)},
                                 {"rule", change.rule}}));
  }
  return request.json ? Json::object({{"changes", Json::array(list)}}).line() : text;
}

Result<std::string> show_profile(const Request& request) {
  OPKIT_TRY_ASSIGN(const Profile profile, load_profile(request.model));
  if (!request.earlier_sdk.empty()) return show_changes(profile, request);
  if (!request.json) return printable_lines(request.as_text ? to_string(profile) : support_table(profile));
  std::vector<std::string> rules;
  for (const Rule& rule : profile.rules) rules.push_back(to_string(rule));
  return Json::object({{"name", profile.name},
                       {"versions", strings_json(profile.known_versions())},
                       {"devices", strings_json(profile.known_devices())},
                       {"rules", strings_json(rules)}})
      .line();
}

Status vet_profile_call(const Request& request) {
  if (!request.sdk.empty() && request.earlier_sdk.empty()) return invalid("--sdk needs --diff");
  return vet_profile(request.model, {{request.sdk}, {request.earlier_sdk}});
}

constexpr std::array profile_options{&options::diff, &options::sdk, &options::text};

}  // namespace

const Command profile_command{.name = "profile",
                              .summary = "Print what a back end supports, as a table in Markdown",
                              .details = "It takes a profile, not a model: openvino, rknpu or a file.",
                              .options = profile_options,
                              .execute = show_profile,
                              .vet = vet_profile_call,
                              .operand = "PROFILE"};

}  // namespace opkit::cli
