// The kernels of the sequence ops. Sequences share their tensors, so only splitting and joining copy elements.
#pragma once

#include <vector>

#include "opkit/cpu/reference/pieces.hpp"
#include "opkit/ops/sequence.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SequenceKernel {
  using Ops = ops::sequences;
  static constexpr std::string_view name = "sequence";
  static constexpr KernelTraits traits{.sizes_outputs = true};

  static Status run(const ops::SequenceEmpty&, RunContext& ctx) {
    return ctx.set_output(0, Data::sequence({}));
  }

  static Status run(const ops::SequenceConstruct&, RunContext& ctx) {
    return ctx.set_output(0, Data::sequence(all_inputs(ctx)));
  }

  static Status run(const ops::SequenceInsert&, RunContext& ctx) {
    using Op = ops::SequenceInsert;
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    OPKIT_TRY_ASSIGN(const std::int64_t place, position(ctx, Op::position, items.size()));
    if (place == items.size()) {
      OPKIT_TRY_ASSIGN(const Data longer, ctx.data(Op::sequence).appended(ctx.data(Op::tensor), ctx.memory()));
      return ctx.set_output(0, longer);
    }
    std::vector<Data> longer(items.begin(), items.end());
    longer.insert(longer.begin() + place, ctx.data(Op::tensor));
    return ctx.set_output(0, Data::sequence(std::move(longer)));
  }

  static Status run(const ops::SequenceErase&, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    OPKIT_TRY_ASSIGN(const std::int64_t place, position(ctx, ops::SequenceErase::position, items.size() - 1));
    std::vector<Data> shorter(items.begin(), items.end());
    shorter.erase(shorter.begin() + place);
    return ctx.set_output(0, Data::sequence(std::move(shorter)));
  }

  static Status run(const ops::SequenceAt&, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    OPKIT_TRY_ASSIGN(const std::int64_t place, position(ctx, ops::SequenceAt::position, items.size() - 1));
    return ctx.set_output(0, items[place]);
  }

  static Status run(const ops::SequenceLength&, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    return ctx.set_output(0, Tensor::scalar(items.size()));
  }

  static Status run(const ops::SplitToSequence& op, RunContext& ctx) {
    const Tensor& whole = ctx.input(0);
    const std::int64_t axis = ops::wrap_axis(op.axis, whole.rank());
    const bool drops_axis = !op.keepdims && !ctx.has_input(ops::SplitToSequence::split);
    OPKIT_TRY_ASSIGN(const Ints sizes, piece_sizes(ctx, whole.shape[axis]));

    std::vector<Data> pieces;
    std::int64_t start = 0;
    for (const std::int64_t size : sizes) {
      OPKIT_TRY_ASSIGN(pieces.emplace_back(), drops_axis ? cut_slice(whole, axis, start, ctx.memory())
                                                         : cut_piece(whole, axis, start, size, ctx.memory()));
      start += size;
    }
    return ctx.set_output(0, Data::sequence(std::move(pieces)));
  }

  static Status run(const ops::ConcatFromSequence& op, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    if (items.empty()) return invalid("the sequence is empty");
    OPKIT_TRY_ASSIGN(const Tensor whole, join_pieces(items, op.axis, op.new_axis, ctx.memory()));
    return ctx.set_output(0, whole);
  }

  static Status run(const ops::SequenceMap& op, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const Span<Data> items, items_of(ctx));
    std::vector<Data> inputs = all_inputs(ctx);
    for (const Data& input : inputs) {
      if (!input.is_tensor() && input.items().size() != items.size())
        return invalid("the length of a sequence is {}, expected {}", input.items().size(), items.size());
    }
    Collections mapped(ctx.output_count(), ctx.memory());
    for (std::int64_t index = 0; index < items.size(); ++index) {
      for (std::int64_t k = 0; k < ctx.input_count(); ++k) {
        if (!ctx.data(k).is_tensor()) inputs[to_size(k)] = ctx.data(k).items()[index];
      }
      OPKIT_TRY(ctx.begin_trip());
      OPKIT_TRY_ASSIGN(const std::vector<Data> results, ctx.run_body(op.body, inputs));
      OPKIT_TRY(mapped.append(results));
    }
    return set_outputs(ctx, mapped.sequences());
  }

 private:
  static Result<Span<Data>> items_of(const RunContext& ctx) {
    if (ctx.data(0).kind() != Data::Kind::sequence)
      return invalid("input 0 is an empty optional, expected a sequence");
    return ctx.data(0).items();
  }

  /// Input `k`: a position in input 0 of at most `last`, which is also its default.
  static Result<std::int64_t> position(const RunContext& ctx, std::int64_t k, std::int64_t last) {
    const std::int64_t length = ctx.data(0).items().size();
    OPKIT_TRY_ASSIGN(const std::int64_t place,
                     ctx.has_input(k) ? only_element(ctx.input(k), "the position") : last);
    if (place < -length || place > last) return invalid(ops::position_out_of_range, place, length);
    return ops::wrap_axis(place, length);
  }

  static Result<Ints> piece_sizes(const RunContext& ctx, std::int64_t total) {
    constexpr std::int64_t split = ops::SplitToSequence::split;
    if (ctx.has_input(split) && ctx.input(split).rank() == 1) return listed_sizes(ctx.input(split), total);
    const std::int64_t size = ctx.has_input(split) ? read_integer(ctx.input(split), 0) : 1;
    if (size < 1) return invalid("split is {}, expected 1 or more", size);
    const std::int64_t count = ceil_divide(total, size);
    // An empty tensor may have a huge axis, and every piece costs memory.
    OPKIT_TRY(
        ctx.memory().charge(count * (MemoryBudget::block_overhead + std::int64_t{sizeof(Data)})).status());
    Ints sizes(count, size);
    if (total % size != 0) sizes.back() = total % size;
    return sizes;
  }

  static Result<Ints> listed_sizes(const Tensor& split, std::int64_t total) {
    Ints sizes;
    for (std::int64_t k = 0; k < split.size(); ++k) sizes.push_back(read_integer(split, k));
    std::int64_t left = total;
    for (const std::int64_t size : sizes) left = size < 0 || size > left ? -1 : left - size;
    if (left != 0) return invalid("split is {}, expected sizes that add up to {}", sizes, total);
    return sizes;
  }
};

using sequence_kernels = backend<SequenceKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
