// The ops that resample images, select boxes and transform signals.
#pragma once

#include "opkit/ops/resize.hpp"

namespace opkit::ops {

using vision_ops = registry<resizes>;

}  // namespace opkit::ops
