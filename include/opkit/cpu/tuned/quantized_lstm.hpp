// DynamicQuantizeLSTM on the SIMD layer, with both of its products in integers.
#pragma once

#include <algorithm>

#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/cpu/reference/quantized_lstm.hpp"
#include "opkit/cpu/tuned/recurrent.hpp"
#include "opkit/kernels/integer/product.hpp"
#include "opkit/kernels/integer/quantize.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct SimdQuantizedLstmKernel : SimdRecurrentKernel {
  using Op = ops::microsoft::DynamicQuantizeLSTM;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "quantized_lstm.simd";

  struct Params {
    kernels::PlainLayer layer;
    SimdRecurrentKernel::Params cells;
    kernels::IntegerProductParams input_product;  ///< For all steps.
    kernels::IntegerProductParams state_product;
    // Offsets in the scratch.
    std::int64_t input_levels = 0;
    std::int64_t state_levels = 0;
    std::int64_t product_scratch = 0;
  };

  static Status accepts(const Op& op, const NodeView& node, const KernelOptions& options) {
    for (const std::int64_t k : {Op::W_scale, Op::W_zero_point, Op::R_scale, Op::R_zero_point}) {
      if (node.constant(k) == nullptr) return unsupported("input {} is not constant", k);
    }
    if (op.layout != 0) return unsupported("its batch comes first");
    // The op rounds the states of a batch together, with reversed sequences lined up at their own ends. The
    // SIMD layer lines them up by step.
    if (node.has_input(Op::sequence_lens) && op.direction != Op::Direction::forward)
      return unsupported("it reverses sequences of several lengths");
    return SimdRecurrentKernel::accepts(op, node, options);
  }

  /// W and R of the first direction, and then of the second.
  static Status pack(const Op&, PackContext& ctx) {
    for (std::int64_t direction = 0; direction < ctx.constant(Op::W)->shape[0]; ++direction) {
      OPKIT_TRY(pack_matrix(ctx, Op::W, Op::W_scale, direction, ctx.constant(Op::B)));
      OPKIT_TRY(pack_matrix(ctx, Op::R, Op::R_scale, direction, nullptr));
    }
    for (const std::int64_t k : {Op::W, Op::R, Op::B}) ctx.release(k);
    return {};
  }

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    const kernels::PlainLayer layer = plain_layer_of(op, ctx.input(Op::R).shape[1], ctx);
    Params params{
        layer, plan(layer, *op.functions(), Cell::lstm, ctx),
        product_for(ctx.target(), ctx.input(Op::W), ctx.input(Op::W_zero_point), layer.steps * layer.batch),
        product_for(ctx.target(), ctx.input(Op::R), ctx.input(Op::R_zero_point), layer.batch)};
    params.input_levels = ctx.request_scratch(ctx.input(Op::X).size());
    params.state_levels = ctx.request_scratch(layer.batch * layer.hidden);
    const auto scratch_for = [&](const kernels::IntegerProductParams& product) {
      return product.output_pixels() > 0 ? integer_scratch_size(product, ctx.workers()) : 0;
    };
    params.product_scratch =
        ctx.request_scratch(std::max(scratch_for(params.input_product), scratch_for(params.state_product)));
    return params;
  }

  static Status run(const Params& params, RunContext& ctx) {
    OPKIT_TRY(check_sequence_lengths(ctx, params.layer.steps));
    const std::int64_t used = used_lstm_inputs(ctx, params.layer);
    auto* levels = ctx.scratch<std::uint8_t>(params.input_levels);
    const Quantized x = quantize(ctx, ctx.in<float>(Op::X), used, levels);
    std::fill(levels + used, levels + ctx.input(Op::X).size(),
              0);  // steps that no sequence reaches are projected too
    for (std::int64_t direction = 0; direction < params.layer.directions; ++direction) {
      const Products products(params, x, direction, ctx);
      run_direction(params.cells, direction, {.products = &products}, ctx);
    }
    return {};
  }

 private:
  struct Quantized {
    const std::uint8_t* levels;
    kernels::DynamicRange range;
  };

  static Quantized quantize(const RunContext& ctx, const float* x, std::int64_t count, std::uint8_t* levels) {
    const kernels::QuantizeParams params{simd::integer_target(ctx.target()), count};
    const kernels::DynamicRange range = kernels::dynamic_range(params, x);
    kernels::quantize(params, {range.scale, range.zero_point}, x, levels, ctx.executor());
    return {levels, range};
  }

  class Products final : public kernels::GateProducts {
   public:
    Products(const Params& params, Quantized x, std::int64_t direction, const RunContext& ctx)
        : params_(params), x_(x), direction_(direction), ctx_(ctx) {}

    void project_inputs(std::int64_t first, std::int64_t count, float* gates) const override {
      kernels::IntegerProductParams product = params_.input_product;
      product.x.input = product.x.output = count * params_.layer.batch;
      multiply(product, {x_.levels + params_.layer.x_at(first, 0), x_.range}, 0, nullptr, gates);
    }

    void add_state(const float* state, float* gates) const override {
      const std::int64_t count = params_.layer.batch * params_.layer.hidden;
      const Quantized h = quantize(ctx_, state, count, ctx_.scratch<std::uint8_t>(params_.state_levels));
      multiply(params_.state_product, h, 1, gates, gates);
    }

   private:
    void multiply(const kernels::IntegerProductParams& product, Quantized rows, std::int64_t matrix,
                  const float* residual, float* gates) const {
      kernels::integer_product(product,
                               {.input = rows.levels,
                                .packed_weights = ctx_.packed<std::byte>(2 * direction_ + matrix),
                                .input_zero_point = rows.range.zero_point,
                                .input_scale = rows.range.scale,
                                .residual = residual,
                                .output = gates,
                                .scratch = ctx_.scratch(params_.product_scratch)},
                               ctx_.executor());
    }

    const Params& params_;
    Quantized x_;
    std::int64_t direction_;
    const RunContext& ctx_;
  };

  static kernels::IntegerProductParams product_for(simd::Target target, const Tensor& weights,
                                                   const Tensor& zero_points, std::int64_t rows) {
    const std::uint8_t* zeros = bytes_of(zero_points);
    kernels::IntegerProductParams product{
        .target = simd::integer_target(target),
        .uses_optional_dot = simd::has_optional_dot(target),
        .input_channels = weights.shape[1],
        .output_channels = weights.shape[2],
        .has_wide_weights =
            std::count(zeros, zeros + zero_points.size(), middle_byte(weights.dtype)) < zero_points.size(),
        .epilogue = {.result = kernels::IntegerEpilogue::Result::floats}};
    product.x.input = product.x.output = rows;
    return product;
  }

  /// The zero points are the input after the scales. `biases` has those of both products, or is null.
  static Status pack_matrix(PackContext& ctx, std::int64_t input, std::int64_t scale, std::int64_t direction,
                            const Tensor* biases) {
    const Tensor& weights = *ctx.constant(input);
    const Tensor& scales = *ctx.constant(scale);
    const Tensor& zero_points = *ctx.constant(scale + 1);
    const std::int64_t columns = weights.shape[2];
    const auto constants = [&](std::int64_t column) {
      const std::int64_t parameter = scales.rank() == 2 ? direction * columns + column : direction;
      const auto bias = [&](std::int64_t k) {
        return biases->at<float>((2 * direction + k) * columns + column);
      };
      return kernels::FilterConstants{.zero_point = bytes_of(zero_points)[parameter],
                                      .multiplier = scales.at<float>(parameter),
                                      .shift = biases != nullptr ? bias(0) + bias(1) : 0};
    };
    const kernels::IntegerProductParams product = product_for(ctx.options.target, weights, zero_points, 1);
    OPKIT_TRY_ASSIGN(std::byte * packed, ctx.add_packed<std::byte>(packed_integer_weights_size(product)));
    pack_integer_weights(product,
                         {.bytes = bytes_of(weights) + direction * weights.shape[1] * columns,
                          .flip = flip_of(weights.dtype),
                          .filter_step = 1,
                          .channel_step = columns,
                          .constants = constants},
                         packed);
    return {};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
