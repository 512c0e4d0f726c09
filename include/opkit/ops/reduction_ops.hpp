// The ops that work along axes: reductions, softmax, normalisation and losses.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using reduction_ops = registry<>;

}  // namespace opkit::ops
