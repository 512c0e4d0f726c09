// The ops that work element by element.
#pragma once

#include "opkit/ops/cast.hpp"

namespace opkit::ops {

using elementwise_ops = registry<Cast>;

}  // namespace opkit::ops
