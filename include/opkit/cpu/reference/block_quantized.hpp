// Kernels on weights that are quantized in blocks. They dequantize as they go, so the weights stay small.
#pragma once

#include <algorithm>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/matmul.hpp"
#include "opkit/ops/microsoft/block_quantized.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

constexpr double middle_level(DType level) { return 1 << (bits_of(level) - 1); }

/// Dequantizes one column at a time, and multiplies every row by it.
struct MatMulNBitsKernel {
  using Op = ops::microsoft::MatMulNBits;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "matmul_nbits";
  static constexpr InputTypes types{f32};

  static Result<Op> prepare(const Op& op, PrepareContext& ctx) {
    ctx.request_scratch<float>(ctx.workers() * op.K);
    return op;
  }

  static Status run(const Op& op, RunContext& ctx) {
    const auto* blocks = ctx.in<std::int32_t>(Op::g_idx);
    for (std::int64_t k = 0; blocks != nullptr && k < op.K; ++k) {
      if (blocks[k] < 0 || blocks[k] >= op.block_count())
        return invalid("g_idx names block {}, expected 0 to {}", blocks[k], op.block_count() - 1);
    }
    const std::int64_t rows = ctx.input(Op::A).size() / op.K;
    kernels::for_ranges(
        ctx.executor(), op.N, rows * op.K, [&](std::int64_t begin, std::int64_t end, int worker) {
          float* weights = ctx.scratch<float>() + worker * op.K;
          for (std::int64_t column = begin; column < end; ++column) {
            dequantize_column(op, ctx, column, weights);
            const float bias = ctx.has_input(Op::bias) ? ctx.in<float>(Op::bias)[column] : 0;
            for (std::int64_t row = 0; row < rows; ++row)
              ctx.out<float>(0)[row * op.N + column] =
                  kernels::dot_product(ctx.in<float>(Op::A) + row * op.K, 1, weights, op.K) + bias;
          }
        });
    return {};
  }

 private:
  static double zero_point(const Op& op, const RunContext& ctx, DType level, std::int64_t column,
                           std::int64_t block) {
    if (!ctx.has_input(Op::zero_points)) return middle_level(level);
    const Tensor& points = ctx.input(Op::zero_points);
    if (points.dtype != u8) return read_real(points, column * op.block_count() + block);
    const std::byte* row = points.as<std::byte>() + column * byte_size(level, op.block_count());
    return static_cast<double>(read_bits(level, row, block));
  }

  static void dequantize_column(const Op& op, const RunContext& ctx, std::int64_t column, float* weights) {
    const DType level = *ops::microsoft::packed_level(op.bits);
    const std::byte* levels =
        ctx.in<std::byte>(Op::B) + column * byte_size(level, op.block_count() * op.block_size);
    const float* scales = ctx.in<float>(Op::scales) + column * op.block_count();
    const auto* blocks = ctx.in<std::int32_t>(Op::g_idx);
    const std::int64_t run = blocks != nullptr ? 1 : op.block_size;
    for (std::int64_t first = 0; first < op.K; first += run) {
      const std::int64_t block = blocks != nullptr ? blocks[first] : first / run;
      const auto zero = static_cast<float>(zero_point(op, ctx, level, column, block));
      for (std::int64_t k = first; k < std::min(first + run, op.K); ++k)
        weights[k] = (static_cast<float>(read_bits(level, levels, k)) - zero) * scales[block];
    }
  }
};

struct GatherBlockQuantizedKernel {
  using Op = ops::microsoft::GatherBlockQuantized;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "gather_block_quantized";

  struct Params {
    DType level;
    Ints table;  ///< The shape of the data, in levels.
    std::int64_t gathered;
    std::int64_t blocked;
    std::int64_t block_size;
    std::int64_t zero_point_pitch;  ///< Levels in a row of the zero points, which is padded to whole elements.
  };

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const Tensor& data = ctx.input(Op::data);
    const std::int64_t packing = op.levels_per_element(data.dtype);
    Ints table = data.shape;
    table.back() *= packing;
    return Params{op.level(data.dtype),
                  table,
                  ops::wrap_axis(op.gather_axis, data.rank()),
                  ops::wrap_axis(op.quantize_axis, data.rank()),
                  op.block_size > 0 ? op.block_size : max_element_count,
                  round_up(ctx.input(Op::scales).shape.back(), packing)};
  }

  static void run(const Params& params, RunContext& ctx) {
    const Tensor& chosen = ctx.input(Op::indices);
    const std::int64_t length = params.table[params.gathered];
    const std::int64_t inner = element_count(params.table.from(params.gathered + 1));
    const std::int64_t count = chosen.size();
    for (std::int64_t slice = 0, slices = ctx.output(0).size() / inner; slice < slices; ++slice) {
      const std::int64_t index = read_integer(chosen, slice % count);
      const bool is_inside = index >= -length && index < length;
      const std::int64_t first =
          is_inside ? (slice / count * length + ops::wrap_axis(index, length)) * inner : 0;
      for (std::int64_t k = 0; k < inner; ++k)
        write_real(ctx.output(0).dtype, ctx.out<void>(0), slice * inner + k,
                   is_inside ? element(params, ctx, first + k) : 0);
    }
  }

 private:
  static std::int64_t scale_index(const Params& params, const Ints& grid, std::int64_t cell) {
    std::int64_t index = 0;
    for (std::int64_t axis = grid.size() - 1, pitch = 1; axis >= 0; pitch *= grid[axis--]) {
      const std::int64_t position = cell % params.table[axis];
      if (grid[axis] > 1) index += (axis == params.blocked ? position / params.block_size : position) * pitch;
      cell /= params.table[axis];
    }
    return index;
  }

  static double element(const Params& params, const RunContext& ctx, std::int64_t cell) {
    const auto level_at = [&](Op::Input k, std::int64_t at) {
      return read_real({params.level, {}, ctx.input(k).data}, at);
    };
    const Tensor& scales = ctx.input(Op::scales);
    const std::int64_t index = scale_index(params, scales.shape, cell);
    double zero_point = ctx.input(Op::data).dtype == u8 ? middle_level(params.level) : 0;
    if (ctx.has_input(Op::zero_points)) {
      const std::int64_t row_length = scales.shape.back();
      zero_point = level_at(Op::zero_points, index / row_length * params.zero_point_pitch + index % row_length);
    }
    return (level_at(Op::data, cell) - zero_point) * read_real(scales, index);
  }
};

using block_quantized_kernels = backend<MatMulNBitsKernel, GatherBlockQuantizedKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
