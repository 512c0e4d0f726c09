// Adapters for Scan, which lost its batch axis in opset 9 and did not exist before opset 8.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

/// One row of the batch. If it has a `length`, it stops there, and the rest of each stacked result is zeros.
inline Terms scan_row(const BatchedScan& op, const Block& body, Terms row, Term length) {
  Builder& b = row.back().builder();
  const std::int64_t states = row.size() - op.num_scan_inputs;
  const Term longest = length ? size_along(row.back(), 0) : Term();
  for (std::int64_t k = states; length && k < row.size(); ++k) row[k] = slice(row[k], 0, 0, length);
  Terms results = with_body(b, op.of_one_row(), row, body.outputs.size(),
                            [&](Span<Term> slices) { return inlined(b, body, slices); });
  for (std::int64_t k = states; length && k < results.size(); ++k) {
    const Term rest = concat(0, {list_of(b, {longest - length}), results[k].then(Shape{.start = 1})});
    results[k] = concat(0, {results[k], filled(rest, results[k].dtype(), 0)});
  }
  return results;
}

/// A Scan along the batch, of Scans along the steps.
inline Status scan_each_row(const BatchedScan& op, Builder& b, OpsetChange opsets) {
  if (opsets.to == 8) return {};
  OPKIT_TRY(expect_known_ranks(b));  // or an empty batch would leave the axes of the results open
  OPKIT_TRY_ASSIGN(const Block* body, body_to_copy(b, op.body));
  const bool has_lengths = b.has_input(BatchedScan::sequence_lens);
  const Terms operands = terms_of(b, b.inputs.from(has_lengths ? 0 : 1));
  return terms::replace(b, with_body(b, Scan{.num_scan_inputs = operands.size()}, operands,
                                     body->outputs.size(), [&](Span<Term> row) {
                                       return has_lengths ? scan_row(op, *body, row.from(1), row[0])
                                                          : scan_row(op, *body, row, {});
                                     }));
}

/// A Loop stacks on the first axis, in the order of its trips.
inline Term restacked(Term stack, std::int64_t axis, bool is_reversed) {
  if (is_reversed) stack = slice(stack, 0, -1, -to_the_end, -1);
  if (axis == 0) return stack;
  Ints order = axis_range(1, stack.rank());
  order.insert(wrap_axis(axis, stack.rank()), 0);
  return transpose(stack, order);
}

/// Negative axes, which came with opset 11, go this way too.
inline Status scan_by_looping(const Scan& op, Builder& b, OpsetChange opsets) {
  const auto has_negative = [](const Ints& axes) {
    return std::any_of(axes.begin(), axes.end(), [](std::int64_t axis) { return axis < 0; });
  };
  const bool counts_from_end = has_negative(op.scan_input_axes) || has_negative(op.scan_output_axes);
  if (!opsets.lacks(9) && !(opsets.loses(11) && counts_from_end)) return {};
  OPKIT_TRY_ASSIGN(const Block* body, body_to_copy(b, op.body));
  const Terms operands = terms_of(b, b.inputs);
  const std::int64_t states = operands.size() - op.num_scan_inputs;
  const Term length = size_along(operands[states], Scan::entry(op.scan_input_axes, 0));
  Terms results =
      repeat(length, operands.first(states), body->outputs.size() - states, [&](Term trip, Span<Term> carried) {
        Terms inputs(carried);
        for (std::int64_t k = 0; k < op.num_scan_inputs; ++k) {
          const Term place = Scan::entry(op.scan_input_directions, k) != 0 ? length - 1 - trip : trip;
          inputs.push_back(gather(operands[states + k], Scan::entry(op.scan_input_axes, k), place));
        }
        return inlined(b, *body, inputs);
      });
  for (std::int64_t k = 0; states + k < results.size(); ++k) {
    Term& stack = results[states + k];
    const std::int64_t axis = Scan::entry(op.scan_output_axes, k);
    if (axis != 0 && !stack.value()->type.has_rank)
      return unsupported("the rank of scan output {} is not known", k);
    stack = restacked(stack, axis, Scan::entry(op.scan_output_directions, k) != 0);
  }
  return terms::replace(b, results);
}

inline constexpr std::array scans{adapter<scan_each_row>, adapter<scan_by_looping>};

}  // namespace opkit::adapters
