// The ops that work element by element.
#pragma once

#include "opkit/ops/activation.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/random.hpp"
#include "opkit/ops/unary.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::ops {

using elementwise_ops = registry<casts, unary_math, binary_ops, variadic_ops, activations, random_ops>;

}  // namespace opkit::ops
