// The ops that stand for a DequantizeLinear, an op and a QuantizeLinear in firmware, with their kernels.
#pragma once

#include <optional>

#include "opkit/cpu/firmware/elementwise.hpp"
#include "opkit/cpu/firmware/network.hpp"
#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/kernels/reference/bytes.hpp"
#include "opkit/ops/rules/delegate.hpp"

OPKIT_FIELDS(opkit::kernels::Levels, zero_point, low, high, flip);
OPKIT_FIELDS(opkit::kernels::ByteScale, step, levels);
OPKIT_FIELDS(opkit::kernels::ByteZip, broadcast, a, b, y);
OPKIT_FIELDS(opkit::kernels::ByteAverage, pool, x, y);
OPKIT_FIELDS(opkit::kernels::ImageStrides, image, channel, pixel);
OPKIT_FIELDS(opkit::kernels::ByteConv, down, across, in, out, images, groups, group_channels, group_filters, x,
             y, weight_flip, has_own_zero_points);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

inline constexpr Domain bytes_domain{"opkit.bytes", 1};

using Byte = std::uint8_t;
inline constexpr std::string_view byte_type = "std::uint8_t";
inline constexpr std::string_view bytes_header = "opkit/kernels/reference/bytes.hpp";

constexpr DType dtype_of(const kernels::ByteScale& scale) {
  return scale.levels.flip == kernels::signed_flip ? i8 : u8;
}

/// Any function of one byte.
struct ByteLookup final {
  static constexpr std::string_view name = "ByteLookup";

  void describe(Schema& s) {
    const TypeVar result = s.type(ops::eight_bit_ints);
    s.input("X", ops::eight_bit_ints);
    s.input("table", result);
    s.output("Y", result);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape_like(0, ctx.input(0)); }
};

struct ByteLookupKernel {
  using Ops = registry<ByteLookup>;
  static constexpr std::string_view name = "bytes.lookup";
  static constexpr KernelTraits traits{.in_place = true};

  static void run(const ByteLookup&, RunContext& ctx) {
    kernels::look_up_bytes(ctx.output(0).size(), ctx.in<Byte>(0), ctx.in<Byte>(1), ctx.out<Byte>(0));
  }

  static void emit(const ByteLookup&, EmitContext& ctx) {
    ctx.call(bytes_header, "look_up_bytes",
             {spell(ctx.output(0).size()), ctx.in(0, byte_type), ctx.in(1, byte_type), ctx.out(0, byte_type)});
  }
};

/// `Op` is Add, Sub or Mul.
template <class Op>
struct ByteArithmetic final {
  static constexpr Domain domain = bytes_domain;
  static constexpr std::string_view name = Op::name;
  kernels::ByteScale a{}, b{}, y{};

  void describe(Schema& s) {
    for (const char* input : {"A", "B"}) s.input(input, ops::eight_bit_ints);
    s.output("Y", ops::eight_bit_ints);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(0, dtype_of(y));
    return Op{}.infer(ctx);
  }
};

template <class Op, const auto& Function, Symbol Name>
struct ByteArithmeticKernel {
  using Ops = registry<ByteArithmetic<Op>>;
  static constexpr std::string_view name = "bytes.zip";
  static constexpr KernelTraits traits{.in_place = true};

  static Result<kernels::ByteZip> prepare(const ByteArithmetic<Op>& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const auto broadcast, BroadcastingKernel::prepare(op, ctx));
    return kernels::ByteZip{broadcast, op.a, op.b, op.y};
  }

  static void run(const kernels::ByteZip& zip, RunContext& ctx) {
    kernels::zip_bytes<Function>(zip, ctx.in<Byte>(0), ctx.in<Byte>(1), ctx.out<Byte>(0));
  }

  static void emit(const kernels::ByteZip& zip, EmitContext& ctx) {
    ctx.call(bytes_header, format("zip_bytes<reference::fn::{}>", Name.text()),
             {ctx.define(zip), ctx.in(0, byte_type), ctx.in(1, byte_type), ctx.out(0, byte_type)});
  }
};

/// `Pool` is AveragePool or GlobalAveragePool.
template <class Pool>
struct BytePool final {
  static constexpr Domain domain = bytes_domain;
  static constexpr std::string_view name = Pool::name;
  Pool pool{};
  kernels::ByteScale x{}, y{};

  void describe(Schema& s) {
    s.input("X", ops::eight_bit_ints);
    s.output("Y", ops::eight_bit_ints);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(0, dtype_of(y));
    return pool.infer(ctx);
  }
};

