// Indices that count up from a size, as positions in a sequence do. They are too many to follow one by one, but
// their largest is known, and a table that they index limits the sequence's length.
#pragma once

#include "opkit/ops/rules/lists.hpp"
#include "opkit/registry/infer_context.hpp"

namespace opkit::ops {

struct Add;
struct Cast;
struct Expand;
struct Identity;
struct Range;
struct Reshape;
struct Squeeze;
struct Tile;
struct Unsqueeze;

/// Whether each element of the node's input 0 is in its output unchanged, unless that is empty.
inline bool keeps_every_integer(const Node& node) {
  if (node.as<Cast>() != nullptr) return node.output(0).dtype == DType::i64;
  return Span<OpId>(
             {op_id<Expand>, op_id<Identity>, op_id<Reshape>, op_id<Squeeze>, op_id<Tile>, op_id<Unsqueeze>})
      .contains(node.op.def->id);
}

/// Of a tensor of integers that is not empty. Invalid unless it comes from a Range in steps of 1.
inline Dim largest_position(const Value* value) {
  constexpr int max_steps = 16;
  Dim shift = 0;
  for (int step = 0; step < max_steps && value->producer != nullptr && value->producer->op; ++step) {
    const Node& node = *value->producer;
    if (!is_integral(value->type.dtype)) break;
    if (node.as<Range>() != nullptr && node.integer(2) == 1) return only_element(*node.inputs[1]) - 1 + shift;
    if (node.as<Add>() != nullptr) {
      const bool counts_first = only_element(*node.inputs[1]).is_valid();
      shift += only_element(*node.inputs[counts_first ? 1 : 0]);
      value = node.inputs[counts_first ? 0 : 1];
    } else if (keeps_every_integer(node)) {
      value = node.inputs[0];
    } else {
      break;
    }
  }
  return Dim::invalid();
}

/// Input 1 picks a result of the shape `picked` from an axis of `length`.
inline Status expect_positions_within(InferContext& ctx, Dim length, Span<Dim> picked) {
  const Dim largest = largest_position(ctx.operand(1));
  if (!largest.is_valid()) return {};
  SmallVector<Condition> any_of{at_most(largest + 1, length)};
  for (const Dim dim : picked) any_of.push_back(equals(dim, 0));
  return ctx.require_any(any_of, "index {} is out of range for an axis of size {}", largest, length);
}

}  // namespace opkit::ops
