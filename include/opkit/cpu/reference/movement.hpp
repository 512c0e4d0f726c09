// The kernel of every op that is a walk over its input: transposing, slicing and repeating.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/strided_copy.hpp"
#include "opkit/ops/expand.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct MoveKernel {
  using Ops = registry<ops::transpositions, ops::Slice, ops::repetitions>;
  static constexpr std::string_view name = "move";
  static constexpr InputTypes types{whole_byte_types};
  static constexpr KernelTraits traits{.reads_unaligned = true};

  struct Params {
    kernels::StridedCopy copy;
    ops::Walk starts;  ///< In bytes: where each repetition of `copy` begins. Few ranks need more than one.
  };

  template <class Reordering>
  static Result<Params> prepare(const Reordering& op, PrepareContext& ctx) {
    return plan(op.walk(ctx.input(0).shape), ctx);
  }

  static Result<Params> prepare(const ops::Expand&, PrepareContext& ctx) {
    return plan(ops::Expand::walk(ctx.input(0).shape, ctx.output(0).shape), ctx);
  }

  static Result<Params> prepare(const ops::Tile&, PrepareContext& ctx) {
    return plan(ops::Tile::walk(ctx.input(0).shape, ctx.output(0).shape), ctx);
  }

  static Result<Params> prepare(const ops::Slice&, PrepareContext& ctx) {
    ops::Slice::Lists lists;
    OPKIT_TRY_ASSIGN(lists.starts, ctx.ints(ops::Slice::starts));
    OPKIT_TRY_ASSIGN(lists.ends, ctx.ints(ops::Slice::ends));
    OPKIT_TRY_ASSIGN(lists.axes, ctx.ints(ops::Slice::axes));
    OPKIT_TRY_ASSIGN(lists.steps, ctx.ints(ops::Slice::steps));
    return plan(ops::Slice::walk(ctx.input(0).shape, lists), ctx);
  }

  static void run(const Params& params, RunContext& ctx) {
    for (std::int64_t part = 0, parts = element_count(params.starts.sizes); part < parts; ++part) {
      kernels::copy_strided(params.copy, ctx.in<std::byte>(0) + params.starts.source_of(part),
                            ctx.out<std::byte>(0) + part * params.copy.bytes(), ctx.executor());
    }
  }

 private:
  static Params plan(ops::Walk walk, const PrepareContext& ctx) {
    const std::int64_t element_bytes = size_of(ctx.input(0).dtype);
    walk.start *= element_bytes;
    for (std::int64_t& stride : walk.strides) stride *= element_bytes;

    kernels::StridedCopy copy{.run_bytes = element_bytes};
    while (!walk.sizes.empty() && copy.wrap(walk.sizes.back(), walk.strides.back())) {
      walk.sizes.pop_back();
      walk.strides.pop_back();
    }
    return {copy, walk};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
