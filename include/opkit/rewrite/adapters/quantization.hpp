// Adapters for QuantizeLinear and DequantizeLinear. They stay themselves wherever the target can say the same,
// since back ends look for them, and become arithmetic only where it cannot.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/quantize.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

inline bool needs_arithmetic(const LinearQuantization& op, const NodeView& node, DType quantized,
                             OpsetChange opsets) {
  if (opsets.lacks(10) || (opsets.loses(13) && !is_per_tensor(node.input(1)))) return true;
  return opsets.lacks(21) && (op.block_size > 0 || (i16 | u16).contains(quantized));
}

/// The scale or the zero point as floats, in a shape that broadcasts with input 0.
inline Term lined_up(const LinearQuantization& op, Builder& b, std::int64_t k) {
  const Term x(b, 0);
  const Term parameter = cast(Term(b, k), f32);
  if (!parameter) return parameter;
  if (is_per_tensor(b.input(k))) return as_scalar(parameter);
  const std::int64_t axis = wrap_axis(op.axis, x.rank());
  if (op.block_size > 0) return gather(parameter, axis, iota(size_along(x, axis)) / op.block_size);
  return Term::of(b, with_trailing_axes(b, parameter.value(), x.rank() - 1 - axis));
}

inline Status dequantize(const DequantizeLinear& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const DType result = b.output(0).dtype;
  if (needs_arithmetic(op, b, x.dtype(), opsets) || (opsets.lacks(19) && is_float(x.dtype()))) {
    if (!is_per_tensor(b.input(1))) OPKIT_TRY(expect_known_ranks(b));
    const Term offset = lined_up(op, b, DequantizeLinear::zero_point);
    return replace(
        b, cast((offset ? cast(x, f32) - offset : cast(x, f32)) * lined_up(op, b, DequantizeLinear::scale),
                result));
  }
  DequantizeLinear plain = op;
  if (opsets.lacks(13)) plain.axis = DequantizeLinear{}.axis;
  if (opsets.lacks(23)) plain.output_dtype = undefined;
  if (plain.axis == op.axis && plain.output_dtype == op.output_dtype) return {};
  const Term scale(b, DequantizeLinear::scale);
  return replace(b, cast(x.then(plain, {scale.dtype() == result ? scale : cast(scale, f32),
                                        Term(b, DequantizeLinear::zero_point)}),
                         result));
}

inline Status quantize_by_arithmetic(const QuantizeLinear& op, Builder& b) {
  const DType result = b.output(0).dtype;
  if (!integers.contains(result)) return unsupported("no arithmetic rounds to {}", result);
  if (!is_per_tensor(b.input(1))) OPKIT_TRY(expect_known_ranks(b));
  const Term steps = (cast(Term(b, 0), f32) / lined_up(op, b, QuantizeLinear::scale)).then(Round{});
  const std::int64_t levels = std::int64_t{1} << bits_of(result);
  const std::int64_t lowest = is_signed_integer(result) ? -levels / 2 : 0;
  const Term shifted = sum_of(steps, lined_up(op, b, QuantizeLinear::zero_point));
  return replace(b, cast(shifted.then(Clip{}, {TermOrNumber(lowest).like(steps),
                                               TermOrNumber(lowest + levels - 1).like(steps)}),
                         result));
}

inline Status quantize(const QuantizeLinear& op, Builder& b, OpsetChange opsets) {
  const DType result = b.output(0).dtype;
  if (!opsets.lacks(23)) return {};
  if (needs_arithmetic(op, b, result, opsets)) return quantize_by_arithmetic(op, b);
  QuantizeLinear plain = op;
  Term x(b, 0);
  Term scale(b, QuantizeLinear::scale);
  Term zero_point(b, QuantizeLinear::zero_point);
  if (std::exchange(plain.precision, undefined) != undefined) scale = cast(scale, op.precision);
  // From opset 19 to 22 the input has the type of its scale.
  if (!opsets.lacks(19) || x.dtype() != i32) x = cast(x, scale.dtype());
  if (opsets.lacks(21) && std::exchange(plain.output_dtype, undefined) != undefined && !zero_point)
    zero_point = filled(scale.then(Shape{}), result, 0);
  if (opsets.lacks(19) && !is_float(result)) plain.saturate = true;
  if (opsets.lacks(13)) plain.axis = QuantizeLinear{}.axis;
  const bool is_plain = x.value() == b.operand(0) && plain.precision == op.precision &&
                        plain.output_dtype == op.output_dtype && plain.saturate == op.saturate &&
                        plain.axis == op.axis;
  return is_plain ? Status() : replace(b, x.then(plain, {scale, zero_point}));
}

inline constexpr std::array quantization{adapter<dequantize>, adapter<quantize>};

}  // namespace opkit::adapters
