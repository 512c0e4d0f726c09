// The ops that compute attention, and the float ops of `com.microsoft`.
#pragma once

#include "opkit/ops/attention.hpp"
#include "opkit/ops/linear_attention.hpp"
#include "opkit/ops/microsoft/attention.hpp"
#include "opkit/ops/microsoft/fused.hpp"
#include "opkit/ops/microsoft/group_query_attention.hpp"
#include "opkit/ops/microsoft/layer_norm.hpp"
#include "opkit/ops/microsoft/rotary.hpp"
#include "opkit/ops/rotary.hpp"

namespace opkit::ops {

using transformer_ops = registry<attentions, RotaryEmbedding, linear_attentions, microsoft::attentions,
                                 microsoft::GroupQueryAttention, microsoft::RotaryEmbedding,
                                 microsoft::layer_norms, microsoft::fusions>;

}  // namespace opkit::ops
