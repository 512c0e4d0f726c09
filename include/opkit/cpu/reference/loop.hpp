// The kernels of Loop and Scan. A body is planned once, and again whenever the shapes that it gets change.
#pragma once

#include <algorithm>
#include <vector>

#include "opkit/cpu/reference/pieces.hpp"
#include "opkit/ops/loop.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Runs a body, feeds its carried results back to it, and keeps the others.
class Iterations {
 public:
  /// The body's first `carried` results go back to its inputs, from `first_input` on.
  Iterations(const RunContext& ctx, Subgraph body, std::vector<Data> initial, std::int64_t first_input,
             std::int64_t carried, std::int64_t stacked)
      : inputs(std::move(initial)),
        ctx_(ctx),
        body_(body),
        first_input_(first_input),
        carried_(carried),
        slices_(stacked, ctx.memory()) {}

  std::vector<Data> inputs;

  Status run_one() {
    OPKIT_TRY(ctx_.begin_trip());
    OPKIT_TRY_ASSIGN(std::vector<Data> results, ctx_.run_body(body_, inputs));
    std::move(results.begin(), results.begin() + carried_, inputs.begin() + first_input_);
    return slices_.append(Span<Data>(results).from(carried_));
  }

  /// The carried values, and then the stacks.
  Result<std::vector<Data>> finish(const Ints& axes = {}, const Ints& directions = {}) {
    std::vector<Data> results(inputs.begin() + first_input_, inputs.begin() + first_input_ + carried_);
    for (std::int64_t k = 0; k < slices_.sequences().size(); ++k) {
      const Span<Data> collected = slices_.sequences()[k].items();
      std::vector<Data> slices(collected.begin(), collected.end());
      if (ops::Scan::entry(directions, k) != 0) std::reverse(slices.begin(), slices.end());
      const std::int64_t axis = ops::Scan::entry(axes, k);
      OPKIT_TRY_ASSIGN(results.emplace_back(), slices.empty() ? stack_of_none(k, axis)
                                                              : join_pieces(slices, axis, true, ctx_.memory()));
      OPKIT_TRY_ASSIGN(results.back(), results.back().owned(ctx_.memory()));  // strings point into the slices
    }
    return results;
  }

 private:
  Result<Tensor> stack_of_none(std::int64_t k, std::int64_t axis) const {
    OPKIT_TRY_ASSIGN(const std::vector<Tensor> results, ctx_.size_body(body_, inputs));
    return empty_stack(results[to_size(carried_ + k)], axis);
  }

  const RunContext& ctx_;
  Subgraph body_;
  std::int64_t first_input_;
  std::int64_t carried_;
  Collections slices_;
};

struct LoopKernel {
  using Ops = registry<ops::Loop>;
  using Op = ops::Loop;
  static constexpr std::string_view name = "loop";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const Op& op, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const std::int64_t limit, element_or(ctx, Op::trip_limit, "the trip count", INT64_MAX));
    OPKIT_TRY_ASSIGN(std::int64_t goes_on, element_or(ctx, Op::condition, "the condition", 1));
    // With a trip count alone, the specification has the body's condition ignored.
    const bool heeds_body = ctx.has_input(Op::condition) || !ctx.has_input(Op::trip_limit);

    std::int64_t iteration = 0;
    std::vector<Data> initial{Tensor(TensorView(&iteration, op.iteration_shape)),
                              Tensor::of<bool>(op.condition_shape, {true})};
    for (std::int64_t k = Op::first_carried; k < ctx.input_count(); ++k) initial.push_back(ctx.data(k));
    const Data condition = initial[Op::condition];
    const std::int64_t carried = std::ssize(initial) - Op::first_carried;
    Iterations loop(ctx, op.body, std::move(initial), Op::condition, 1 + carried, ctx.output_count() - carried);

    for (; iteration < limit && goes_on != 0; ++iteration) {
      OPKIT_TRY(loop.run_one());
      const Data next = std::exchange(loop.inputs[Op::condition], condition);
      if (!heeds_body) continue;
      OPKIT_TRY_ASSIGN(goes_on, only_element(next.tensor(), "the body's condition"));
    }
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, loop.finish());
    return set_outputs(ctx, Span<Data>(results).from(1));
  }

 private:
  static Result<std::int64_t> element_or(const RunContext& ctx, std::int64_t k, std::string_view what,
                                         std::int64_t otherwise) {
    return ctx.has_input(k) ? only_element(ctx.input(k), what) : otherwise;
  }
};

