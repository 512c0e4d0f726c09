// Inputs that are short lists of integers: sizes, amounts and axes.
#pragma once

#include <cstdint>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"

namespace opkit::ops {

/// 0, 1, 2...
inline Ints leading_axes(std::int64_t count) {
  Ints axes;
  for (std::int64_t axis = 0; axis < count; ++axis) axes.push_back(axis);
  return axes;
}

/// For an attribute that means all axes if it is absent.
inline Result<Ints> resolve_axes_or_all(Span<std::int64_t> axes, std::int64_t rank) {
  return axes.empty() ? leading_axes(rank) : resolve_axes(axes, rank);
}

/// Input `k`, which must have `count` elements. Those that are not known are invalid.
inline Result<Dims> read_list(const NodeView& node, std::int64_t k, std::int64_t count) {
  const std::optional<Dims> listed = node.dims(k);
  if (!listed) return Dims(count, Dim::invalid());
  if (listed->size() != count) return invalid("input {} is {}, expected {} elements", k, node.input(k), count);
  return *listed;
}

/// Input `k`, which must have one element. It is invalid if it is not known.
inline Result<Dim> read_one(const NodeView& node, std::int64_t k) {
  OPKIT_TRY(expect_one_element(node, k));
  const std::optional<Dims> listed = node.dims(k);
  return listed ? listed->front() : Dim::invalid();
}

/// For opset 1, which held some counts in float tensors.
inline Result<Ints> read_whole_numbers(const NodeView& node, std::int64_t k) {
  const Tensor* tensor = node.constant(k);
  if (tensor == nullptr || !dtypes::numbers.contains(tensor->dtype))
    return unsupported("at opset 1, input {} must be a constant of numbers", k);
  Ints whole;
  for (std::int64_t index = 0; index < tensor->size(); ++index)
    whole.push_back(truncate_to_integer(read_real(*tensor, index)));
  return whole;
}

}  // namespace opkit::ops
