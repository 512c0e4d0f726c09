// Turns the products that can run on bytes into `IntegerProduct`. Convolutions put their channels last, and the
// Transposes sink as they do for float images.
#pragma once

#include <algorithm>
#include <optional>

#include "opkit/cpu/integer/keep_bytes.hpp"
#include "opkit/cpu/integer/match_product.hpp"
#include "opkit/cpu/tuned/channels_last.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FindIntegerProducts : ChannelsLast {
 public:
  using Ops = registry<ops::DequantizeLinear, ops::ConvInteger, ops::MatMulInteger>;
  using Parts = registry<IntegerProduct, ops::Add, ops::Transpose, ops::Reshape>;
  static constexpr bool is_early = true;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) {
    if (!node.has_output(0) || !node.output(0).has_rank) return {};
    const auto* conv = node.as<ops::Conv>();
    if (conv != nullptr && conv->layout == ops::Layout::channels_first && is_image(node.operand(0)))
      return convolve_image(node, b);
    if (std::optional<ProductMatch> match = ProductMatch::of(node, node.operand(0), b))
      return place(node, *match, b);

    // What would become a float convolution waits until its weights are folded.
    const bool reads_image = std::any_of(node.inputs.begin(), node.inputs.end(),
                                         [&](const Value* input) { return is_image(input); });
    if (!reads_image || conv != nullptr || node.as<ops::ConvTranspose>() != nullptr ||
        node.as<ops::BatchNormalization>() != nullptr)
      return {};
    if (const auto* op = node.as<ops::MaxPool>();
        op != nullptr && ops::eight_bit_ints.contains(node.input(0).dtype))
      return pool_bytes(node, *op, b);
    if (node.as<ops::QuantizeLinear>() == nullptr && node.as<ops::DequantizeLinear>() == nullptr)
      return ChannelsLast::rewrite(node, b, options);
    if (!is_image(node.operand(0)) || !ops::is_per_tensor(node.input(ops::LinearQuantization::scale)))
      return {};
    return replace(b, b.add(node.op, with_image_last(b), 1));
  }

 private:
  static bool has_kernel(const Node& node, const ProductMatch& match) {
    const std::optional<ops::Conv>& conv = match.op.conv;
    const Dims& w = match.operands[IntegerProduct::W]->type.dims;
    return !conv || (w.size() <= 4 && has_modest_window(*conv, conv->axes(node.input(0).dims, w)));
  }

  /// The DequantizeLinear, if there is one, lies before the Transpose.
  Status convolve_image(const Node& node, Builder& b) {
    std::optional<ProductMatch> match = ProductMatch::of(node, node.operand(0)->producer->operand(0), b);
    return match && has_kernel(node, *match) ? replace(b, {match->add_channels_last(b)}) : Status();
  }

  Status pool_bytes(const Node& node, ops::MaxPool op, Builder& b) {
    const bool was_first = std::exchange(op.layout, ops::Layout::channels_last) == ops::Layout::channels_first;
    if (!was_first || !suits_byte_pool(op, node)) return {};
    return replace(b, b.add_like(node, std::move(op), with_image_last(b)));
  }

  Status place(const Node& node, ProductMatch& match, Builder& b) {
    if (!has_kernel(node, match)) return {};
    if (!match.op.conv || match.op.conv->layout == ops::Layout::channels_last)
      return b.replace(match.add_channels_last(b));
    const Value*& x = match.operands[IntegerProduct::X];
    x = last(b, x, x->type.rank());
    return replace(b, {match.add_channels_last(b)});
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
