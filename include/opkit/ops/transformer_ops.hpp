// The ops that compute attention, and the float ops of `com.microsoft`.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using transformer_ops = registry<>;

}  // namespace opkit::ops