struct ScanKernel {
  using Ops = registry<ops::BatchedScan, ops::Scan>;
  static constexpr std::string_view name = "scan";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::Scan& op, RunContext& ctx) {
    const std::vector<Data> inputs = all_inputs(ctx);
    OPKIT_TRY_ASSIGN(const std::int64_t length,
                     common_length(Span<Data>(inputs).last(op.num_scan_inputs), op.scan_input_axes));
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, scan(op, ctx, inputs, length));
    return set_outputs(ctx, results);
  }

  static Status run(const ops::BatchedScan& op, RunContext& ctx) {
    const std::vector<Data> inputs = all_inputs(ctx, ops::BatchedScan::first_state);
    const std::int64_t states = std::ssize(inputs) - op.num_scan_inputs;
    OPKIT_TRY_ASSIGN(const std::int64_t batch, common_length(inputs, {}));
    OPKIT_TRY_ASSIGN(const std::int64_t longest,
                     common_length(Span<Data>(inputs).from(states), Ints(op.num_scan_inputs, 1)));
    if (batch == 0) return scan_no_rows(op, ctx, inputs, longest);

    Collections rows(ctx.output_count(), ctx.memory());
    for (std::int64_t row = 0; row < batch; ++row) {
      OPKIT_TRY_ASSIGN(const std::int64_t length, row_length(ctx, row, batch, longest));
      if (length == 0) OPKIT_TRY(ctx.begin_trip());  // an empty tensor may have any number of rows
      std::vector<Data> row_inputs;
      for (const Data& input : inputs) {
        OPKIT_TRY_ASSIGN(row_inputs.emplace_back(), cut_slice(input.tensor(), 0, row, ctx.memory()));
      }
      OPKIT_TRY_ASSIGN(std::vector<Data> results, scan(op.of_one_row(), ctx, row_inputs, length));
      for (std::size_t k = to_size(states); k < to_size(ctx.output_count()); ++k) {
        OPKIT_TRY_ASSIGN(results[k], padded(results[k].tensor(), longest, ctx.memory()));
      }
      OPKIT_TRY(rows.append(results));
    }
    for (std::int64_t k = 0; k < ctx.output_count(); ++k) {
      OPKIT_TRY_ASSIGN(const Tensor result, join_pieces(rows.sequences()[k].items(), 0, true, ctx.memory()));
      OPKIT_TRY(ctx.set_output(k, result));
    }
    return {};
  }

 private:
  /// Scans a row of shapes, to learn those of the results.
  static Status scan_no_rows(const ops::BatchedScan& op, const RunContext& ctx, Span<Data> inputs,
                             std::int64_t longest) {
    std::vector<Data> row;
    for (const Data& input : inputs) row.emplace_back(shape_of_slice(input, 0));
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, scan(op.of_one_row(), ctx, row, 0));
    for (std::int64_t k = 0; k < ctx.output_count(); ++k) {
      Tensor result = results[to_size(k)].tensor().without_elements();
      if (k >= inputs.size() - op.num_scan_inputs) result.shape[0] = longest;
      OPKIT_TRY_ASSIGN(const Tensor none, empty_stack(result, 0));
      OPKIT_TRY(ctx.set_output(k, none));
    }
    return {};
  }

  static Result<std::int64_t> common_length(Span<Data> inputs, const Ints& axes) {
    std::int64_t length = 0;
    for (std::int64_t k = 0; k < inputs.size(); ++k) {
      const Tensor& input = inputs[k].tensor();
      OPKIT_TRY_ASSIGN(const std::int64_t axis, ops::resolve_axis(ops::Scan::entry(axes, k), input.rank()));
      if (k > 0 && input.shape[axis] != length)
        return invalid("an input is {}, expected size {} on axis {}", input, length, axis);
      length = input.shape[axis];
    }
    return length;
  }

  static Result<std::int64_t> row_length(const RunContext& ctx, std::int64_t row, std::int64_t batch,
                                         std::int64_t longest) {
    if (!ctx.has_input(ops::BatchedScan::sequence_lens)) return longest;
    const Tensor& lengths = ctx.input(ops::BatchedScan::sequence_lens);
    if (lengths.size() != batch) return invalid("sequence_lens is {}, expected {} elements", lengths, batch);
    const std::int64_t length = read_integer(lengths, row);
    if (length < 0 || length > longest)
      return invalid("a sequence length is {}, expected 0 to {}", length, longest);
    return length;
  }

  static Tensor shape_of_slice(const Data& whole, std::int64_t axis) {
    return Tensor(TensorView(whole.tensor().dtype, without_axis(whole.tensor().shape, axis), nullptr));
  }

  /// With zeros, or empty strings, after its last slice.
  static Result<Tensor> padded(const Tensor& stack, std::int64_t length, const MemoryBudget& memory) {
    Ints shape = stack.shape;
    shape[0] = length;
    OPKIT_TRY_ASSIGN(Tensor longer, Tensor::allocate(stack.dtype, shape, memory));
    std::fill_n(longer.writable<std::byte>(), longer.bytes(), std::byte{0});
    TensorFiller(longer).append(stack, 0, stack.size());
    return stack.dtype == string ? Tensor::copy_of(longer, memory) : longer;  // `stack` has the characters
  }

  /// Over the first `length` slices.
  static Result<std::vector<Data>> scan(const ops::Scan& op, const RunContext& ctx,
                                        const std::vector<Data>& inputs, std::int64_t length) {
    const std::int64_t states = std::ssize(inputs) - op.num_scan_inputs;
    Iterations loop(ctx, op.body, inputs, 0, states, ctx.output_count() - states);
    for (std::int64_t step = 0; step < std::max<std::int64_t>(length, 1); ++step) {
      for (std::int64_t k = 0; k < op.num_scan_inputs; ++k) {
        const Data& whole = inputs[to_size(states + k)];
        const std::int64_t axis =
            ops::wrap_axis(ops::Scan::entry(op.scan_input_axes, k), whole.tensor().rank());
        const std::int64_t index =
            ops::Scan::entry(op.scan_input_directions, k) != 0 ? length - 1 - step : step;
        OPKIT_TRY_ASSIGN(
            loop.inputs[to_size(states + k)],
            length > 0 ? cut_slice(whole.tensor(), axis, index, ctx.memory()) : shape_of_slice(whole, axis));
      }
      if (length > 0) OPKIT_TRY(loop.run_one());
    }
    return loop.finish(op.scan_output_axes, op.scan_output_directions);
  }
};

using loop_kernels = backend<LoopKernel, ScanKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
