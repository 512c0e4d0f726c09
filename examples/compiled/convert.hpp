// Opset conversion of a `Graph`, compiled once. Constants are folded by the reference kernels.
#pragma once

#include "opkit/graph/graph.hpp"
#include "opkit/rewrite/conversion.hpp"

namespace compiled {

opkit::Result<opkit::Conversion> convert(opkit::Graph& graph, int opset, opkit::ConvertOptions options = {});

}  // namespace compiled
