// Between real numbers and quantized ones: `real = (quantized - zero_point) * scale`.
#pragma once

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// Whether one scale or zero point is known to serve a whole tensor.
inline bool is_per_tensor(const Type& parameter) { return parameter.size() == 1; }

/// Input 1 is the scale and input 2 the zero point. There is one for the tensor, one for each position along
/// `axis`, or with a `block_size` one for each block along `axis` at each position on the other axes.
struct LinearQuantization {
  enum Input : std::uint8_t { x, scale, zero_point };

  std::int64_t axis = 1;
  std::int64_t block_size = 0;
  DType output_dtype = undefined;

 protected:
  static TypeRow& quantized_types(Schema& s, DTypeSet first) {
    return s.type(first).since(19, float8s).since(21, i16 | u16 | i4 | u4).since(23, f4e2m1).since(25, i2 | u2);
  }

  void describe_blocks(Schema& s, int output_dtype_opset) {
    s.since(10);
    s.handles_unknown_rank = true;
    s.attribute("axis", axis).since(13);
    s.attribute("block_size", block_size).since(21);
    s.attribute("output_dtype", output_dtype).since(output_dtype_opset);
  }

  Status infer_shape(InferContext& ctx) const {
    OPKIT_TRY(expect_at_least("block_size", block_size, 0));
    const Type& data = ctx.input(x);
    const Type& scales = ctx.input(scale);
    if (is_per_tensor(scales)) {
      OPKIT_TRY(expect_one_element(ctx, zero_point));
    } else if (!provably_different(scales.size(), 1)) {  // it may yet be per tensor, in any shape
      if (ctx.has_input(zero_point))
        OPKIT_TRY(ctx.match(ctx.input(zero_point).size(), scales.size(), "the number of zero points").status());
    } else if (data.has_rank) {
      OPKIT_TRY(check_scales(ctx));
      OPKIT_TRY(expect_shape(ctx, zero_point, scales.dims));
    }
    return ctx.set_shape_like(0, data);
  }

 private:
  Status check_scales(InferContext& ctx) const {
    Dims expected = ctx.input(x).dims;
    OPKIT_TRY_ASSIGN(const std::int64_t along, resolve_axis(axis, expected.size()));
    if (block_size == 0) return expect_shape(ctx, scale, {expected[along]});
    expected[along] = ceil_divide(expected[along], block_size);
    return expect_shape(ctx, scale, expected);
  }
};

/// Rounds to nearest, ties to even, and saturates.
struct QuantizeLinear final : LinearQuantization {
  static constexpr std::string_view name = "QuantizeLinear";

  bool saturate = true;         ///< For the 8-bit floats.
  DType precision = undefined;  ///< Of the division. By default it is the scale's.

  void describe(Schema& s) {
    s.input("x", s.type(f32 | i32).since(19, f16 | bf16));
    s.input("y_scale", s.type(f32).since(19, f16 | bf16 | i32).since(24, f8e8m0));
    const TypeVar quantized = quantized_types(s, i8 | u8);
    s.input("y_zero_point", quantized).optional();
    s.output("y", quantized);
    describe_blocks(s, 21);
    s.attribute("saturate", saturate).since(19);
    s.attribute("precision", precision).since(23);
  }

  /// From opset 19 to 22, the input and the scale share a type variable.
  Status upgrade(const SourceNode& written, Builder& b) {
    if (!OpsetRange{19, 23}.contains(written.opset) || !b.has_input(x) || !b.has_input(scale)) return {};
    const DType real = b.input(x).dtype;
    const DType scales = b.input(scale).dtype;
    if (real == scales || real == undefined || scales == undefined) return {};
    return invalid("the scale is {}, expected {} like the input at this opset", scales, real);
  }

  Status infer(InferContext& ctx) const {
    if (precision != undefined && !(floats | bf16).contains(precision))
      return invalid("attribute precision is {}, expected a float of 16 bits or more", precision);
    const DType stated = ctx.has_input(zero_point) ? ctx.input(zero_point).dtype : output_dtype;
    if (output_dtype != undefined && stated != undefined && stated != output_dtype)
      return invalid("attribute output_dtype is {}, but the zero point is {}", output_dtype, stated);
    ctx.set_dtype(0, stated == undefined && !ctx.has_input(zero_point) ? u8 : stated);
    return infer_shape(ctx);
  }
};

struct DequantizeLinear final : LinearQuantization {
  static constexpr std::string_view name = "DequantizeLinear";

  void describe(Schema& s) {
    const TypeVar quantized = quantized_types(s, i8 | u8 | i32);
    s.input("x", quantized);
    s.input("x_scale", s.type(f32).since(19, f16 | bf16).since(24, f8e8m0));
    s.input("x_zero_point", quantized).optional();
    s.output("y", s.type(f32).since(19, f16 | bf16));
    describe_blocks(s, 23);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(0, output_dtype != undefined ? output_dtype : ctx.input(scale).dtype);
    return infer_shape(ctx);
  }
};

/// Chooses the scale and the zero point that map the input's range, widened to include 0, to that of `u8`.
struct DynamicQuantizeLinear final {
  static constexpr std::string_view name = "DynamicQuantizeLinear";
  enum Output : std::uint8_t { y, y_scale, y_zero_point };

  void describe(Schema& s) {
    s.since(11);
    s.handles_unknown_rank = true;
    s.input("x", f32);
    s.output("y", u8);
    s.output("y_scale", f32);
    s.output("y_zero_point", u8);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(ctx.set_shape(y_scale, {}));
    OPKIT_TRY(ctx.set_shape(y_zero_point, {}));
    return ctx.set_shape_like(y, ctx.input(0));
  }
};

using quantizers = registry<QuantizeLinear, DequantizeLinear, DynamicQuantizeLinear>;

}  // namespace opkit::ops