struct ByteAverageKernel {
  using Ops = registry<BytePool<ops::AveragePool>, BytePool<ops::GlobalAveragePool>>;
  static constexpr std::string_view name = "bytes.average";

  static Result<kernels::ByteAverage> prepare(const auto& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const kernels::PlainPool pool, PoolKernel::prepare(op.pool, ctx));
    return kernels::ByteAverage{pool, op.x, op.y};
  }

  static void run(const kernels::ByteAverage& average, RunContext& ctx) {
    kernels::average_bytes(average, ctx.in<Byte>(0), ctx.out<Byte>(0));
  }

  static void emit(const kernels::ByteAverage& average, EmitContext& ctx) {
    ctx.call(bytes_header, "average_bytes", {ctx.define(average), ctx.in(0, byte_type), ctx.out(0, byte_type)});
  }
};

/// W has its filters first. The later operands are those of `kernels::ByteFilters`.
struct ByteProduct final {
  static constexpr std::string_view name = "ByteProduct";
  enum Input : std::uint8_t { X, W, multipliers, zero_points, bias };

  std::optional<ops::Conv> conv{};  ///< Without it, all axes of X but the last count as rows.
  kernels::ByteScale x{}, y{};

  void describe(Schema& s) {
    const TypeVar weights = s.type(ops::eight_bit_ints);
    s.input("X", ops::eight_bit_ints);
    s.input("W", weights);
    s.input("multipliers", f32);
    s.input("zero_points", weights).optional();
    s.input("bias", f32).optional();
    s.output("Y", ops::eight_bit_ints);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(0, dtype_of(y));
    if (conv) return ops::infer_like(ctx, *conv, {ctx.operand(X), ctx.operand(W)});
    const Type& rows = ctx.input(X);
    OPKIT_TRY(ops::expect_same_depth(ctx, rows, rows.dim(-1), ctx.input(W), ctx.input(W).dim(1)));
    Dims shape = rows.dims;
    shape.back() = ctx.input(W).dim(0);
    return ctx.set_shape(0, shape);
  }
};

struct ByteProductKernel {
  using Op = ByteProduct;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "bytes.product";

  static Result<kernels::ByteConv> prepare(const Op& op, PrepareContext& ctx) {
    OPKIT_TRY_ASSIGN(const kernels::PlainConv conv,
                     op.conv ? plain_conv_of(*op.conv, ctx) : as_convolution(ctx));
    const auto& axes = conv.window.axes;
    return kernels::ByteConv{
        .down = conv.window.rank == 2 ? axes[0] : kernels::ImageAxis{},  // a signal is one row
        .across = axes[conv.window.rank - 1],
        .in = conv.x(),
        .out = conv.y(),
        .images = conv.window.images,
        .groups = conv.groups,
        .group_channels = conv.group_channels,
        .group_filters = conv.group_filters,
        .x = op.x,
        .y = op.y,
        .weight_flip = flip_of(ctx.input(Op::W).dtype),
        .has_own_zero_points = ctx.has_input(Op::zero_points) && ctx.input(Op::zero_points).size() > 1,
    };
  }

  static Result<kernels::PlainConv> as_convolution(const KernelContext& matrices) {
    const Ints& w = matrices.input(Op::W).shape;
    return kernels::PlainConv{
        .window = {.images = matrices.output(0).size() / w[0]}, .group_channels = w[1], .group_filters = w[0]};
  }

  static void run(const kernels::ByteConv& params, RunContext& ctx) {
    const kernels::ByteFilters filters{ctx.in<Byte>(Op::W), ctx.in<float>(Op::multipliers),
                                       ctx.in<Byte>(Op::zero_points), ctx.in<float>(Op::bias)};
    kernels::convolve_bytes(params, ctx.in<Byte>(Op::X), filters, ctx.out<Byte>(0));
  }

  static void emit(const kernels::ByteConv& params, EmitContext& ctx) {
    const std::string filters = join({ctx.in(Op::W, byte_type), ctx.in(Op::multipliers),
                                      ctx.in(Op::zero_points, byte_type), ctx.in(Op::bias)});
    ctx.call(bytes_header, "convolve_bytes",
             {ctx.define(params), ctx.in(Op::X, byte_type), "{" + filters + "}", ctx.out(0, byte_type)});
  }
};

using byte_kernels =
    backend<ByteLookupKernel, ByteArithmeticKernel<ops::Add, fn::add, "add">,
            ByteArithmeticKernel<ops::Sub, fn::subtract, "subtract">,
            ByteArithmeticKernel<ops::Mul, fn::multiply, "multiply">, ByteAverageKernel, ByteProductKernel>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
