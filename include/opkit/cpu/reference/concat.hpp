// Kernels that join tensors or cut them up.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/copy.hpp"
#include "opkit/ops/concat.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Calls `task(first row, rows)` for bands of the whole tensor, which stay in the cache while each part has its
/// turn.
inline void for_row_bands(Executor& executor, std::int64_t rows, std::int64_t bytes,
                          FunctionRef<void(std::int64_t, std::int64_t)> task) {
  constexpr std::int64_t band_bytes = 16 << 10;
  if (bytes <= band_bytes) return task(0, rows);
  const std::int64_t row_bytes = bytes / rows;
  const std::int64_t band = ceil_divide(band_bytes, row_bytes);
  kernels::for_ranges(executor, rows, ceil_divide(row_bytes, sizeof(float)),
                      [&](std::int64_t begin, std::int64_t end, int) {
                        for (std::int64_t first = begin; first < end; first += band)
                          task(first, std::min(band, end - first));
                      });
}

inline void copy_some_rows(kernels::RowCopy copy, std::int64_t first, std::int64_t rows,
                           const std::byte* source, std::byte* target) {
  copy.rows = rows;
  kernels::copy_rows(copy, source + first * copy.source_stride, target + first * copy.target_stride);
}

struct ConcatKernel {
  using Ops = registry<ops::Concat>;
  static constexpr std::string_view name = "concat";
  static constexpr InputTypes types{whole_byte_types};

  struct Params {
    std::int64_t rows;  ///< The product of the sizes before the axis.
  };

  static Result<Params> prepare(const ops::Concat& op, PrepareContext& ctx) {
    const Tensor& result = ctx.output(0);
    return Params{element_count(result.shape.first(ops::wrap_axis(op.axis, result.rank())))};
  }

  static void run(const Params& params, RunContext& ctx) {
    for_row_bands(
        ctx.executor(), params.rows, ctx.output(0).bytes(), [&](std::int64_t first, std::int64_t rows) {
          for_each_part(params, ctx, [&](std::int64_t k, const kernels::RowCopy& copy, std::int64_t start) {
            copy_some_rows(copy, first, rows, ctx.in<std::byte>(k), ctx.out<std::byte>(0) + start);
          });
        });
  }

 protected:
  /// Gives each input's number, its copy, and the byte of the output at which that starts.
  template <class Visit>
  static void for_each_part(const Params& params, const KernelContext& ctx, const Visit& visit) {
    const std::int64_t stride = ctx.output(0).bytes() / params.rows;
    for (std::int64_t k = 0, start = 0; k < ctx.input_count(); ++k) {
      const std::int64_t row_bytes = ctx.input(k).bytes() / params.rows;
      visit(k, kernels::RowCopy{params.rows, row_bytes, row_bytes, stride}, start);
      start += row_bytes;
    }
  }
};

struct SplitKernel {
  using Ops = registry<ops::Split>;
  static constexpr std::string_view name = "split";
  static constexpr InputTypes types{whole_byte_types};

  struct Part {
    std::int64_t start;  ///< In bytes from the start of the input.
    kernels::RowCopy copy;
  };
  using Params = SmallVector<Part, 4>;

  static Result<Params> prepare(const ops::Split& op, PrepareContext& ctx) {
    const Tensor& whole = ctx.input(0);
    const std::int64_t axis = ops::wrap_axis(op.axis, whole.rank());
    const std::int64_t rows = element_count(whole.shape.first(axis));
    const std::int64_t step_bytes = byte_size(whole.dtype, element_count(whole.shape.from(axis + 1)));
    const std::int64_t length = whole.shape[axis];
    OPKIT_TRY_ASSIGN(const Ints listed, ctx.ints(ops::Split::split));

    Params parts;
    for (std::int64_t k = 0, first = 0; k < ctx.output_count(); ++k) {
      const std::int64_t count =
          listed.empty() ? std::min(ceil_divide(length, ctx.output_count()), length - first) : listed[k];
      parts.push_back(
          {first * step_bytes, {rows, count * step_bytes, length * step_bytes, count * step_bytes}});
      first += count;
    }
    return parts;
  }

  static void run(const Params& parts, RunContext& ctx) {
    for_row_bands(ctx.executor(), parts.front().copy.rows, ctx.input(0).bytes(),
                  [&](std::int64_t first, std::int64_t rows) {
                    for (std::int64_t k = 0; k < parts.size(); ++k) {
                      if (ctx.has_output(k))
                        copy_some_rows(parts[k].copy, first, rows, ctx.in<std::byte>(0) + parts[k].start,
                                       ctx.out<std::byte>(k));
                    }
                  });
  }
};

using concat_kernels = backend<ConcatKernel, SplitKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
