// Adapters for quantized ops. QuantizeLinear and DequantizeLinear stay themselves wherever the target can say
// the same, since back ends look for them, and become arithmetic only where it cannot.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "opkit/ops/conv.hpp"
#include "opkit/ops/matmul.hpp"
#include "opkit/ops/quantize.hpp"
#include "opkit/rewrite/adapters/narrow_floats.hpp"

namespace opkit::adapters {

inline bool needs_arithmetic(const LinearQuantization& op, const NodeView& node, DType quantized,
                             OpsetChange opsets) {
  if (opsets.lacks(10) || (opsets.loses(13) && !is_per_tensor(node.input(1)))) return true;
  return opsets.lacks(21) && (op.block_size > 0 || (i16 | u16).contains(quantized));
}

/// The scale or the zero point as floats, in a shape that broadcasts with input 0.
inline Term lined_up(const LinearQuantization& op, Builder& b, const NodeView& node, std::int64_t k) {
  const Term x = Term::of(b, node.operand(0));
  const Term parameter = cast(Term::of(b, node.operand(k)), f32);
  if (!parameter) return parameter;
  if (is_per_tensor(node.input(k))) return as_scalar(parameter);
  // The rule leaves the axis unchecked while the scale may yet have one element.
  const Result<std::int64_t> resolved = resolve_axis(op.axis, x.rank());
  if (!resolved) return Term::of(b, b.fail(resolved.status()));
  const std::int64_t axis = *resolved;
  if (op.block_size > 0) return gather(parameter, axis, iota(size_along(x, axis)) / op.block_size);
  return Term::of(b, with_trailing_axes(b, parameter.value(), x.rank() - 1 - axis));
}

/// The results of a QuantizeLinear, as f32.
inline Result<Term> quantized_levels(const QuantizeLinear& op, Builder& b, const NodeView& node) {
  const DType dtype = node.output(0).dtype;
  if (!is_per_tensor(node.input(1))) OPKIT_TRY(expect_known_ranks(node));
  const DType precision = op.precision != undefined ? op.precision : node.input(QuantizeLinear::scale).dtype;
  const auto rounded = [&](Term x) {
    return (f16 | bf16).contains(precision) ? cast(cast(x, precision), f32) : x;
  };
  const Term steps = rounded(rounded(cast(Term::of(b, node.operand(0)), f32)) /
                             rounded(lined_up(op, b, node, QuantizeLinear::scale)));
  const Term offset = lined_up(op, b, node, QuantizeLinear::zero_point);
  if (is_float(dtype)) return rounded_to(sum_of(steps, offset), dtype, op.saturate);
  const std::int64_t levels = std::int64_t{1} << bits_of(dtype);
  const std::int64_t lowest = is_signed_integer(dtype) ? -levels / 2 : 0;
  return clamped(sum_of(steps.then(Round{}), offset), lowest, lowest + levels - 1);
}

inline Status dequantize(const DequantizeLinear& op, Builder& b, OpsetChange opsets) {
  const Term x(b, 0);
  const DType result = b.output(0).dtype;
  // If the target has no tensors of the quantized type, the QuantizeLinear that makes them is passed over.
  const QuantizeLinear* passed =
      takes_at_target<Cast>(x.dtype(), opsets) ? nullptr : made_by<QuantizeLinear>(x.value());
  if (passed != nullptr || needs_arithmetic(op, b, x.dtype(), opsets) ||
      (opsets.lacks(19) && is_float(x.dtype()))) {
    if (!is_per_tensor(b.input(1))) OPKIT_TRY(expect_known_ranks(b));
    OPKIT_TRY_ASSIGN(const Term levels,
                     passed != nullptr ? quantized_levels(*passed, b, *x.value()->producer) : cast(x, f32));
    const Term offset = lined_up(op, b, b, DequantizeLinear::zero_point);
    return replace(
        b, cast((offset ? levels - offset : levels) * lined_up(op, b, b, DequantizeLinear::scale), result));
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
  OPKIT_TRY_ASSIGN(const Term levels, quantized_levels(op, b, b));
  return replace(b, cast(levels, result));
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

inline Status quantize_by_range(const DynamicQuantizeLinear&, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11)) return {};
  const Term x(b, 0);
  const Term with_zero = concat(0, {flattened(x), unsqueeze(scalar(b, f32, 0), {0})});
  const Term low = with_zero.then(ReduceMin{.keepdims = false});
  const Term range = with_zero.then(ReduceMax{.keepdims = false}) - low;
  const Term scale = where(range > 0, range / UINT8_MAX, 1);
  const Term zero_point = (low * -1).then(QuantizeLinear{}, {scale});
  return terms::replace(b, {x.then(QuantizeLinear{}, {scale, zero_point}), scale, zero_point});
}

/// No element is larger in size. It follows how the integer products take the zero point from their bytes.
inline double largest_magnitude(const Value& integers) {
  if (integers.constant != nullptr) {
    double largest = 0;
    for (std::int64_t k = 0; k < integers.constant->size(); ++k)
      largest = std::max(largest, std::fabs(read_real(*integers.constant, k)));
    return largest;
  }
  const auto of_operand = [&](std::int64_t k) { return largest_magnitude(*integers.producer->operand(k)); };
  if (made_by<Cast>(&integers) != nullptr && (i8 | u8).contains(integers.producer->input(0).dtype))
    return UINT8_MAX;
  if (made_by<Unsqueeze>(&integers) != nullptr || made_by<Reshape>(&integers) != nullptr) return of_operand(0);
  if (made_by<Sub>(&integers) != nullptr && std::isfinite(of_operand(1))) return of_operand(0) + of_operand(1);
  return std::numeric_limits<double>::infinity();
}

/// How many products make one element of the result.
inline Dim depth_of(const MatMul&, Builder& b) { return Term(b, 0).dim(-1); }
inline Dim depth_of(const Conv&, Builder& b) {
  return b.input(1).has_rank ? product(b.input(1).dims.from(1)) : Dim::invalid();
}

/// What ConvInteger and MatMulInteger decompose into. Floats multiply and add small integers exactly. Runtimes
/// convolve only f32, so the first factor is taken apart into digits that keep every sum within its mantissa.
template <class Product>
Status multiply_as_floats(const Product& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(std::is_same_v<Product, Conv> ? 10 : 9) || b.input(0).dtype != i32 || b.has_input(2))
    return {};
  const double largest = largest_magnitude(*b.operand(0));
  const double other = std::max(largest_magnitude(*b.operand(1)), 1.0);
  if (!(largest * other <= 0x1p20)) return {};
  const auto times_other = [&](Term x, DType real) {
    return cast(cast(cast(x, real).then(op, {cast(Term(b, 1), real)}), i64), i32);
  };
  const std::int64_t depth = depth_of(op, b).known().value_or(0);
  const double base = depth > 0 ? std::floor(0x1p24 / (static_cast<double>(depth) * other)) : 0;
  if (base < 2) return replace(b, times_other(Term(b, 0), f64));

  Term rest(b, 0);
  SmallVector<Term> low_sums;
  for (double bound = largest; bound > base; bound /= base) {
    const Term higher = rest / base;
    low_sums.insert(0, times_other(rest - higher * base, f32));
    rest = higher;
  }
  Term total = times_other(rest, f32);
  for (const Term sums : low_sums) total = total * base + sums;
  return replace(b, total);
}

inline constexpr std::array quantization{adapter<dequantize>, adapter<quantize>, adapter<quantize_by_range>,
                                         adapter<multiply_as_floats<Conv>>,
                                         adapter<multiply_as_floats<MatMul>>};

}  // namespace opkit::adapters
