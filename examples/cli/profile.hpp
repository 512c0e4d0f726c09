// Finds the profile that a request names.
#pragma once

#include <string>

#include "cli/options.hpp"
#include "opkit/support/profile.hpp"

namespace opkit::cli {

/// A built-in one, or else a file.
Result<Profile> load_profile(const std::string& name);

/// Refuses, as a wrong call, a name that is neither, and a version or device that the profile does not know.
Status vet_profile(const std::string& name, Span<Platform> platforms);

}  // namespace opkit::cli
