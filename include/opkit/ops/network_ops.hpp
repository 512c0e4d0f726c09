// The ops that multiply matrices or slide windows, and the recurrent layers.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using network_ops = registry<>;

}  // namespace opkit::ops
