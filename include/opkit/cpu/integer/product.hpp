// A convolution or matrix product of bytes with constant weights, with the ops that were fused into it.
#pragma once

#include <optional>

#include "opkit/cpu/integer/tensor_scale.hpp"
#include "opkit/cpu/tuned/per_channel.hpp"
#include "opkit/kernels/integer/product_params.hpp"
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

}  // namespace opkit::inline OPKIT_FLAGS::cpu
