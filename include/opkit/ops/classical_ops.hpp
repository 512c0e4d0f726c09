// The ops that handle text, and those of `ai.onnx.ml`.
#pragma once

#include "opkit/ops/common.hpp"

namespace opkit::ops {

using classical_ops = registry<>;

}  // namespace opkit::ops
