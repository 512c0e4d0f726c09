// The data that a run is given.
#pragma once

#include <cstdint>
#include <vector>

#include "cli/options.hpp"
#include "opkit/core/data.hpp"
#include "opkit/registry/node.hpp"

namespace opkit::cli {

enum class MissingInputs : std::uint8_t {
  refuse,
  make_up,  ///< Floats are seeded noise, integers are 1, and so is each size that nothing fixes.
};

/// One for each of `wanted`: from its --input, else from the --inputs folder. An optional may have neither.
Result<std::vector<Data>> gather_inputs(const Request& request, Span<const Value*> wanted,
                                        MissingInputs missing);

}  // namespace opkit::cli
