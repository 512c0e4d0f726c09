// Firmware's convolutions, products, pools and recurrent layers.
#pragma once

#include "opkit/cpu/firmware/common.hpp"
#include "opkit/cpu/reference/conv.hpp"
#include "opkit/cpu/reference/matmul.hpp"
#include "opkit/cpu/reference/pool.hpp"
#include "opkit/cpu/reference/recurrent.hpp"
#include "opkit/ops/variadic.hpp"

OPKIT_FIELDS(opkit::kernels::ImageAxis, input, output, kernel, stride, dilation, pad_before, pad_after);
OPKIT_FIELDS(opkit::kernels::PlainWindow, axes, rank, channels_last, images);
OPKIT_FIELDS(opkit::kernels::PlainConv, window, transposed, groups, group_channels, group_filters);
OPKIT_FIELDS(opkit::kernels::PlainPool, window, channels, p, counts_padding, column_major_index);
OPKIT_FIELDS(opkit::kernels::PlainProduct, rows, depth, columns, a_transposed, b_transposed, stack);
OPKIT_ENUMERATORS(opkit::GateFunction::Kind, relu, tanh, sigmoid, affine, leaky_relu, thresholded_relu,
                  scaled_tanh, hard_sigmoid, elu, softsign, softplus);
OPKIT_FIELDS(opkit::GateFunction, kind, alpha, beta);
OPKIT_FIELDS(opkit::kernels::PlainLayer, gate_count, steps, batch, input_size, hidden, directions, only_reverse,
             batch_first, clip, functions, linear_before_reset, input_forget);

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

struct Conv : ConvKernel {
  static constexpr InputTypes types{f32};

  static void emit(const kernels::PlainConv& conv, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/conv.hpp", "plain_conv<float>",
             {ctx.define(conv), ctx.in(0), ctx.in(1), ctx.in(2), ctx.out(0), EmitContext::executor()});
  }
};

struct MatMul : MatMulKernel {
  static constexpr InputTypes types{f32};

  static void emit(const kernels::PlainProduct& product, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/matmul.hpp", "plain_product<float>",
             {ctx.define(product), ctx.in(0), ctx.in(1), ctx.out(0), EmitContext::executor()});
  }
};

/// Leaves each Gemm its product alone. Mul and Add do the rest in place, with code that most models have
/// anyway.
struct SplitGemm {
  using Ops = registry<ops::Gemm>;
  using Parts = registry<ops::Add, ops::Mul>;

  static bool is_bare(const ops::Gemm& op, const NodeView& node) {
    return op.alpha == 1 && !node.has_input(ops::Gemm::C);
  }

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    const auto* op = node.as<ops::Gemm>();
    if (op == nullptr || node.input(0).dtype != f32 || is_bare(*op, node)) return {};
    const auto times = [&](const Value* value, float factor) {
      return factor == 1 ? value : b.add(ops::Mul{}, {value, b.add_scalar(f32, factor)});
    };
    const Value* product =
        times(b.add(ops::Gemm{.transA = op->transA, .transB = op->transB}, node.inputs.first(2)), op->alpha);
    if (!node.has_input(ops::Gemm::C) || op->beta == 0) return b.replace(product);
    return b.replace(b.add(ops::Add{}, {product, times(node.operand(ops::Gemm::C), op->beta)}));
  }
};

struct BareGemm : GemmKernel {
  static constexpr InputTypes types{f32};

  static Status accepts(const ops::Gemm& op, const NodeView& node, const KernelOptions&) {
    return SplitGemm::is_bare(op, node) ? Status() : unsupported("it scales or adds");
  }

  static void emit(const Params& params, EmitContext& ctx) { MatMul::emit(params.product, ctx); }
};

struct MaxPool : MaxPoolKernel {
  static void emit(const kernels::PlainPool& pool, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/pool.hpp", for_input_type("plain_max_pool", ctx),
             {ctx.define(pool), ctx.in(0), ctx.out(0), ctx.out(1)});
  }
};

struct AveragePool : AveragePoolKernel {
  static void emit(const kernels::PlainPool& pool, EmitContext& ctx) {
    ctx.call("opkit/kernels/reference/pool.hpp", "plain_average_pool",
             {ctx.define(pool), ctx.in(0), ctx.out(0)});
  }
};

struct Recurrent : RecurrentKernel {
  static Status emit(const kernels::PlainLayer& layer, EmitContext& ctx) {
    using Op = ops::Recurrent;
    if (ctx.has_input(Op::sequence_lens) && !ctx.is_constant(Op::sequence_lens))
      return unsupported("its sequence lengths are not constant");
    OPKIT_TRY(check_sequence_lengths(ctx, layer.steps));
    const std::string inputs =
        join({ctx.in(Op::X), ctx.in(Op::W), ctx.in(Op::R), ctx.in(Op::B), ctx.in(Op::sequence_lens),
              ctx.in(Op::initial_h), ctx.in(Op::initial_c), ctx.in(Op::P)});
    const std::string outputs = join({ctx.out(Op::Y), ctx.out(Op::Y_h), ctx.out(Op::Y_c)});
    ctx.call("opkit/kernels/reference/recurrent.hpp", for_input_type("plain_layer", ctx),
             {ctx.define(layer), "{" + inputs + "}", "{" + outputs + "}",
              ctx.scratch(cpp_type_of(ctx.input(0).dtype))});
    return {};
  }
};

using network_kernels = backend<SplitGemm, Conv, MatMul, BareGemm, MaxPool, AveragePool, Recurrent>;

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
