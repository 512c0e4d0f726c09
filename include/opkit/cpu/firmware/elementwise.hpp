// Firmware's elementwise ops, quantizers and casts.
#pragma once

#include "opkit/cpu/firmware/common.hpp"
#include "opkit/cpu/reference/binary.hpp"
#include "opkit/cpu/reference/cast.hpp"
#include "opkit/cpu/reference/quantize.hpp"
#include "opkit/cpu/reference/unary.hpp"

OPKIT_FIELDS(opkit::kernels::reference::Coefficients, alpha, beta);
OPKIT_FIELDS(opkit::kernels::reference::MapParams, count, coefficients);
OPKIT_FIELDS(opkit::kernels::reference::BroadcastParams, rows, length, steps, starts);
OPKIT_FIELDS(opkit::kernels::ScaleGrid, outer, length, inner, block);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

inline void emit_map(std::string_view function, const kernels::reference::MapParams& params, EmitContext& ctx) {
  ctx.call("opkit/kernels/reference/elementwise.hpp",
           format("reference::map_elements<reference::fn::{}>", function),
           {ctx.define(params), ctx.in(0), ctx.out(0)});
}

/// `Base` computes with `fn::Function`.
template <class Base, Symbol Function>
struct Mapping : Base {
  static void emit(const typename Base::Params& params, EmitContext& ctx) {
    emit_map(Function.text(), params, ctx);
  }
};

template <class Base, Symbol Function>
struct Zipping : Base {
  static void emit(const typename Base::Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/elementwise.hpp",
             format("reference::zip_elements<reference::fn::{}>", Function.text()),
             {ctx.define(params), ctx.in(0), ctx.in(1), ctx.out(0)});
  }
};

struct Clip : ClipKernel {
  static Status emit(const ops::Clip&, EmitContext& ctx) {
    for (const std::int64_t k : {ops::Clip::min, ops::Clip::max}) {
      if (ctx.has_input(k) && !ctx.is_constant(k)) return unsupported("its bounds are not constant");
    }
    emit_map("clip", params_of(ctx), ctx);
    return {};
  }
};

struct Where : WhereKernel {
  static void emit(const Params& params, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/elementwise.hpp", "reference::select_elements",
             {ctx.define(params), ctx.in(0, "reference::Flag"), ctx.in(1), ctx.in(2), ctx.out(0)});
  }
};

/// Only the casts that the language defines for every element.
struct Cast : CastKernel {
  static Status emit(const Params& params, EmitContext& ctx) {
    if (is_float(params.from) && !is_float(params.to) && params.to != boolean)
      return unsupported("firmware does not cast {} to {}", params.from, params.to);
    emit_map(format("convert_to<{}>", cpp_type_of(params.to)), {params.count, {}}, ctx);
    return {};
  }
};

inline Status emit_quantizer(std::string_view function, const kernels::ScaleGrid& grid, DType real, DType level,
                             EmitContext& ctx) {
  if (real != f32 || ctx.input(1).dtype != f32 || bits_of(level) > 16)
    return unsupported("firmware converts only between f32 and integers of 8 or 16 bits");
  ctx.call("opkit/kernels/reference/quantize.hpp", format("{}<{}>", function, cpp_type_of(level)),
           {ctx.define(grid), ctx.in(0), ctx.in(1), ctx.in(2), ctx.out(0)});
  return {};
}

struct Quantize : QuantizeKernel {
  static Status emit(const Params& params, EmitContext& ctx) {
    if (params.precision != f32) return unsupported("it divides in {}, needs f32", params.precision);
    return emit_quantizer("plain_quantize", params.grid, ctx.input(0).dtype, ctx.output(0).dtype, ctx);
  }
};

struct Dequantize : DequantizeKernel {
  static Status emit(const kernels::ScaleGrid& grid, EmitContext& ctx) {
    return emit_quantizer("plain_dequantize", grid, ctx.output(0).dtype, ctx.input(0).dtype, ctx);
  }
};

using Numbers = Elements<float, std::int32_t, std::int64_t>;

// These name each function once, so that the host and the firmware cannot differ.
#define OPKIT_MAP(Op, function) Mapping<MapKernel<ops::Op, fn::function, OnlyFloat>, #function>
#define OPKIT_ZIP(Op, function, Types) Zipping<ZipKernel<ops::Op, fn::function, Types>, #function>

using unary_kernels =
    backend<OPKIT_MAP(Abs, abs), OPKIT_MAP(Neg, negate), OPKIT_MAP(Sign, sign), OPKIT_MAP(Floor, floor),
            OPKIT_MAP(Ceil, ceil), OPKIT_MAP(Round, round), OPKIT_MAP(Reciprocal, reciprocal),
            OPKIT_MAP(Sqrt, sqrt), OPKIT_MAP(Exp, exp), OPKIT_MAP(Log, log), OPKIT_MAP(Erf, erf),
            OPKIT_MAP(Sin, sin), OPKIT_MAP(Cos, cos), OPKIT_MAP(Atan, atan), OPKIT_MAP(Tanh, tanh),
            OPKIT_MAP(Relu, relu), OPKIT_MAP(LeakyRelu, leaky_relu), OPKIT_MAP(Elu, elu),
            OPKIT_MAP(Sigmoid, sigmoid), OPKIT_MAP(HardSigmoid, hard_sigmoid), OPKIT_MAP(HardSwish, hard_swish),
            OPKIT_MAP(Softplus, softplus), Mapping<ExactGeluKernel, "gelu">,
            Mapping<MapKernel<ops::Not, fn::invert, OnlyBool>, "invert">, Clip>;

using binary_kernels =
    backend<OPKIT_ZIP(Add, add, Numbers), OPKIT_ZIP(Sub, subtract, Numbers), OPKIT_ZIP(Mul, multiply, Numbers),
            OPKIT_ZIP(Div, divide, OnlyFloat), OPKIT_ZIP(PRelu, prelu, OnlyFloat),
            OPKIT_ZIP(Equal, equal, Numbers), OPKIT_ZIP(Less, less, Numbers),
            OPKIT_ZIP(Greater, greater, Numbers), OPKIT_ZIP(LessOrEqual, at_most, OnlyFloat),
            OPKIT_ZIP(GreaterOrEqual, at_least, OnlyFloat), OPKIT_ZIP(And, both, OnlyBool),
            OPKIT_ZIP(Or, either, OnlyBool), Zipping<PairKernel<ops::Min, fn::min>, "min">,
            Zipping<PairKernel<ops::Max, fn::max>, "max">, Zipping<PowerKernel, "power">, Where>;

#undef OPKIT_MAP
#undef OPKIT_ZIP

using elementwise_kernels = backend<unary_kernels, binary_kernels, Cast, Quantize, Dequantize>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
