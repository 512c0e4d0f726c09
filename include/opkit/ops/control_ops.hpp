// The ops that hold subgraphs, sequences and optionals.
#pragma once

#include "opkit/ops/branch.hpp"
#include "opkit/ops/loop.hpp"
#include "opkit/ops/optional.hpp"
#include "opkit/ops/sequence.hpp"

namespace opkit::ops {

using control_ops = registry<If, loops, sequences, optionals>;

}  // namespace opkit::ops
