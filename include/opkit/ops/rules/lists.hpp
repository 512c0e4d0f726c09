// Inputs that are short lists of integers, or single ones: sizes, amounts, axes and flags.
#pragma once

#include <cstdint>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit::ops {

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

/// Invalid unless the value is known to have one element, and that is known too.
inline Dim only_element(const Value& value) {
  const std::optional<Contents> elements = contents_of(value);
  return elements && elements->size() == 1 ? elements->front().integer() : Dim::invalid();
}

inline std::optional<bool> truth_of(const Value& flag) { return decide(differs(only_element(flag), 0)); }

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
