// Firmware's ops that only move elements.
#pragma once

#include "opkit/cpu/firmware/common.hpp"
#include "opkit/cpu/reference/concat.hpp"
#include "opkit/cpu/reference/gather.hpp"
#include "opkit/cpu/reference/movement.hpp"
#include "opkit/cpu/reference/pad.hpp"
#include "opkit/cpu/reference/scatter.hpp"

OPKIT_FIELDS(opkit::kernels::RowCopy, rows, row_bytes, source_stride, target_stride);
OPKIT_FIELDS(opkit::kernels::StridedCopy, run_bytes, loops);
OPKIT_FIELDS(opkit::kernels::PadAxis, before, kept, after, source_stride, target_stride);
OPKIT_FIELDS(opkit::kernels::GatherParams, outer, length, slice_bytes);
OPKIT_ENUMERATORS(opkit::Border, constant, reflect, edge, wrap);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

inline void emit_rows(const kernels::RowCopy& copy, const std::string& from, const std::string& to,
                      EmitContext& ctx) {
  ctx.call("opkit/kernels/reference/copy.hpp", "copy_rows", {ctx.define(copy), from, to});
}

/// Firmware has no way to fail, so indices are checked beforehand.
inline Status expect_constant_indices(const EmitContext& ctx) {
  return ctx.is_constant(1) ? Status() : unsupported("its indices are not constant");
}

struct Move : MoveKernel {
  static Status emit(const Params& params, EmitContext& ctx) {
    if (!params.starts.sizes.empty()) return unsupported("it moves along too many separate axes");
    ctx.call("opkit/kernels/reference/strided_copy.hpp", "copy_strided_untiled",
             {ctx.define(params.copy), ctx.in_bytes(0, params.starts.start), ctx.out_bytes(0)});
    return {};
  }
};

struct Concat : ConcatKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    for_each_part(params, ctx, [&](std::int64_t k, const kernels::RowCopy& copy, std::int64_t start) {
      if (copy.row_bytes > 0) emit_rows(copy, ctx.in_bytes(k), ctx.out_bytes(0, start), ctx);
    });
  }
};

struct Split : SplitKernel {
  static void emit(const Params& parts, EmitContext& ctx) {
    for (std::int64_t k = 0; k < parts.size(); ++k) {
      if (ctx.has_output(k) && parts[k].copy.row_bytes > 0)
        emit_rows(parts[k].copy, ctx.in_bytes(0, parts[k].start), ctx.out_bytes(k), ctx);
    }
  }
};

struct Pad : PadKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    constexpr std::string_view header = "opkit/kernels/reference/pad.hpp";
    const std::string value = ctx.in_bytes(ops::Pad::constant_value);
    const std::string value_bytes = spell(size_of(ctx.output(0).dtype));
    if (params.axes.empty())
      return ctx.call(header, "fill_with",
                      {ctx.out_bytes(0), spell(ctx.output(0).bytes()), value, value_bytes});
    ctx.call(header, "apply_pad",
             {ctx.define_list(params.axes.span()), "{" + join({spell(params.border), value, value_bytes}) + "}",
              ctx.in_bytes(0, params.source_start), ctx.out_bytes(0)});
  }
};

struct Gather : GatherKernel {
  static Status emit(const kernels::GatherParams& params, EmitContext& ctx) {
    OPKIT_TRY(expect_constant_indices(ctx));
    OPKIT_TRY_ASSIGN(const kernels::IndexList list, checked_indices(ctx.input(1), params.length));
    ctx.call("opkit/kernels/reference/gather.hpp", "apply_gather",
             {ctx.define(params), ctx.in_bytes(0),
              "{" + join({ctx.in(1), spell(list.size), spell(list.is_wide)}) + "}", ctx.out_bytes(0),
              EmitContext::executor()});
    return {};
  }
};

/// Streaming models write slices of their caches this way. Evenly spaced parts become one copy, so the indices
/// take no flash.
struct Scatter : ScatterKernel {
  static Status emit(const Params& params, EmitContext& ctx) {
    constexpr std::size_t most_copies = 256;
    OPKIT_TRY(expect_constant_indices(ctx));
    const std::int64_t element_bytes = size_of(ctx.input(0).dtype);
    const std::int64_t part_bytes = params.picks.part_size() * element_bytes;
    std::vector<Run> runs;
    OPKIT_TRY(params.picks.visit(ctx.input(1), [&](std::int64_t, Span<std::int64_t> offsets) {
      for (const std::int64_t offset : offsets) {
        if (runs.empty() || !runs.back().take(offset * element_bytes))
          runs.push_back({offset * element_bytes, {1, part_bytes, part_bytes, 0}});
      }
    }));
    if (runs.size() > most_copies)
      return unsupported("its indices are irregular: it would take {} copies", runs.size());

    emit_rows({1, ctx.input(0).bytes()}, ctx.in_bytes(0), ctx.out_bytes(0), ctx);
    std::int64_t from = 0;
    for (const Run& run : runs) {
      emit_rows(run.copy, ctx.in_bytes(2, from), ctx.out_bytes(0, run.start), ctx);
      from += run.copy.rows * part_bytes;
    }
    return {};
  }

 private:
  struct Run {
    std::int64_t start;
    kernels::RowCopy copy;

    bool take(std::int64_t target) {
      if (copy.rows == 1) copy.target_stride = target - start;
      if (target != start + copy.rows * copy.target_stride) return false;
      ++copy.rows;
      return true;
    }
  };
};

using movement_kernels = backend<Move, Concat, Split, Pad, Gather, Scatter>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
