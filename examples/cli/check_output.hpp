// The three ways in which `opkit check` shows what a back end takes of a model.
#pragma once

#include <optional>
#include <string>

#include "cli/model.hpp"
#include "compiled/support.hpp"
#include "opkit/support/legalization.hpp"

namespace opkit::cli {

struct Support {
  compiled::Report report;
  compiled::Partitioning parts;
};

/// What --fix started from, and what it did.
struct Repair {
  Support before;
  Legalization done;
};

struct Checkup {
  OpenModel opened;
  std::optional<Support> support{};  ///< Nothing without a profile.
  std::optional<Repair> repair{};
};

std::string checkup_text(const Checkup& checkup);
std::string checkup_json(const Checkup& checkup);

/// For Graphviz. It needs a profile.
std::string checkup_dot(const Checkup& checkup);

}  // namespace opkit::cli
