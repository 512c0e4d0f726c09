// The property that ties symbolic inference to inference on plain integers.
#pragma once

#include "opkit/core/result.hpp"
#include "opkit/graph/graph.hpp"

namespace opkit::test {

/// Makes every size of the inputs a symbol, and tries seeded sizes that include 0 and 1. Wherever the graph is
/// valid for them, they meet its requirements, and its symbolic shapes and contents evaluate to the concrete
/// ones.
Status expect_substitution_holds(const Graph& graph);

}  // namespace opkit::test
