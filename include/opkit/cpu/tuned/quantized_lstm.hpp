// DynamicQuantizeLSTM on the SIMD float layer, with its weights dequantized and packed once.
#pragma once

#include <algorithm>

#include "opkit/cpu/reference/quantized_lstm.hpp"
#include "opkit/cpu/tuned/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdQuantizedLstmKernel : SimdRecurrentKernel {
  using Op = ops::microsoft::DynamicQuantizeLSTM;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "quantized_lstm.simd";

  struct Params {
    kernels::PlainLayer layer;
    SimdRecurrentKernel::Params floats;
    std::int64_t rounded_x;  ///< Its offset in the scratch.
  };

  static Status accepts(const Op& op, const NodeView& node, const KernelOptions& options) {
    for (const std::int64_t k : {Op::W_scale, Op::W_zero_point, Op::R_scale, Op::R_zero_point}) {
      if (node.constant(k) == nullptr) return unsupported("input {} is not constant", k);
    }
    // The op rounds the states of a batch together, with reversed sequences lined up at their own ends. The
    // SIMD layer lines them up by step.
    if (node.has_input(Op::sequence_lens) && op.direction != Op::Direction::forward)
      return unsupported("it reverses sequences of several lengths");
    return SimdRecurrentKernel::accepts(op, node, options);
  }

  static Status pack(const Op&, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(const Tensor w, float_weights(ctx, Op::W, Op::W_scale));
    OPKIT_TRY_ASSIGN(const Tensor r, float_weights(ctx, Op::R, Op::R_scale));
    return pack_weights(Cell::lstm, w, r, ctx);
  }

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const kernels::PlainLayer layer = plain_layer_of(op, ctx.input(Op::R).shape[1], ctx);
    return Params{layer, plan(layer, *op.functions(), Cell::lstm, ctx),
                  ctx.request_scratch<float>(ctx.input(Op::X).size())};
  }

  static Status run(const Params& params, RunContext& ctx) {
    OPKIT_TRY(check_sequence_lengths(ctx, params.layer.steps));
    auto* x = ctx.scratch<float>(params.rounded_x);
    std::fill_n(x, ctx.input(Op::X).size(), 0.0F);  // steps that no sequence reaches are projected too
    run_directions(params.floats, round_lstm_input(ctx, params.layer, x), ctx, &round_to_bytes);
    return {};
  }

 private:
  static Result<Tensor> float_weights(const NodeView& node, std::int64_t input, std::int64_t scale) {
    const Tensor& levels = *node.constant(input);
    OPKIT_TRY_ASSIGN(Tensor weights,
                     Tensor::allocate(f32, {levels.shape[0], levels.shape[2], levels.shape[1]}));
    dequantize_lstm_weights(levels, *node.constant(scale), *node.constant(scale + 1),
                            weights.writable<float>());
    return weights;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
