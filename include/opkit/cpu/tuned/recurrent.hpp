// The SIMD kernel of RNN, GRU and LSTM, for layers with constant weights and the usual cells.
#pragma once

#include <array>
#include <optional>

#include "opkit/cpu/reference/recurrent.hpp"
#include "opkit/kernels/recurrent.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdRecurrentKernel {
  using Ops = registry<ops::RNN, ops::GRU, ops::LSTM>;
  using Layer = ops::Recurrent;
  static constexpr std::string_view name = "recurrent.simd";
  static constexpr InputTypes types{f32};

  struct Params {
    std::int64_t directions = 1;
    std::array<kernels::RecurrentParams, 2> runs{};
    std::int64_t direction_stride = 0;  ///< in Y and in the states
    std::int64_t scratch = 0;
  };

  static Status accepts(const auto& op, const NodeView& node, const KernelOptions&) {
    if constexpr (requires { op.input_forget; }) {
      if (op.input_forget) return unsupported("its gates are coupled");
    }
    if (op.clip || node.has_input(Layer::P)) return unsupported("it clips, or has peepholes");
    OPKIT_TRY_ASSIGN(const ops::GateFunctions functions, op.functions());
    return check(functions, node);
  }

  static Status pack(const auto& op, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(const Tensor w, ctx.constant(Layer::W)->aligned());
    OPKIT_TRY_ASSIGN(const Tensor r, ctx.constant(Layer::R)->aligned());
    return pack_weights(cell_of(op), w, r, ctx);
  }

  static Result<Params> prepare(const auto& op, PrepareContext& ctx) {
    return plan(plain_layer_of(op, ctx.input(Layer::R).shape[2], ctx), *op.functions(), cell_of(op), ctx);
  }

  static Status run(const Params& params, RunContext& ctx) {
    OPKIT_TRY(check_sequence_lengths(ctx, params.runs[0].steps));
    for (std::int64_t direction = 0; direction < params.directions; ++direction)
      run_direction(params, direction, {.x = ctx.in<float>(Layer::X), .packed = ctx.packed<float>(direction)},
                    ctx);
    return {};
  }

 protected:
  /// `operands` has what the products need, and gets the rest here.
  static void run_direction(const Params& params, std::int64_t direction, kernels::RecurrentOperands operands,
                            RunContext& ctx) {
    const auto part = [&](auto* data) {
      return data != nullptr ? data + direction * params.direction_stride : nullptr;
    };
    operands.lengths = ctx.in<std::int32_t>(Layer::sequence_lens);
    operands.initial_h = part(ctx.in<float>(Layer::initial_h));
    operands.initial_c = part(ctx.in<float>(Layer::initial_c));
    operands.y = part(ctx.out<float>(Layer::Y));
    operands.final_h = part(ctx.out<float>(Layer::Y_h));
    operands.final_c = part(ctx.out<float>(Layer::Y_c));
    kernels::run_recurrent(params.runs[to_size(direction)], operands, ctx.scratch<float>(params.scratch),
                           ctx.executor());
  }

  using Cell = kernels::CellKind;
  static Cell cell_of(const ops::RNN&) { return Cell::rnn; }
  static Cell cell_of(const ops::GRU& op) {
    return op.linear_before_reset ? Cell::gru_linear_before_reset : Cell::gru;
  }
  static Cell cell_of(const ops::LSTM&) { return Cell::lstm; }

  static std::optional<simd::Activation> activation_for(const ops::GateFunction& function) {
    using From = ops::GateFunction::Kind;
    using To = simd::Activation::Kind;
    switch (function.kind) {
      case From::relu: return simd::Activation::relu();
      case From::tanh: return simd::Activation{To::tanh};
      case From::sigmoid: return simd::Activation{To::sigmoid};
      case From::leaky_relu: return simd::Activation{To::leaky_relu, function.alpha};
      case From::hard_sigmoid: return simd::Activation{To::hard_sigmoid, function.alpha, function.beta};
      case From::elu: return simd::Activation{To::elu, function.alpha};
      default: return std::nullopt;
    }
  }

  static Status check(const ops::GateFunctions& functions, const NodeView& node) {
    for (const std::int64_t k : {Layer::W, Layer::R, Layer::B}) {
      if (node.has_input(k) && (node.constant(k) == nullptr || node.constant(k)->size() == 0))
        return unsupported("input {} is empty or not constant", k);
    }
    // Without the input's rank, the op's rule has not yet looked at the weights.
    for (const Value* input : node.inputs) {
      if (input != nullptr && !input->type.has_rank) return unsupported("a rank is not known");
    }
    for (const ops::GateFunction& function : functions) {
      if (!activation_for(function)) return unsupported("it has a rare activation");
    }
    return {};
  }

  static Status pack_weights(Cell cell, const Tensor& w, const Tensor& r, PackContext& ctx) {
    OPKIT_TRY_ASSIGN(const Tensor b, ctx.has_input(Layer::B) ? ctx.constant(Layer::B)->aligned() : Tensor());
    const kernels::RecurrentParams params{
        .target = ctx.options.target, .cell = cell, .input_size = w.shape[2], .hidden_size = r.shape[2]};
    for (std::int64_t direction = 0; direction < w.shape[0]; ++direction) {
      const auto part = [&](const Tensor& weights) {
        return weights.as<float>() + direction * element_count(weights.shape.from(1));
      };
      OPKIT_TRY_ASSIGN(float* packed, ctx.add_packed<float>(kernels::RecurrentLayout(params).packed_size));
      kernels::pack_recurrent(params, part(w), part(r), ctx.has_input(Layer::B) ? part(b) : nullptr, packed);
    }
    for (const std::int64_t k : {Layer::W, Layer::R, Layer::B}) ctx.release(k);
    return {};
  }

  static Params plan(const kernels::PlainLayer& layer, const ops::GateFunctions& functions, Cell cell,
                     PrepareContext& ctx) {
    kernels::RecurrentParams run{.target = ctx.target(),
                                 .cell = cell,
                                 .steps = layer.steps,
                                 .batch = layer.batch,
                                 .input_size = layer.input_size,
                                 .hidden_size = layer.hidden,
                                 .x = {layer.x_at(1, 0), layer.x_at(0, 1)},
                                 .y = {layer.y_at(1, 0, 0), layer.y_at(0, 0, 1)},
                                 .state_stride = layer.state_at(0, 1)};
    Params params{.directions = layer.directions,
                  .direction_stride = layer.state_at(1, 0),
                  .scratch = ctx.request_scratch<float>(kernels::RecurrentLayout(run).scratch_size)};
    const std::int64_t count = functions.size() / layer.directions;
    for (std::int64_t direction = 0; direction < layer.directions; ++direction) {
      run.reverse = direction == 1 || layer.only_reverse;
      for (std::int64_t k = 0; k < count; ++k)
        run.activations[to_size(k)] = *activation_for(functions[direction * count + k]);
      params.runs[to_size(direction)] = run;
    }
    return params;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
