// Settles which version and device of a profile a caller means.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "opkit/core/ascii.hpp"
#include "opkit/support/profile.hpp"

namespace opkit {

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
    if (profile.versions.empty() && !versions_.empty() && !wanted.sdk.empty() &&
        detail::is_digit(wanted.sdk[0])) {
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
