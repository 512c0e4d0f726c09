// Keeps a quantized model in bytes from end to end, since a tensor of floats takes four times the memory.
//
// Each QuantizeLinear looks back for an op whose operands are dequantized, and takes the place of all three.
// What does not match runs in floats.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "opkit/cpu/firmware/bytes.hpp"
#include "opkit/cpu/integer/match_product.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/quantized_product.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu::embedded {

class StayQuantized {
 public:
  using Ops = registry<ops::QuantizeLinear, ops::QLinearConv, ops::QLinearMatMul>;
  using Parts = registry<ByteLookup, ByteArithmetic<ops::Add>, ByteArithmetic<ops::Sub>,
                         ByteArithmetic<ops::Mul>, BytePool<ops::AveragePool>, BytePool<ops::GlobalAveragePool>,
                         ByteProduct, ops::Transpose, ops::DequantizeLinear>;
  static constexpr bool is_early = true;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    if (!node.has_output(0) || !node.output(0).has_rank) return {};
    if (const auto* conv = node.as<ops::QLinearConv>()) return unfold(ops::Conv{*conv}, 0, b);
    if (node.as<ops::QLinearMatMul>() != nullptr && node.input(ops::QLinearMatMul::b).rank() == 2)
      return unfold(ops::MatMul{}, 1, b);

