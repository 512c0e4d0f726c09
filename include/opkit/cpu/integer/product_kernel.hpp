// Binds integer products to their SIMD kernel.
#pragma once

#include <algorithm>
#include <cmath>

#include "opkit/cpu/integer/product.hpp"
#include "opkit/cpu/tuned/matrix_stack.hpp"
#include "opkit/cpu/window.hpp"
#include "opkit/kernels/integer/product.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct IntegerProductKernel {
  using Op = IntegerProduct;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "product.integer";
  static constexpr KernelTraits traits{.in_place_of = Op::Z};

  static Status pack(const Op& op, PackContext& ctx) {
    const Tensor& w = *ctx.constant(Op::W);
    const TensorView any_input(ctx.input(Op::X).dtype, Ints(w.rank(), 1), nullptr);
    const kernels::IntegerProductParams params = params_for(op, ctx.options.target, any_input, w.shape);
    const Filters filters(ctx);
    const auto constants = [&](std::int64_t filter) {
      const std::int64_t moved =
          op.epilogue.result == Op::Output::levels ? std::llround(filters.shift_in_sums(filter)) : 0;
      return kernels::FilterConstants{static_cast<std::uint8_t>(filters.zero_point(filter)),
                                      static_cast<std::int32_t>(filters.bias(filter) + moved),
                                      static_cast<float>(filters.multipliers[filter]),
                                      static_cast<float>(filters.shifts[filter])};
    };
    const bool filters_lead = op.filter_axis() == 0;
    const kernels::IntegerWeights weights{.bytes = bytes_of(w),
                                          .flip = flip_of(w.dtype),
                                          .filter_step = filters_lead ? w.size() / params.output_channels : 1,
                                          .channel_step = filters_lead ? params.taps() : params.output_channels,
                                          .constants = constants};
    OPKIT_TRY_ASSIGN(std::byte * packed, ctx.add_packed<std::byte>(packed_integer_weights_size(params)));
    pack_integer_weights(params, weights, packed);
    for (std::int64_t k = Op::W; k <= Op::shifts; ++k) ctx.release(k);
    return {};
  }

  static Result<kernels::IntegerProductParams> prepare(const Op& op, PrepareContext& ctx) {
    const kernels::IntegerProductParams params =
        params_for(op, ctx.target(), ctx.input(Op::X), ctx.input(Op::W).shape);
    ctx.request_scratch(integer_scratch_size(params, ctx.workers()));
    return params;
  }

  static void run(const kernels::IntegerProductParams& params, RunContext& ctx) {
    const kernels::IntegerOperands operands{
        .input = bytes_of(ctx.input(Op::X)),
        .packed_weights = ctx.packed<std::byte>(0),
        .input_zero_point = stored_zero_point(ctx, Op::x_zero_point),
        .input_scale = ctx.has_input(Op::x_scale) ? *ctx.in<float>(Op::x_scale) : 1,
        .residual = ctx.has_input(Op::Z) ? ctx.input(Op::Z).data : nullptr,
        .output = ctx.out<void>(0),
        .scratch = ctx.scratch()};
    kernels::integer_product(params, operands, ctx.executor());
  }

 private:
  /// For an input of this shape.
  static kernels::IntegerProductParams params_for(const Op& op, simd::Target target, const TensorView& x,
                                                  Span<std::int64_t> w) {
    kernels::IntegerProductParams result{.target = simd::integer_target(target),
                                         .uses_optional_dot = simd::has_optional_dot(target),
                                         .input_channels = w[1 - op.filter_axis()],
                                         .output_channels = w[op.filter_axis()],
                                         .input_flip = flip_of(x.dtype),
                                         .has_wide_weights = op.has_wide_weights,
                                         .epilogue = op.epilogue};
    if (!op.conv) {
      result.x.input = result.x.output = x.size() / result.input_channels;
      return result;
    }
    const ImageAxes window = image_axes(op.conv->axes(to_dims(x.shape), to_dims(w)));
    result.images = x.shape.front();
    if (window.size() == 2) result.y = window.front();
    result.x = window.back();
    result.groups = op.conv->group;
    result.input_channels *= op.conv->group;
    return result;
  }
};

/// For right operands that are not constant, or not one matrix. Each is packed as its turn comes.
struct BatchedIntegerMatMulKernel {
  using Op = ops::MatMulInteger;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "matmul.integer";

  struct Params {
    kernels::IntegerProductParams product;
    std::int64_t packed_offset;
  };

  static Status accepts(const Op& /*op*/, const NodeView& node, const KernelOptions& /*options*/) {
    for (const Op::Input k : {Op::a_zero_point, Op::b_zero_point}) {
      if (node.has_input(k) && !ops::is_per_tensor(node.input(k)))
        return unsupported("needs one zero point for each operand");
    }
    return {};
  }

  static Result<Params> prepare(const Op& /*op*/, PrepareContext& ctx) {
    const Tensor& a = ctx.input(Op::A);
    const Tensor& b = ctx.input(Op::B);
    const std::int64_t rows = a.rank() > 1 ? a.shape[a.rank() - 2] : 1;
    const kernels::IntegerProductParams product{.target = simd::integer_target(ctx.target()),
                                                .uses_optional_dot = simd::has_optional_dot(ctx.target()),
                                                .x = {.input = rows, .output = rows},
                                                .input_channels = a.shape.back(),
                                                .output_channels = b.rank() > 1 ? b.shape.back() : 1,
                                                .input_flip = flip_of(a.dtype)};
    if (product.input_channels == 0) return Params{product, 0};
    ctx.request_scratch(integer_scratch_size(product, ctx.workers()));
    return Params{product, ctx.request_scratch(packed_integer_weights_size(product))};
  }

  static void run(const Params& params, RunContext& ctx) {
    const Tensor& a = ctx.input(Op::A);
    const Tensor& b = ctx.input(Op::B);
    kernels::IntegerProductParams product = params.product;
    const std::int64_t rows = product.x.output;
    const std::int64_t depth = product.input_channels;
    const std::int64_t columns = product.output_channels;
    if (depth == 0) {
      std::fill_n(ctx.out<std::int32_t>(0), ctx.output(0).size(), 0);
      return;
    }
    const kernels::FilterConstants constants{.zero_point = stored_zero_point(ctx, Op::b_zero_point)};
    const auto for_any_filter = [&](std::int64_t /*filter*/) { return constants; };
    product.has_wide_weights = constants.zero_point != middle_byte(b.dtype);
    std::byte* packed = ctx.scratch(params.packed_offset);
    std::int64_t packed_matrix = -1;
    for (std::int64_t index = 0, count = ctx.output(0).size() / (rows * columns); index < count; ++index) {
      const std::int64_t right = matrix_for(index, b, a);
      if (std::exchange(packed_matrix, right) != right)
        pack_integer_weights(
            product, {bytes_of(b) + right * depth * columns, flip_of(b.dtype), 1, columns, for_any_filter},
            packed);
      kernels::integer_product(product,
                               {.input = bytes_of(a) + matrix_for(index, a, b) * rows * depth,
                                .packed_weights = packed,
                                .input_zero_point = stored_zero_point(ctx, Op::a_zero_point),
                                .output = ctx.out<std::int32_t>(0) + index * rows * columns,
                                .scratch = ctx.scratch()},
                               ctx.executor());
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
