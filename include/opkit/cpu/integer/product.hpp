// A convolution or matrix product of bytes with constant weights, with the ops that were fused into it, and its
// kernel.
#pragma once

#include <cmath>
#include <optional>

#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/cpu/tuned/per_channel.hpp"
#include "opkit/cpu/window.hpp"
#include "opkit/kernels/integer/product.hpp"
#include "opkit/ops/quantized_product.hpp"
#include "opkit/ops/rules/delegate.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// kernels/integer/product_params.hpp says what it computes. The operands from W to `shifts` are constants, and
/// those after W have one element or one for each filter. Z has the shape of the result.
struct IntegerProduct final {
  static constexpr std::string_view name = "IntegerProduct";
  enum Input : std::uint8_t {
    X,
    x_zero_point,
    W,
    w_zero_point,
    bias,
    multipliers,
    shifts,
    x_scale,
    Z,
    input_count
  };
  using Output = kernels::IntegerEpilogue::Result;

  std::optional<ops::Conv> conv{};  ///< Channels last. Without it, all axes of X but the last count as rows.
  bool transposes_w = false;        ///< For a matrix: it is [filters, depth].
  bool has_wide_weights = false;
  kernels::IntegerEpilogue epilogue{};
  DType to = i32;

  std::int64_t filter_axis() const { return conv || transposes_w ? 0 : 1; }

  void describe(Schema& s) {
    const TypeVar image = s.type(ops::eight_bit_ints);
    const TypeVar weights = s.type(ops::eight_bit_ints);
    s.input("X", image);
    s.input("x_zero_point", image).optional();
    s.input("W", weights);
    s.input("w_zero_point", weights).optional();
    s.input("bias", i32).optional();
    for (const char* input : {"multipliers", "shifts", "x_scale"}) s.input(input, f32).optional();
    s.input("Z", ops::eight_bit_ints | f32).optional();
    s.output("Y", ops::eight_bit_ints | i32 | f32);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(0, to);
    if (conv) return ops::infer_like(ctx, *conv, {ctx.operand(X), ctx.operand(W)});
    const Type& x = ctx.input(X);
    const Type& w = ctx.input(W);
    OPKIT_TRY(ops::expect_same_depth(ctx, x, x.dim(-1), w, w.dim(1 - filter_axis())));
    Dims shape = x.dims;
    shape.back() = w.dim(filter_axis());
    return ctx.set_shape(0, shape);
  }

  Dim multiply_adds(const NodeView& node) const {
    const Dims& result = node.output(0).dims;
    return product(result.first(result.size() - 1)) * node.input(W).size();
  }

  /// For an input of this shape.
  kernels::IntegerProductParams params(simd::Target target, const TensorView& x, Span<std::int64_t> w) const {
    kernels::IntegerProductParams result{.target = simd::integer_target(target),
                                         .input_channels = w[1 - filter_axis()],
                                         .output_channels = w[filter_axis()],
                                         .input_flip = flip_of(x.dtype),
                                         .has_wide_weights = has_wide_weights,
                                         .epilogue = epilogue};
    if (!conv) {
      result.x.input = result.x.output = x.size() / result.input_channels;
      return result;
    }
    const ImageAxes window = image_axes(conv->axes(to_dims(x.shape), to_dims(w)));
    result.images = x.shape.front();
    if (window.size() == 2) result.y = window.front();
    result.x = window.back();
    result.groups = conv->group;
    result.input_channels *= conv->group;
    return result;
  }
};

/// The constants of an `IntegerProduct`, filter by filter.
class Filters {
 public:
  explicit Filters(const NodeView& node)
      : multipliers(node.constant(IntegerProduct::multipliers), 1),
        shifts(node.constant(IntegerProduct::shifts), 0),
        zero_points_(node.constant(IntegerProduct::w_zero_point)),
        bias_(node.constant(IntegerProduct::bias)) {}

  PerChannel multipliers;
  PerChannel shifts;

  std::int64_t zero_point(std::int64_t filter) const { return element(zero_points_, filter); }
  std::int64_t bias(std::int64_t filter) const { return element(bias_, filter); }

  /// What to add to the sums in place of the shift.
  double shift_in_sums(std::int64_t filter) const {
    return shifts[filter] == 0 ? 0 : shifts[filter] / multipliers[filter];
  }

 private:
  static std::int64_t element(const Tensor* tensor, std::int64_t filter) {
    return tensor != nullptr ? read_integer(*tensor, tensor->size() == 1 ? 0 : filter) : 0;
  }

  const Tensor* zero_points_;
  const Tensor* bias_;
};

struct IntegerProductKernel {
  using Op = IntegerProduct;
  using Ops = registry<Op>;
  static constexpr std::string_view name = "product.integer";
  static constexpr KernelTraits traits{.in_place_of = Op::Z};

  static Status pack(const Op& op, PackContext& ctx) {
    const Tensor& w = *ctx.constant(Op::W);
    const TensorView any_input(ctx.input(Op::X).dtype, Ints(w.rank(), 1), nullptr);
    const kernels::IntegerProductParams params = op.params(ctx.options.target, any_input, w.shape);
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
    const kernels::IntegerWeights weights{.bytes = static_cast<const std::uint8_t*>(w.data),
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
        op.params(ctx.target(), ctx.input(Op::X), ctx.input(Op::W).shape);
    ctx.request_scratch(integer_scratch_size(params));
    return params;
  }

  static void run(const kernels::IntegerProductParams& params, RunContext& ctx) {
    const kernels::IntegerOperands operands{
        .input = static_cast<const std::uint8_t*>(ctx.input(Op::X).data),
        .packed_weights = ctx.packed<std::byte>(0),
        .input_zero_point = stored_zero_point(ctx, Op::x_zero_point),
        .input_scale = ctx.has_input(Op::x_scale) ? *ctx.in<float>(Op::x_scale) : 1,
        .residual = ctx.has_input(Op::Z) ? ctx.input(Op::Z).data : nullptr,
        .output = ctx.out<void>(0),
        .scratch = ctx.scratch()};
    kernels::integer_product(params, operands, ctx.executor());
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
