// The ops that multiply matrices or slide windows, and the recurrent layers.
#pragma once

#include "opkit/ops/conv.hpp"
#include "opkit/ops/einsum.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/pool.hpp"
#include "opkit/ops/recurrent.hpp"

namespace opkit::ops {

using network_ops = registry<matrix_ops, Einsum, convolutions, pools, recurrent_layers>;

}  // namespace opkit::ops
