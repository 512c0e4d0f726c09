// Puts the channels of images last, where the SIMD kernels for convolution and pooling want them.
//
// Each such op is wrapped in two Transposes. The second then sinks through the ops that read it, as long as
// they can work in either layout, until it meets the first Transpose of the next convolution and the two
// cancel.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "opkit/cpu/tuned/fused_conv.hpp"
#include "opkit/cpu/tuned/image_axes.hpp"
#include "opkit/cpu/tuned/image_norm.hpp"
#include "opkit/cpu/tuned/op_kinds.hpp"
#include "opkit/cpu/tuned/per_channel.hpp"
#include "opkit/cpu/tuned/pool.hpp"
#include "opkit/ops/concat.hpp"
#include "opkit/ops/elementwise_ops.hpp"
#include "opkit/ops/normalization.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/resize.hpp"
#include "opkit/ops/slice.hpp"
#include "opkit/ops/softmax.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class ChannelsLast {
 public:
  using Ops = registry<ops::Conv, ops::ConvTranspose, ops::MaxPool, ops::AveragePool>;
  using Parts = registry<FusedConv, ops::Transpose, ops::Reshape>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions& options) {
    if (!node.has_output(0) || !node.output(0).has_rank) return {};  // it could not be transposed back
    if (node.as<ops::Conv>() != nullptr || node.as<ops::ConvTranspose>() != nullptr)
      return convolve(node, b, options.target);
    if (const auto* op = node.as<ops::MaxPool>()) return pool(node, *op, b);
    if (const auto* op = node.as<ops::AveragePool>()) return pool(node, *op, b);
    if (const auto* op = node.as<ops::Transpose>()) return merge_transposes(node, *op, b);
    if (node.as<ops::Reshape>() != nullptr) return reshape(node, b);
    for (const Value* input : node.inputs) {
      if (is_image(input)) return sink(node, input->type.rank(), b);
    }
    return {};
  }

 protected:
  /// Whether the value is a channels-last image that this pass has transposed back.
  bool is_image(const Value* value) const {
    return value != nullptr && value->id < std::ssize(is_image_) && is_image_[to_size(value->id)];
  }

  /// The node's results are these channels-last images.
  Status replace(Builder& b, Operands images) {
    for (const Value*& image : images) {
      if (!image->type.has_rank) continue;  // after a failure
      const Value* source =
          std::exchange(image, b.add(ops::Transpose{to_channels_first(image->type.rank())}, {image}));
      if (image->producer == nullptr || image->producer->operand(0) != source) continue;  // folded or cancelled
      is_image_.resize(std::max(is_image_.size(), to_size(image->id + 1)));
      is_image_[to_size(image->id)] = true;
    }
    return b.replace(images);
  }

  /// Any operand, as it broadcasts against an image of that rank.
  const Value* last(Builder& b, const Value* value, std::int64_t rank) const {
    if (value == nullptr) return value;
    if (value->type.rank() < rank) {
      if (value->type.size() == 1) return value;
      Ints shape(rank - value->type.rank(), 1);
      shape.append(*value->type.static_shape());
      value = b.add(ops::Reshape{.allowzero = true}, {value, b.add_ints(shape)});
    }
    return is_image(value) ? value->producer->operand(0)
                           : b.add(ops::Transpose{to_channels_last(rank)}, {value});
  }

  /// The node's operands, with the first of them channels-last.
  Operands with_image_last(Builder& b) const {
    Operands operands(b.inputs);
    operands[0] = last(b, operands[0], b.input(0).rank());
    return operands;
  }

  Status convolve(const Node& node, Builder& b, simd::Target target) {
    FusedConv op;
    if (const auto* conv = node.as<ops::Conv>()) {
      op.forward = *conv;
    } else {
      op.transposed = *node.as<ops::ConvTranspose>();
      op.algorithm = kernels::ConvAlgorithm::transposed;
    }
    ops::Convolution& window = op.is_transposed() ? static_cast<ops::Convolution&>(op.transposed) : op.forward;
    if (!suits_simd(node, op, window)) return {};
    const bool was_last =
        std::exchange(window.layout, ops::Layout::channels_last) == ops::Layout::channels_last;
    Operands operands = was_last ? Operands(node.inputs) : with_image_last(b);
    if (!operands[0]->type.has_rank) return {};  // after a failure
    if (!op.is_transposed()) {
      if (node.input(0).rank() < 5) absorb_pad(op.forward, operands[0]);
      op.algorithm = choose_conv_algorithm(op.typical_params(target, {operands, {}}));
      // Transforming the weights in every run would cost more than it saves.
      if (node.constant(FusedConv::W) == nullptr && op.algorithm != kernels::ConvAlgorithm::depthwise)
        op.algorithm = kernels::ConvAlgorithm::direct;
    }
    const Value* result = b.add(std::move(op), operands);
    return was_last ? b.replace(result) : replace(b, {result});
  }

  // The kernels allocate the border around an image, so windows and pads of absurd sizes stay with the
  // reference.
  static constexpr std::int64_t largest_window = 1 << 16;
  static constexpr std::int64_t largest_image_pad = 256;

  static bool suits_simd(const Node& node, const FusedConv& op, const ops::Convolution& window) {
    const Type& x = node.input(FusedConv::X);
    const Type& w = node.input(FusedConv::W);
    if (x.dtype != f32 || !x.has_rank || x.rank() > 5 || !w.static_shape() || w.size() == 0) return false;
    if (x.rank() == 5 && !suits_slices(node, op)) return false;
    return has_modest_window(window, op.axes(x.dims, w.dims));
  }

  static bool has_modest_window(const ops::Convolution& window, const ops::WindowAxes& axes) {
    std::int64_t cells = 1;
    for (const ops::WindowAxis& axis : axes) {
      cells *= std::clamp<std::int64_t>(std::max(axis.extent().value(), axis.stride), 1, largest_window + 1);
    }
    const std::int64_t most_pad = axes.size() == 1 ? largest_window : largest_image_pad;
    return cells <= largest_window && std::all_of(window.pads.begin(), window.pads.end(),
                                                  [&](std::int64_t pad) { return pad <= most_pad; });
  }

  /// For three spatial axes. Along the first, every output must have a tap inside the input.
  static bool suits_slices(const Node& node, const FusedConv& op) {
    if (op.is_transposed() || node.constant(FusedConv::W) == nullptr) return false;
    const ops::WindowAxis z = op.axes(node.input(FusedConv::X).dims, node.input(FusedConv::W).dims).front();
    const Dim pad = max(z.pad_before, z.pad_after);
    return pad == 0 || (provably_less(pad, z.extent()) && provably_at_most(z.dilation, z.input));
  }

  /// Zeros that a Pad puts around a channels-last image become the convolution's own padding.
  static void absorb_pad(ops::Conv& conv, const Value*& image) {
    const auto* pad = made_by<ops::Pad>(image);
    if (pad == nullptr || pad->mode != ops::Pad::Mode::constant || conv.auto_pad != ops::AutoPad::notset)
      return;
    const Node& node = *image->producer;
    const std::int64_t rank = image->type.rank();
    const std::optional<Ints> amounts = node.ints(ops::Pad::pads);
    const std::optional<Ints> listed = listed_axes(node, ops::Pad::axes, rank);
    if (!amounts || !listed ||
        (node.has_input(ops::Pad::constant_value) && node.real(ops::Pad::constant_value) != 0.0))
      return;
    Ints pads = conv.pads;
    pads.resize(2 * (rank - 2));
    for (std::int64_t k = 0; k < amounts->size(); ++k) {
      const std::int64_t amount = (*amounts)[k];
      const std::int64_t axis = (*listed)[k % listed->size()];
      if (amount == 0) continue;
      if (amount < 0 || amount > largest_image_pad || axis == 0 || axis == rank - 1) return;
      pads[axis - 1 + (k < listed->size() ? 0 : rank - 2)] += amount;
    }
    conv.pads = pads;
    image = node.operand(ops::Pad::data);
  }

  template <class Pool>
  Status pool(const Node& node, Pool op, Builder& b) {
    constexpr std::int64_t least_channels = 4;  // with fewer, the Transposes cost more than the vectors save
    if (op.layout == ops::Layout::channels_last || !SimdPoolKernel::suits(op, node)) return {};
    if (!is_image(node.operand(0)) && provably_less(node.input(0).dim(1), least_channels)) return {};
    op.layout = ops::Layout::channels_last;
    return replace(b, b.add_like(node, std::move(op), with_image_last(b)));
  }

  /// Two Transposes become one or none. Others than those next to images are left to their own passes.
  Status merge_transposes(const Node& node, const ops::Transpose& outer, Builder& b) const {
    const auto* inner = made_by<ops::Transpose>(node.operand(0));
    if (inner == nullptr || !node.input(0).has_rank) return {};
    const std::int64_t rank = node.input(0).rank();
    const Ints first = inner->permutation(rank);
    Ints both;
    for (const std::int64_t axis : outer.permutation(rank)) both.push_back(first[ops::wrap_axis(axis, rank)]);
    const Value* source = node.operand(0)->producer->operand(0);
    if (!source->type.has_rank) return {};  // what reads it could not be transposed back
    if (std::is_sorted(both.begin(), both.end())) return b.replace(source);
    return is_image(node.operand(0)) ? b.replace(b.add(ops::Transpose{both}, {source})) : Status();
  }

  Status reshape(const Node& node, Builder& b) {
    if (const std::optional<ChannelShuffle> shuffle = ChannelShuffle::ending_in(node);
        shuffle && is_image(shuffle->image))
      return replace(b, {shuffle->apply(b, last(b, shuffle->image, node.output(0).rank()))});

    // A change to the spatial axes alone, as when patches become a sequence.
    const Type& to = node.output(0);
    if (!is_image(node.operand(0)) || to.rank() < 3 || to.dim(0) != node.input(0).dim(0) ||
        to.dim(1) != node.input(0).dim(1))
      return {};
    std::optional<Ints> shape =
        to_ints(ops::ImageShape{0, to.dim(1), to.dims.from(2)}.in(ops::Layout::channels_last));
    if (!shape || shape->from(1).contains(0)) return {};
    return replace(b, {b.add(ops::Reshape{}, {with_image_last(b)[0], b.add_ints(*shape)})});
  }

  /// For a node that reads an image of that rank.
  Status sink(const Node& node, std::int64_t rank, Builder& b) {
    if (is_elementwise(node) || node.as<ops::Concat>() != nullptr)
      return sink_through_all_inputs(node, rank, b);
    if (!is_image(node.operand(0))) return {};
    if (const auto* op = node.as<ops::GlobalAveragePool>()) return pool(node, *op, b);
    if (const auto* op = node.as<ops::GlobalMaxPool>()) return pool(node, *op, b);
    if (const auto* op = node.as<ops::BatchNormalization>()) return normalize(node, *op, b);
    if (const auto* op = node.as<ImageNorm>())
      return replace(b, b.add_like(node, ImageNorm{op->groups, op->epsilon, ops::Layout::channels_last},
                                   with_image_last(b)));
    if (const auto* op = node.as<ops::Split>()) return along_axis(node, *op, b);
    if (const auto* op = node.as<ops::Softmax>()) return along_long_axis(node, *op, b);
    if (const auto* op = node.as<ops::LogSoftmax>()) return along_long_axis(node, *op, b);
    if (const auto* op = node.as<ops::ReduceMean>()) return reduce(node, op->mode(), b);
    if (const auto* op = node.as<ops::ReduceSum>()) return reduce(node, op->mode(), b);
    if (const auto* op = node.as<ops::ReduceMax>()) return reduce(node, op->mode(), b);
    if (const auto* op = node.as<ops::Resize>()) return resize(node, *op, b);
    if (node.as<ops::Pad>() != nullptr) return with_axes_input(node, ops::Pad::axes, rank, b);
    if (node.as<ops::Slice>() != nullptr && node.input(ops::Slice::starts).has_rank) {
      if (const auto count = node.input(ops::Slice::starts).size().known())
        return with_axes_input(node, ops::Slice::axes, *count, b);
    }
    return {};
  }

  Status sink_through_all_inputs(const Node& node, std::int64_t rank, Builder& b) {
    if (node.output(0).rank() != rank) return {};
    for (const Value* input : node.inputs) {
      if (input == nullptr) continue;
      const Type& type = input->type;
      if (!type.has_rank || type.rank() > rank || (type.rank() < rank && !type.static_shape())) return {};
    }
    Operands operands;
    for (const Value* input : node.inputs) operands.push_back(last(b, input, rank));
    const auto* concat = node.as<ops::Concat>();
    if (concat == nullptr) return replace(b, b.add(node.op, operands, 1));
    return replace(b, b.add_like(node, ops::Concat{moved_axis(concat->axis, rank)}, operands));
  }

  /// With constant statistics it is a depthwise convolution of one tap, which a later pass folds into the
  /// convolution before it, or fuses with the activation after it.
  Status normalize(const Node& node, const ops::BatchNormalization& norm, Builder& b) {
    using Norm = ops::BatchNormalization;
    const Type& x = node.input(Norm::X);
    if (norm.training_mode || !norm.spatial || x.dtype != f32) return {};
    for (const std::int64_t k : {Norm::scale, Norm::B, Norm::input_mean, Norm::input_var}) {
      if (node.constant(k) == nullptr || node.constant(k)->size() == 0) return {};
    }
    const auto at = [&](std::int64_t k, std::int64_t c) { return read_real(*node.constant(k), c); };
    const auto factor = [&](std::int64_t c) {
      return at(Norm::scale, c) / std::sqrt(at(Norm::input_var, c) + norm.epsilon);
    };
    const auto shift = [&](std::int64_t c) { return at(Norm::B, c) - at(Norm::input_mean, c) * factor(c); };

    FusedConv op;
    op.algorithm = kernels::ConvAlgorithm::depthwise;
    op.forward.layout = ops::Layout::channels_last;
    op.only_scales = true;
    op.forward.group = node.constant(Norm::scale)->size();
    Ints shape(x.rank(), 1);
    shape[0] = op.forward.group;
    return replace(
        b,
        {b.add(op, {with_image_last(b)[0], add_floats(b, shape, factor), add_floats(b, {shape[0]}, shift)})});
  }

  template <class T>
  Status along_axis(const Node& node, T op, Builder& b) {
    op.axis = moved_axis(op.axis, node.input(0).rank());
    return replace(b, b.add_like(node, std::move(op), with_image_last(b), node.outputs.size()));
  }

  /// Over a few channels, vectors are better filled with pixels.
  template <class T>
  Status along_long_axis(const Node& node, const T& op, Builder& b) {
    constexpr std::int64_t least_channels = 16;
    return provably_less(node.input(0).dim(1), least_channels) ? Status() : along_axis(node, op, b);
  }

  Status resize(const Node& node, ops::Resize op, Builder& b) {
    const std::int64_t rank = node.input(0).rank();
    op.axes = moved_axes(op.axes.empty() ? first_axes(rank) : op.axes, rank);
    return replace(b, b.add_like(node, std::move(op), with_image_last(b)));
  }

  /// For an op whose input `k` lists axes: by default the first `count`.
  Status with_axes_input(const Node& node, std::int64_t k, std::int64_t count, Builder& b) {
    const std::optional<Ints> axes = listed_axes(node, k, count);
    if (!axes || node.input(1).dtype != i64) return {};  // Slice wants all of its lists in one type
    Operands operands = with_image_last(b);
    operands.resize(std::max(operands.size(), k + 1));
    operands[k] = b.add_ints(moved_axes(*axes, node.input(0).rank()));
    return replace(b, b.add(node.op, operands, 1));
  }

  Status reduce(const Node& node, ops::ReductionMode mode, Builder& b) {
    const std::int64_t rank = node.input(0).rank();
    const std::optional<Ints> axes = listed_axes(node, 1, 0);
    if (!axes || axes->empty()) return {};
    if (mode.keepdims) return with_axes_input(node, 1, 0, b);
    // Without the channels, or without the spatial axes, what is left has the same order in both layouts.
    const std::int64_t spatial =
        std::count_if(axes->begin(), axes->end(), [](std::int64_t axis) { return axis > 1; });
    if (!axes->contains(1) && spatial < rank - 2) return {};
    return b.replace(b.add(node.op, {with_image_last(b)[0], b.add_ints(moved_axes(*axes, rank))}, 1));
  }

  std::vector<bool> is_image_;  // by value id
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
