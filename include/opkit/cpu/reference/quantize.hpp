// Kernels that quantize and dequantize. Bytes to and from `f32` have loops of their own; the other types share
// one that converts each element by its type.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/quantize.hpp"
#include "opkit/ops/quantize.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

using ByteLevels = Elements<std::int8_t, std::uint8_t>;

inline kernels::ScaleGrid scale_grid(const ops::LinearQuantization& op, const KernelContext& ctx) {
  const Ints& shape = ctx.input(0).shape;
  if (ctx.input(1).size() == 1) return {.inner = element_count(shape)};
  const std::int64_t axis = ops::wrap_axis(op.axis, shape.size());
  return {element_count(shape.first(axis)), shape[axis], element_count(shape.from(axis + 1)), op.block_size};
}

struct QuantizeKernel {
  using Ops = registry<ops::QuantizeLinear>;
  static constexpr std::string_view name = "quantize";

  struct Params {
    kernels::ScaleGrid grid;
    DType precision;
    bool saturate;
  };

  static Status accepts(const ops::QuantizeLinear&, const NodeView& node, const KernelOptions&) {
    const bool is_narrow = !node.has_output(0) || bits_of(node.output(0).dtype) <= 16;
    return is_narrow ? Status() : unsupported("it quantizes to at most 16 bits");
  }

  static Result<Params> prepare(const ops::QuantizeLinear& op, PrepareContext& ctx) {
    return Params{scale_grid(op, ctx), op.precision != undefined ? op.precision : ctx.input(1).dtype,
                  op.saturate};
  }

  static void run(const Params& params, RunContext& ctx) {
    const DType level = ctx.output(0).dtype;
    const bool is_f32 = ctx.input(0).dtype == f32 && ctx.input(1).dtype == f32 && params.precision == f32;
    if (!is_f32 || !ByteLevels::set.contains(level)) return run_on_any_type(params, ctx);
    ByteLevels::select(level, [&]<class T>() {
      kernels::plain_quantize(params.grid, ctx.in<float>(0), ctx.in<float>(1), ctx.in<T>(2), ctx.out<T>(0));
    });
  }

 private:
  /// Scales that are integers or powers of two limit nothing.
  static double rounded(double number, DType precision) {
    if (precision == f32) return static_cast<float>(number);
    if (precision != f16 && precision != bf16) return number;
    return Minifloat::of(precision).decode(Minifloat::of(precision).encode(number));
  }

  static std::uint64_t encode(double quotient, double zero_point, DType level, bool saturate) {
    if (is_float(level))
      return Minifloat::of(level).encode(zero_point == 0 ? quotient : quotient + zero_point, saturate);
    const std::int32_t levels = std::int32_t{1} << bits_of(level);
    const std::int32_t low = is_signed_integer(level) ? -levels / 2 : 0;
    return static_cast<std::uint64_t>(
        kernels::round_to_level(quotient, static_cast<std::int32_t>(zero_point), low, low + levels - 1));
  }

  static void run_on_any_type(const Params& params, RunContext& ctx) {
    const DType level = ctx.output(0).dtype;
    params.grid.for_each_run([&](std::int64_t begin, std::int64_t end, std::int64_t index) {
      const double scale = rounded(read_real(ctx.input(1), index), params.precision);
      const double zero_point = ctx.has_input(2) ? read_real(ctx.input(2), index) : 0;
      for (std::int64_t k = begin; k < end; ++k) {
        const double x = rounded(read_real(ctx.input(0), k), params.precision);
        write_bits(level, ctx.out<void>(0), k,
                   encode(rounded(x / scale, params.precision), zero_point, level, params.saturate));
      }
    });
  }
};

struct DequantizeKernel {
  using Ops = registry<ops::DequantizeLinear>;
  static constexpr std::string_view name = "dequantize";

  static Result<kernels::ScaleGrid> prepare(const ops::DequantizeLinear& op, PrepareContext& ctx) {
    return scale_grid(op, ctx);
  }

  static void run(const kernels::ScaleGrid& grid, RunContext& ctx) {
    const DType level = ctx.input(0).dtype;
    const bool is_f32 = ctx.input(1).dtype == f32 && ctx.output(0).dtype == f32;
    if (!is_f32 || !ByteLevels::set.contains(level)) return run_on_any_type(grid, ctx);
    ByteLevels::select(level, [&]<class T>() {
      kernels::plain_dequantize(grid, ctx.in<T>(0), ctx.in<float>(1), ctx.in<T>(2), ctx.out<float>(0));
    });
  }

 private:
  static void run_on_any_type(const kernels::ScaleGrid& grid, RunContext& ctx) {
    const Tensor& x = ctx.input(0);
    const DType real = ctx.output(0).dtype;
    grid.for_each_run([&](std::int64_t begin, std::int64_t end, std::int64_t index) {
      const double scale = read_real(ctx.input(1), index);
      const double zero_point = ctx.has_input(2) ? read_real(ctx.input(2), index) : 0;
      for (std::int64_t k = begin; k < end; ++k)
        write_real(real, ctx.out<void>(0), k, (read_real(x, k) - zero_point) * scale);
    });
  }
};

struct DynamicQuantizeKernel {
  using Op = ops::DynamicQuantizeLinear;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "dynamic_quantize";
  static constexpr InputTypes types{f32};

  static void run(const Op&, RunContext& ctx) {
    const std::int64_t count = ctx.input(0).size();
    const auto range = kernels::DynamicRange::of(ctx.in<float>(0), count);
    if (ctx.has_output(Op::y_scale)) *ctx.out<float>(Op::y_scale) = range.scale;
    if (ctx.has_output(Op::y_zero_point)) *ctx.out<std::uint8_t>(Op::y_zero_point) = range.zero_point;
    if (!ctx.has_output(Op::y)) return;
    kernels::plain_quantize({.inner = count}, ctx.in<float>(0), &range.scale, &range.zero_point,
                            ctx.out<std::uint8_t>(Op::y));
  }
};

using quantizer_kernels = backend<QuantizeKernel, DequantizeKernel, DynamicQuantizeKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu
