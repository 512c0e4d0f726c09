// The ops that make, reshape, move and index tensors.
#pragma once

#include "opkit/ops/concat.hpp"
#include "opkit/ops/constant.hpp"
#include "opkit/ops/expand.hpp"
#include "opkit/ops/filter.hpp"
#include "opkit/ops/gather.hpp"
#include "opkit/ops/masks.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/range.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/scatter.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::ops {

using tensor_ops = registry<constants, reshapes, concatenations, transpositions, Slice, repetitions, paddings,
                            gathers, scatters, Range, masks, filter_ops>;

}  // namespace opkit::ops
