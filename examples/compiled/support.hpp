// Checking and partitioning of a `Graph`, compiled once.
#pragma once

#include <string_view>

#include "compiled.hpp"
#include "opkit/support/partition.hpp"

namespace compiled {

using Report = opkit::Report<opkit::Graph>;
using Partitioning = opkit::Partitioning<opkit::Graph>;

/// Its ops and attributes are checked against `all_ops()`.
opkit::Result<opkit::Profile> parse_profile(std::string_view text);

opkit::Result<Report> check(const Model& model, const opkit::Profile& profile, opkit::Platform platform = {});

Partitioning partition(const Model& model, opkit::Span<const opkit::AnyReport*> reports,
                       const opkit::PartitionOptions& options = {});

}  // namespace compiled
