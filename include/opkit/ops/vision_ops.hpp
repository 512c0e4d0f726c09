// The ops that resample images, select boxes and transform signals.
#pragma once

#include "opkit/ops/boxes.hpp"
#include "opkit/ops/image.hpp"
#include "opkit/ops/resize.hpp"
#include "opkit/ops/sampling.hpp"
#include "opkit/ops/signal.hpp"

namespace opkit::ops {

using vision_ops = registry<resizes, samplers, box_ops, image_ops, signal_ops>;

}  // namespace opkit::ops
