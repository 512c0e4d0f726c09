// The ops that hold subgraphs, sequences and optionals.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using control_ops = registry<>;

}  // namespace opkit::ops
