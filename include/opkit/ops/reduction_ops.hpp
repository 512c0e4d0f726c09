// The ops that work along axes: reductions, softmax, normalisation and losses.
#pragma once

#include "opkit/ops/cumulative.hpp"
#include "opkit/ops/loss.hpp"
#include "opkit/ops/normalization.hpp"
#include "opkit/ops/ranking.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/softmax.hpp"

namespace opkit::ops {

using reduction_ops = registry<reductions, rankings, cumulative_ops, softmaxes, normalizations, losses>;

}  // namespace opkit::ops
