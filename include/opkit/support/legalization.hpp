// What `legalize` is asked, and what it answers. `legalize.hpp` does the work.
#pragma once

#include <cstdint>

#include "opkit/core/limits.hpp"
#include "opkit/registry/evaluator.hpp"

namespace opkit {

struct LegalizeOptions {
  bool keeps_opset = false;
  Evaluator* evaluator = nullptr;  ///< Computes constants from constants, as a `ConstantFolder` does.
  Limits limits{};
};

struct Legalization {
  std::int64_t rewritten_nodes = 0;
  int old_opset = 0;
  int opset = 0;
};

}  // namespace opkit
