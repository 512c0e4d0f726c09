#include "support.hpp"

#include "opkit/support/parse_profile.hpp"

opkit::Result<opkit::Profile> compiled::parse_profile(std::string_view text) {
  return opkit::parse_profile(text, all_ops());
}

opkit::Result<compiled::Report> compiled::check(const Model& model, const opkit::Profile& profile,
                                                opkit::Platform platform) {
  return opkit::check(model, profile, platform);
}

compiled::Partitioning compiled::partition(const Model& model, opkit::Span<const opkit::AnyReport*> reports,
                                           const opkit::PartitionOptions& options) {
  return opkit::partition(model, reports, options);
}
