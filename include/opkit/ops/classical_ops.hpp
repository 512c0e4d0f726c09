// The ops that handle text, those of `ai.onnx.ml`, and the training optimizers.
#pragma once

#include "opkit/ops/ml_features.hpp"
#include "opkit/ops/ml_labels.hpp"
#include "opkit/ops/ml_models.hpp"
#include "opkit/ops/optimizer.hpp"
#include "opkit/ops/text.hpp"
#include "opkit/ops/tree_ensemble.hpp"

namespace opkit::ops {

using classical_ops = registry<text_ops, ml_features, ml_labels, ml_models, tree_ensembles, optimizers>;

}  // namespace opkit::ops
