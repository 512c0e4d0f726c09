// The kernel of RNN, GRU and LSTM.
#pragma once

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/recurrent.hpp"
#include "opkit/ops/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Asks for the first scratch too.
template <class Op>
kernels::PlainLayer plain_layer_of(const Op& op, std::int64_t hidden, PrepareContext& ctx) {
  const Ints& x = ctx.input(Op::X).shape;
  kernels::PlainLayer layer{Op::gate_count,
                            x[op.layout],
                            x[1 - op.layout],
                            x[2],
                            hidden,
                            op.direction_count(),
                            op.direction == Op::Direction::reverse,
                            op.layout == 1,
                            op.clip.value_or(-1)};
  const ops::GateFunctions functions = *op.functions();
  const std::int64_t each = functions.size() / layer.directions;
  for (std::int64_t k = 0; k < functions.size(); ++k)
    layer.functions[to_size(k / each) * kernels::PlainLayer::most_functions + to_size(k % each)] = functions[k];
  if constexpr (requires { op.linear_before_reset; }) layer.linear_before_reset = op.linear_before_reset;
  if constexpr (requires { op.input_forget; }) layer.input_forget = op.input_forget;
  ctx.request_scratch(byte_size(ctx.input(Op::X).dtype, layer.scratch_size()));
  return layer;
}

inline Status check_sequence_lengths(const KernelContext& ctx, std::int64_t steps) {
  constexpr std::int64_t k = ops::Recurrent::sequence_lens;
  if (!ctx.has_input(k)) return {};
  for (const std::int32_t length :
       Span<std::int32_t>::of(ctx.input(k).as<std::int32_t>(), ctx.input(k).size())) {
    if (length < 0 || length > steps)
      return invalid("a sequence has the length {}, expected 0 to {}", length, steps);
  }
  return {};
}

/// A quantized layer supplies X, W and R in its own way.
template <class T>
Status run_layer(const kernels::PlainLayer& layer, const T* x, const T* w, const T* r, RunContext& ctx,
                 void (*round_state)(T*, std::int64_t) = nullptr) {
  using Op = ops::Recurrent;
  OPKIT_TRY(check_sequence_lengths(ctx, layer.steps));
  kernels::plain_layer<T>(layer,
                          {x, w, r, ctx.in<T>(Op::B), ctx.in<std::int32_t>(Op::sequence_lens),
                           ctx.in<T>(Op::initial_h), ctx.in<T>(Op::initial_c), ctx.in<T>(Op::P), round_state},
                          {ctx.out<T>(Op::Y), ctx.out<T>(Op::Y_h), ctx.out<T>(Op::Y_c)}, ctx.scratch<T>());
  return {};
}

struct RecurrentKernel {
  using Ops = ops::recurrent_layers;
  static constexpr std::string_view name = "recurrent";
  static constexpr InputTypes types{f32 | f64};

  static Result<kernels::PlainLayer> prepare(const auto& op, PrepareContext& ctx) {
    return plain_layer_of(op, ctx.input(ops::Recurrent::R).shape[2], ctx);
  }

  static Status run(const kernels::PlainLayer& layer, RunContext& ctx) {
    return Elements<float, double>::select(ctx.input(0).dtype, [&]<class T>() {
      return run_layer<T>(layer, ctx.in<T>(0), ctx.in<T>(1), ctx.in<T>(2), ctx);
    });
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
