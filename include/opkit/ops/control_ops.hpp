// The ops that hold subgraphs, sequences and optionals.
#pragma once

#include "opkit/ops/branch.hpp"

namespace opkit::ops {

using control_ops = registry<If>;

}  // namespace opkit::ops
