// What the reference kernels that compute on elements share.
#pragma once

#include <cstdint>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/reference/functions.hpp"
#include "opkit/ops/rules/axes.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

namespace fn = kernels::reference::fn;

// The element types that arithmetic is instantiated for. Lowering widens the others to these.

using OnlyFloat = Elements<float>;
using OnlyBool = Elements<bool>;
using Reals = Elements<float, double>;
using WideIntegers = Elements<std::int64_t, std::uint64_t>;
using WideNumbers = Elements<float, double, std::int64_t, std::uint64_t>;

/// For the ops that models often apply to i32.
using CommonNumbers = Elements<float, double, std::int32_t, std::int64_t, std::uint64_t>;

/// `axis` is valid, and may be negative.
inline kernels::AxisSplit split_at(const TensorView& x, std::int64_t axis) {
  const std::int64_t middle = ops::wrap_axis(axis, x.rank());
  return kernels::AxisSplit::of(x.shape, middle, middle + 1);
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
