// What the integer passes and kernels ask of a QuantizeLinear or a DequantizeLinear.
#pragma once

#include <cmath>
#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/integer/levels.hpp"
#include "opkit/kernels/reference/quantize.hpp"
#include "opkit/ops/rules/quantization.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

constexpr kernels::Flip flip_of(DType dtype) {
  return dtype == i8 ? kernels::signed_flip : kernels::unsigned_flip;
}

/// The zero point, as it is stored, that leaves every byte of the type in the range of a signed one.
constexpr std::uint8_t middle_byte(DType dtype) { return kernels::signed_flip ^ flip_of(dtype); }

/// The elements of a tensor of either type of bytes.
inline const std::uint8_t* bytes_of(const TensorView& tensor) {
  return static_cast<const std::uint8_t*>(tensor.data);
}

/// The only element of a zero point, as it is stored. An absent one is 0.
inline std::uint8_t stored_zero_point(const RunContext& ctx, std::int64_t k) {
  return ctx.has_input(k) ? *bytes_of(ctx.input(k)) : 0;
}

/// Whether the node converts between float32 and bytes, in either direction, with float32 scales and no blocks.
inline bool converts_bytes(const NodeView& node, const ops::LinearQuantization& op) {
  if (!node.has_output(0) || op.block_size != 0 || node.input(ops::LinearQuantization::scale).dtype != f32)
    return false;
  const DType from = node.input(0).dtype;
  const DType to = node.output(0).dtype;
  return (from == f32 && ops::eight_bit_ints.contains(to)) || (to == f32 && ops::eight_bit_ints.contains(from));
}

inline bool converts_per_tensor(const NodeView& node, const ops::DequantizeLinear& op) {
  return converts_bytes(node, op) && ops::is_per_tensor(node.input(ops::LinearQuantization::scale));
}

inline bool converts_per_tensor(const NodeView& node, const ops::QuantizeLinear& op) {
  return converts_bytes(node, op) && ops::is_per_tensor(node.input(ops::LinearQuantization::scale)) &&
         (op.precision == undefined || op.precision == f32);
}

/// One constant scale and zero point for a tensor of bytes.
struct TensorScale {
  float scale;  ///< Positive, and far from both ends of float32's range.
  kernels::Levels levels;

  /// Nothing unless the value is made by such an `Op`.
  template <class Op>
  static std::optional<TensorScale> making(const Value* value) {
    const Op* op = made_by<Op>(value);
    if (op == nullptr || !converts_per_tensor(*value->producer, *op)) return std::nullopt;
    return of(*value->producer);
  }

  friend bool operator==(const TensorScale& a, const TensorScale& b) {
    return a.scale == b.scale && a.levels.zero_point == b.levels.zero_point && a.levels.flip == b.levels.flip;
  }

  /// The levels that numbers between two bounds can take.
  kernels::Levels levels_between(float low, float high) const {
    const auto level = [&](float x) {
      return static_cast<std::uint8_t>(kernels::round_to_level(x / scale, levels.zero_point, 0, UINT8_MAX));
    };
    return {levels.zero_point, level(low), level(high), levels.flip};
  }

 private:
  static std::optional<TensorScale> of(const Node& node) {
    using Op = ops::LinearQuantization;
    constexpr double largest = 0x1p60;
    const std::optional<double> step = node.real(Op::scale);
    const std::optional<std::int64_t> zero = node.has_input(Op::zero_point) ? node.integer(Op::zero_point) : 0;
    const bool is_constant = node.constant(Op::scale) != nullptr &&
                             (!node.has_input(Op::zero_point) || node.constant(Op::zero_point) != nullptr);
    if (!is_constant || !step || !zero || !(*step > 1 / largest && *step < largest)) return std::nullopt;
    const kernels::Flip flip = flip_of(node.input(0).dtype == f32 ? node.output(0).dtype : node.input(0).dtype);
    return TensorScale{static_cast<float>(*step),
                       {.zero_point = static_cast<std::uint8_t>(*zero ^ flip), .flip = flip}};
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
