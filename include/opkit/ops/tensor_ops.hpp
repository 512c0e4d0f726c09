// The ops that make, reshape, move and index tensors.
#pragma once

#include "opkit/ops/concat.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/reshape.hpp"

namespace opkit::ops {

using tensor_ops = registry<constants, reshapes, concatenations>;

}  // namespace opkit::ops
