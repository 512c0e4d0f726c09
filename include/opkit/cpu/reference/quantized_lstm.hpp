// DynamicQuantizeLSTM, as the float layer on the numbers that the quantized operands stand for.
#pragma once

#include <algorithm>

#include "opkit/cpu/reference/recurrent.hpp"
#include "opkit/kernels/reference/quantize.hpp"
#include "opkit/ops/microsoft/quantized_product.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// Rounds each to the nearest of 256 levels that span them all.
inline void round_to_bytes(float* numbers, std::int64_t count) {
  const auto range = kernels::DynamicRange::of(numbers, count);
  for (std::int64_t k = 0; k < count; ++k) numbers[k] = range.rounded(numbers[k]);
}

/// How many elements of the input lie in steps that some sequence reaches. The lengths are checked.
inline std::int64_t used_lstm_inputs(const RunContext& ctx, const kernels::PlainLayer& layer) {
  const auto* lengths = ctx.in<std::int32_t>(ops::Recurrent::sequence_lens);
  const bool is_cut = lengths != nullptr && layer.batch > 0;
  return layer.x_at(is_cut ? *std::max_element(lengths, lengths + layer.batch) : layer.steps, 0);
}

/// Copies those to `room`, and rounds them.
inline const float* round_lstm_input(const RunContext& ctx, const kernels::PlainLayer& layer, float* room) {
  const std::int64_t used = used_lstm_inputs(ctx, layer);
  std::copy_n(ctx.in<float>(ops::Recurrent::X), used, room);
  round_to_bytes(room, used);
  return room;
}

/// Writes to `room` the float layer's weights, whose last two axes are the other way round.
inline const float* dequantize_lstm_weights(const TensorView& levels, const TensorView& scales,
                                            const TensorView& zero_points, float* room) {
  const std::int64_t depth = levels.shape[1];
  const std::int64_t columns = levels.shape[2];
  for (std::int64_t row = 0; row < levels.shape[0] * columns; ++row) {
    const std::int64_t direction = row / columns;
    const std::int64_t parameter = scales.rank() == 2 ? row : direction;
    const std::int64_t zero_point = read_integer(zero_points, parameter);
    for (std::int64_t k = 0; k < depth; ++k) {
      const std::int64_t level = read_integer(levels, (direction * depth + k) * columns + row % columns);
      room[row * depth + k] = static_cast<float>(level - zero_point) * scales.at<float>(parameter);
    }
  }
  return room;
}

struct QuantizedLstmKernel {
  using Op = ops::microsoft::DynamicQuantizeLSTM;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "quantized_lstm";
  static constexpr InputTypes types{f32};

  /// With the offset of each operand's floats in the scratch.
  struct Params {
    kernels::PlainLayer layer;
    std::int64_t x, w, r;
  };

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const kernels::PlainLayer layer = plain_layer_of(op, ctx.input(Op::R).shape[1], ctx);
    const auto room_for = [&](std::int64_t k) { return ctx.request_scratch<float>(ctx.input(k).size()); };
    return Params{layer, room_for(Op::X), room_for(Op::W), room_for(Op::R)};
  }

  static Status run(const Params& params, RunContext& ctx) {
    OPKIT_TRY(check_sequence_lengths(ctx, params.layer.steps));
    const auto weights = [&](std::int64_t levels, std::int64_t scale, std::int64_t room) {
      return dequantize_lstm_weights(ctx.input(levels), ctx.input(scale), ctx.input(scale + 1),
                                     ctx.scratch<float>(room));
    };
    const float* x = round_lstm_input(ctx, params.layer, ctx.scratch<float>(params.x));
    return run_layer<float>(params.layer, x, weights(Op::W, Op::W_scale, params.w),
                            weights(Op::R, Op::R_scale, params.r), ctx, &round_to_bytes);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
