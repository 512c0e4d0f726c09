// The reference kernels of `ops::classical_ops`.
#pragma once

#include "opkit/cpu/reference/ml_features.hpp"
#include "opkit/cpu/reference/ml_labels.hpp"
#include "opkit/cpu/reference/ml_models.hpp"
#include "opkit/cpu/reference/ngrams.hpp"
#include "opkit/cpu/reference/text.hpp"
#include "opkit/cpu/reference/tree_ensemble.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using classical_kernels =
    backend<text_kernels, TfIdfKernel, FeatureKernel, ml_label_kernels, ml_model_kernels, TreeEnsembleKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
