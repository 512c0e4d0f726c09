// What the rules of the sequence ops share: types made from items, and positions.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/join.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::ops {

using SequenceItems = SmallVector<SequenceItem>;

/// Starts the schema of a sequence op.
inline TypeRow& sequence_types(Schema& s) {
  s.since(11);
  s.handles_unknown_rank = true;
  return s.type(dtypes::classic);
}

inline SequenceItem as_item(InferContext& ctx, const Value& tensor) {
  const std::optional<Contents> contents = contents_of(tensor);
  return {&tensor.type, contents ? ctx.arena().copy<Scalar>(*contents) : Span<Scalar>()};
}

inline Type sequence_of(InferContext& ctx, DType dtype, Span<SequenceItem> items) {
  Type type = items.empty() ? Type() : *items[0].type;
  for (const SequenceItem& item : items) join_shape(type, *item.type);
  type.dtype = dtype;
  type.container = Container::sequence;
  set_sequence(ctx, type, items.size(), items);
  return type;
}

inline constexpr std::string_view position_out_of_range = "position {} is out of range for a sequence of {}";

/// Checks input `k`, a position in input 0 of at most `last`, which is also its default. Nothing unless both
/// the position and the items are known.
inline Result<std::optional<std::int64_t>> listed_position(InferContext& ctx, std::int64_t k, Dim last) {
  OPKIT_TRY(expect_one_element(ctx, k));
  const Type& sequence = ctx.input(0);
  const Dim length = sequence.length();
  const Dim position = ctx.has_input(k) ? only_element(*ctx.operand(k)) : last;
  OPKIT_TRY(ctx.require(at_least(position, -length), position_out_of_range, position, length));
  OPKIT_TRY(ctx.require(at_most(position, last), position_out_of_range, position, length));
  std::optional<std::int64_t> place;
  if (position.is_known() && length == sequence.items().size())
    place = wrap_axis(position.value(), length.value());
  return place;
}

}  // namespace opkit::ops
