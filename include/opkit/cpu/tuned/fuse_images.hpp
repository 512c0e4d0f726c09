// Saves passes over whole images around convolutions.
#pragma once

#include <optional>

#include "opkit/cpu/tuned/fused_conv.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FuseImages {
 public:
  using Ops = registry<FusedConv>;
  using Parts = registry<PlaceChannels, ops::Reshape>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& /*options*/) const {
    if (const auto* concat = node.as<ops::Concat>()) return write_into_concat(node, *concat, b);
    if (const auto* conv = node.as<FusedConv>()) return gate_weights(node, *conv, b);
    if (const auto* transpose = node.as<ops::Transpose>()) return drop_idle_transpose(node, *transpose, b);
    return {};
  }

 private:
  static bool can_write_slice(const Value* part) {
    return made_by<FusedConv>(part) != nullptr && part->uses == 1 && part->type.rank() <= 4 &&
           !part->producer->has_input(FusedConv::Z) && !made_by<FusedConv>(part)->slice;
  }

  /// Convolutions write straight into the concatenation of their channels.
  static Status write_into_concat(const Node& node, const ops::Concat& concat, Builder& b) {
    const Type& whole = node.output(0);
    if (!whole.has_rank || ops::wrap_axis(concat.axis, whole.rank()) != whole.rank() - 1) return {};
    bool has_conv = false;
    for (const Value* part : node.inputs) {
      if (!part->type.dim(-1).is_known()) return {};
      has_conv = has_conv || can_write_slice(part);
    }
    if (!has_conv) return {};

    ChannelSlice slice{0, whole.dim(-1).value()};
    const Value* joined = nullptr;
    for (const Value* part : node.inputs) {
      if (can_write_slice(part)) {
        FusedConv conv = *made_by<FusedConv>(part);
        conv.slice = slice;
        Operands operands(part->producer->inputs);
        operands.resize(FusedConv::Z);
        operands.push_back(joined);
        joined = b.add(std::move(conv), operands);
      } else {
        joined = b.add(PlaceChannels{slice}, {part, joined});
      }
      slice.first += part->type.dim(-1).value();
    }
    return b.replace(joined);
  }

  /// Squeeze-and-excitation multiplies an image by a gate for each channel. With one image, and far more pixels
  /// than weights for each channel, it is cheaper to multiply the weights of the convolution that follows.
  static Status gate_weights(const Node& node, const FusedConv& conv, Builder& b) {
    constexpr std::int64_t passes_over_weights = 4;  // multiplying and packing, each a read and a write
    const Value* gated = node.operand(FusedConv::X);
    if (made_by<ops::Mul>(gated) == nullptr || gated->uses != 1 ||
        conv.algorithm != kernels::ConvAlgorithm::direct || conv.forward.group != 1 || gated->type.rank() > 4)
      return {};
    const Type& w = node.input(FusedConv::W);
    if (!provably_at_most(w.size() * passes_over_weights, gated->type.size())) return {};

    const Node& product = *gated->producer;
    const std::int64_t k = product.input(0).dims == gated->type.dims ? 1 : 0;
    const Type& gate = product.input(k);
    if (product.input(1 - k).dims != gated->type.dims || gate.rank() == 0 || gate.dim(-1) != w.dim(1) ||
        gate.size() != w.dim(1))
      return {};
    Ints shape(w.rank(), 1);
    shape[1] = w.dim(1).value();
    Operands operands(node.inputs);
    operands[FusedConv::X] = product.operand(1 - k);
    const Value* factors = b.add(ops::Reshape{}, {product.operand(k), b.add_ints(shape)});
    operands[FusedConv::W] = b.add(product.op, {operands[FusedConv::W], factors}, 1).front();
    return b.replace(b.add(node.op, operands, 1));
  }

  /// A Transpose that moves only axes of size 1 moves no data.
  static Status drop_idle_transpose(const Node& node, const ops::Transpose& transpose, Builder& b) {
    const Type& x = node.input(0);
    if (!x.has_rank) return {};
    Ints shape;
    std::int64_t latest = -1;
    for (const std::int64_t written : transpose.permutation(x.rank())) {
      const std::int64_t axis = ops::wrap_axis(written, x.rank());
      const Dim size = x.dims[axis];
      const bool stays = axis == shape.size();
      if (size != 1 && std::exchange(latest, axis) > axis) return {};
      if (!stays && (!size.is_known() || size == 0)) return {};
      shape.push_back(stays ? 0 : size.value());
    }
    return b.replace(b.add(ops::Reshape{}, {node.operand(0), b.add_ints(shape)}));
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