    const auto to = TensorScale::making<ops::QuantizeLinear>(node.outputs[0]);
    const Value* bytes = to ? quantized(node, *to, b) : nullptr;
    return bytes != nullptr ? b.replace(bytes) : Status();
  }

 private:
  using Scale = kernels::ByteScale;

  /// The bytes behind a tensor of floats.
  struct Source {
    const Value* bytes;
    Scale scale;

    static std::optional<Source> of(const Value* real) {
      const auto from = TensorScale::making<ops::DequantizeLinear>(real);
      if (!from) return std::nullopt;
      return Source{real->producer->operand(0), {from->scale, from->levels}};
    }
  };

  template <class... Choices>
  static bool is_any(const Node& node) {
    return (... || (node.as<Choices>() != nullptr));
  }

  /// The node again, on another first input.
  static const Value* add_on(Builder& b, const Node& node, const Value* first) {
    Operands operands(node.inputs);
    operands[0] = first;
    return b.add(node.op, operands, 1).front();
  }

  /// Writes a QLinear op as the group that it stands for. Both have their operands in the same order.
  template <class Product>
  static Status unfold(Product product, std::int64_t filter_axis, Builder& b) {
    using Op = ops::QuantizedConvolution;
    const Span<const Value*> in = b.inputs;
    if (!ops::is_per_tensor(b.input(Op::x_scale)) || !ops::is_per_tensor(b.input(Op::x_zero_point)) ||
        b.input(Op::x_scale).dtype != f32 || b.input(Op::w_scale).rank() > 1 ||
        b.input(Op::w_scale).dims != b.input(Op::w_zero_point).dims)
      return {};
    ops::DequantizeLinear dequantize;
    dequantize.axis = filter_axis;
    Operands reals{b.add(dequantize, in.first(Op::w)), b.add(dequantize, in.between(Op::w, Op::y_scale))};
    if (b.has_input(Op::B)) {
      reals.push_back(ops::rescaled(
          b, in[Op::B], ops::joint_scale(b, ops::broadcastable(b, in[Op::x_scale]), in[Op::w_scale])));
    }
    return b.replace(b.add(ops::QuantizeLinear{},
                           {b.add(std::move(product), reals), in[Op::y_scale], in[Op::y_zero_point]}));
  }

  /// The output of `quantize`, computed with no floats in memory; null if it cannot be.
  static const Value* quantized(const Node& quantize, const TensorScale& to, Builder& b) {
    const Value* real = quantize.operand(0);
    if (TensorScale::making<ops::DequantizeLinear>(real) == to) return real->producer->operand(0);
    if (const Value* bytes = looked_up(quantize, b)) return bytes;
    if (!is_only_read_here(real)) return nullptr;
    if (const Value* bytes = moved(quantize, *real->producer, b)) return bytes;

    Scale y{to.scale, to.levels};
    if (const std::optional<Coefficients> ends = clamp_of(*real->producer)) {
      y.levels = to.levels_between(ends->alpha, ends->beta);
      real = real->producer->operand(0);
    }
    return is_only_read_here(real) ? computed(*real->producer, y, b) : nullptr;
  }

  static bool is_only_read_here(const Value* value) {
    return value->producer != nullptr && value->producer->outputs.size() == 1 && value->uses <= 1;
  }

  static std::optional<Coefficients> clamp_of(const Node& node) {
    constexpr float largest = std::numeric_limits<float>::max();
    if (is_any<ops::Relu>(node)) return Coefficients{0, largest};
    if (!is_any<ops::Clip>(node)) return std::nullopt;
    const std::optional<double> low = node.has_input(ops::Clip::min) ? node.real(ops::Clip::min) : -largest;
    const std::optional<double> high = node.has_input(ops::Clip::max) ? node.real(ops::Clip::max) : largest;
    if (!low || !high || !(*low <= *high)) return std::nullopt;
    return Coefficients{static_cast<float>(*low), static_cast<float>(*high)};
  }

  /// An activation, or a change of scale, becomes a table: the same nodes are folded on all 256 bytes.
  static const Value* looked_up(const Node& quantize, Builder& b) {
    const Value* real = quantize.operand(0);
    const Node* activation = real->producer;
    if (activation != nullptr &&
        (clamp_of(*activation) ||
         is_any<ops::Sigmoid, ops::Tanh, ops::HardSigmoid, ops::HardSwish, ops::LeakyRelu, ops::Elu, ops::Gelu,
                ops::Softplus, ops::Exp>(*activation))) {
      real = activation->operand(0);
    } else {
      activation = nullptr;
    }
    const std::optional<Source> source = Source::of(real);
    if (!source || source->bytes->constant != nullptr) return nullptr;

    std::array<Byte, UINT8_MAX + 1> all{};
    std::iota(all.begin(), all.end(), Byte{0});
    const Value* table =
        b.add_constant(Tensor::copy_of({source->bytes->type.dtype, {std::ssize(all)}, all.data()}));
    table = add_on(b, *real->producer, table);
    if (activation != nullptr) table = add_on(b, *activation, table);
    return b.add(ByteLookup{}, {source->bytes, add_on(b, quantize, table)});
  }

  /// An op that only moves or selects elements does so on bytes, which the `quantize` now comes before.
  static const Value* moved(const Node& quantize, const Node& mover, Builder& b) {
    if (!is_any<ops::Concat, ops::Reshape, ops::Flatten, ops::Squeeze, ops::Unsqueeze, ops::Transpose,
                ops::Slice, ops::Pad, ops::MaxPool, ops::GlobalMaxPool>(mover))
      return nullptr;
    const Span<const Value*> reals = mover.inputs.first(is_any<ops::Concat>(mover) ? mover.inputs.size() : 1);
    if (!std::all_of(reals.begin(), reals.end(),
                     [](const Value* real) { return Source::of(real).has_value(); }))
      return nullptr;
    Operands operands(mover.inputs);
    for (std::int64_t k = 0; k < reals.size(); ++k) operands[k] = add_on(b, quantize, reals[k]);
    if (is_any<ops::Pad>(mover)) {
      constexpr std::int64_t k = ops::Pad::constant_value;
      operands.resize(std::max(operands.size(), k + 1));
      operands[k] = add_on(b, quantize, mover.has_input(k) ? mover.operand(k) : b.add_scalar(f32, 0));
    }
    return b.add(mover.op, operands, 1).front();
  }

  static const Value* computed(const Node& node, Scale y, Builder& b) {
    const std::optional<Source> x = Source::of(node.operand(0));
    if (!x) return nullptr;
    if (const auto* pool = node.as<ops::AveragePool>())
      return b.add(BytePool<ops::AveragePool>{*pool, x->scale, y}, {x->bytes});
    if (const auto* pool = node.as<ops::GlobalAveragePool>())
      return b.add(BytePool<ops::GlobalAveragePool>{*pool, x->scale, y}, {x->bytes});
    if (const auto match = ProductMatch::of(node, node.operand(0), b)) return product(*match, x->scale, y, b);

    const std::optional<Source> other = Source::of(node.operand(1));
    if (!other) return nullptr;
    const Operands both{x->bytes, other->bytes};
    if (is_any<ops::Add>(node)) return b.add(ByteArithmetic<ops::Add>{x->scale, other->scale, y}, both);
    if (is_any<ops::Sub>(node)) return b.add(ByteArithmetic<ops::Sub>{x->scale, other->scale, y}, both);
    if (is_any<ops::Mul>(node)) return b.add(ByteArithmetic<ops::Mul>{x->scale, other->scale, y}, both);
    return nullptr;
  }

  static const Value* product(const ProductMatch& match, Scale x, Scale y, Builder& b) {
    using Op = IntegerProduct;
    constexpr std::int64_t highest_rank = 4;
    const Operands& in = match.operands;
    const Ints& shape = in[Op::W]->constant->shape;
    const std::int64_t filter_axis = match.op.filter_axis();
    if (shape.size() > highest_rank ||
        (match.addend != nullptr && match.addend->type.static_shape() != Ints{shape[filter_axis]}))
      return nullptr;
    const Value* w = filter_axis == 0 ? in[Op::W] : b.add(ops::Transpose{}, {in[Op::W]});
    return b.add(ByteProduct{match.op.conv, x, y},
                 {in[Op::X], w, in[Op::multipliers], in[Op::w_zero_point], match.addend});
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu::embedded
