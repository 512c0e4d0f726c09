// DynamicQuantizeLSTM, as the float layer on the numbers that the quantized operands stand for.
#pragma once

#include <algorithm>

#include "opkit/cpu/reference/recurrent.hpp"
#include "opkit/kernels/reference/quantize.hpp"
#include "opkit/ops/microsoft/quantized_product.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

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
    const kernels::PlainLayer& layer = params.layer;
    OPKIT_TRY(check_sequence_lengths(ctx, layer.steps));
    const auto* lengths = ctx.in<std::int32_t>(Op::sequence_lens);
    const bool is_cut = lengths != nullptr && layer.batch > 0;
    const std::int64_t used =
        layer.x_at(is_cut ? *std::max_element(lengths, lengths + layer.batch) : layer.steps, 0);

    auto* x = ctx.scratch<float>(params.x);
    std::copy_n(ctx.in<float>(Op::X), used, x);
    round_to_bytes(x, used);
    const float* w = dequantize_transposed(ctx, Op::W, Op::W_scale, ctx.scratch<float>(params.w));
    const float* r = dequantize_transposed(ctx, Op::R, Op::R_scale, ctx.scratch<float>(params.r));
    return run_layer<float>(layer, x, w, r, ctx, &round_to_bytes);
  }

 private:
  static void round_to_bytes(float* numbers, std::int64_t count) {
    const auto range = kernels::DynamicRange::of(numbers, count);
    for (std::int64_t k = 0; k < count; ++k) numbers[k] = range.rounded(numbers[k]);
  }

  static const float* dequantize_transposed(const RunContext& ctx, std::int64_t input, std::int64_t scale,
                                            float* room) {
    const Tensor& levels = ctx.input(input);
    const std::int64_t depth = levels.shape[1];
    const std::int64_t columns = levels.shape[2];
    for (std::int64_t row = 0; row < levels.shape[0] * columns; ++row) {
      const std::int64_t direction = row / columns;
      const std::int64_t parameter = ctx.input(scale).rank() == 2 ? row : direction;
      const std::int64_t zero_point = read_integer(ctx.input(scale + 1), parameter);
      for (std::int64_t k = 0; k < depth; ++k) {
        const std::int64_t level = read_integer(levels, (direction * depth + k) * columns + row % columns);
        room[row * depth + k] = static_cast<float>(level - zero_point) * ctx.in<float>(scale)[parameter];
      }
    }
    return room;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
