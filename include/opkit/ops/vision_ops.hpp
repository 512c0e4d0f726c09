// The ops that resample images, select boxes and transform signals.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using vision_ops = registry<>;

}  // namespace opkit::ops
