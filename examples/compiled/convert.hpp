// Opset conversion and legalization of a `Graph`, compiled once. Constants are folded by the reference kernels.
#pragma once

#include "opkit/graph/graph.hpp"
#include "opkit/rewrite/conversion.hpp"
#include "opkit/support/legalization.hpp"
#include "opkit/support/profile.hpp"

namespace compiled {

opkit::Result<opkit::Conversion> convert(opkit::Graph& graph, int opset, opkit::ConvertOptions options = {});

opkit::Result<opkit::Legalization> legalize(opkit::Graph& graph, const opkit::Profile& profile,
                                            opkit::Platform platform = {}, opkit::LegalizeOptions options = {});

}  // namespace compiled
