// Kernels that read at indices which are data.
#pragma once

#include <cstring>

#include "opkit/cpu/reference/indexing.hpp"
#include "opkit/ops/gather.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct GatherKernel {
  using Ops = registry<ops::Gather>;
  static constexpr std::string_view name = "gather";
  static constexpr InputTypes types{whole_byte_types};
  static constexpr KernelTraits traits{.reads_unaligned = true};

  static Result<kernels::GatherParams> prepare(const ops::Gather& op, PrepareContext& ctx) {
    const Tensor& table = ctx.input(0);
    const std::int64_t axis = ops::wrap_axis(op.axis, table.rank());
    return kernels::GatherParams{element_count(table.shape.first(axis)), table.shape[axis],
                                 byte_size(table.dtype, element_count(table.shape.from(axis + 1)))};
  }

  static Status run(const kernels::GatherParams& params, RunContext& ctx) {
    OPKIT_TRY_ASSIGN(const kernels::IndexList list, checked_indices(ctx.input(1), params.length));
    kernels::apply_gather(params, ctx.in<std::byte>(0), list, ctx.out<std::byte>(0), ctx.executor());
    return {};
  }
};

struct GatherPicksKernel {
  using Ops = registry<ops::GatherElements, ops::GatherND>;
  static constexpr std::string_view name = "gather.picks";
  static constexpr InputTypes types{whole_byte_types};
  static constexpr KernelTraits traits{.reads_unaligned = true};

  static Result<Picks> prepare(const ops::GatherElements& op, PrepareContext& ctx) {
    return Picks::elements(ctx, op.axis);
  }
  static Result<Picks> prepare(const ops::GatherND& op, PrepareContext& ctx) {
    return Picks::slices(ctx, op.batch_dims);
  }

  static Status run(const Picks& picks, RunContext& ctx) {
    return picks.visit(ctx.input(1), [&](std::int64_t first, Span<std::int64_t> offsets) {
      const std::int64_t element_bytes = size_of(ctx.input(0).dtype);
      kernels::with_fixed_size(picks.part_size() * element_bytes, [&](auto bytes) {
        const std::int64_t step = element_bytes;  // a local, which a store of bytes cannot change
        const std::byte* source = ctx.in<std::byte>(0);
        std::byte* target = ctx.out<std::byte>(0) + to_size(first) * bytes;
#pragma GCC unroll 4
        for (const std::int64_t offset : offsets) {
          std::memcpy(target, source + offset * step, bytes);
          target += bytes;
        }
      });
    });
  }
};

struct ReverseSequenceKernel {
  using Ops = registry<ops::ReverseSequence>;
  static constexpr std::string_view name = "reverse_sequence";
  static constexpr InputTypes types{whole_byte_types};

  static Status run(const ops::ReverseSequence& op, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    const std::int64_t steps = x.shape[op.time_axis];
    const std::int64_t step_bytes = byte_size(x.dtype, element_count(x.shape.from(2)));
    const Ints strides{x.shape[1] * step_bytes, step_bytes};
    const std::int64_t stride = strides[op.time_axis];

    for (std::int64_t entry = 0; entry < x.shape[op.batch_axis]; ++entry) {
      const std::int64_t length = ctx.in<std::int64_t>(1)[entry];
      if (length < 0 || length > steps) return invalid("a length is {}, expected 0 to {}", length, steps);
      const std::byte* source = x.as<std::byte>() + entry * strides[op.batch_axis];
      std::byte* target = ctx.out<std::byte>(0) + entry * strides[op.batch_axis];
      for (std::int64_t step = 0; step < steps; ++step)
        std::memcpy(target + step * stride, source + (step < length ? length - 1 - step : step) * stride,
                    to_size(step_bytes));
    }
    return {};
  }
};

using gather_kernels = backend<GatherKernel, GatherPicksKernel, ReverseSequenceKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
