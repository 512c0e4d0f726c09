// Turns instance and group normalization with constant weights into `ImageNorm`.
#pragma once

#include "opkit/cpu/tuned/image_norm.hpp"
#include "opkit/cpu/tuned/per_channel.hpp"
#include "opkit/cpu/tuned/reshape_patterns.hpp"
#include "opkit/ops/normalization.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

class FuseImageNorms {
 public:
  using Ops = registry<ops::InstanceNormalization, ops::GroupNormalization>;
  using Parts = registry<ImageNorm>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    if (!makes_ranked_floats(node) || node.output(0).rank() < 3) return {};
    if (node.as<ops::Reshape>() != nullptr) return ungroup(node.outputs[0], b);
    const auto* instance = node.as<ops::InstanceNormalization>();
    const auto* group = node.as<ops::GroupNormalization>();
    if ((instance == nullptr && group == nullptr) || node.constant(1) == nullptr || node.constant(2) == nullptr)
      return {};
    const std::int64_t channels = node.constant(1)->size();
    if (channels == 0 || node.input(0).dim(1) != channels) return {};
    const ImageNorm op = group != nullptr ? ImageNorm{group->num_groups, group->epsilon}
                                          : ImageNorm{channels, instance->epsilon};
    return b.replace(b.add(op, node.inputs));
  }

 private:
  /// PyTorch exports group normalization as instance normalization of the image reshaped to
  /// [batch, groups, rest].
  static Status ungroup(const Value* result, Builder& b) {
    const Node* norm = private_node_of<ImageNorm>(reshaped_from(result, result->type.rank(), 3));
    const Value* image = norm != nullptr ? reshaped_from(norm->operand(0), 3, result->type.rank()) : nullptr;
    if (image == nullptr) return {};
    const Dims& dims = image->type.dims;
    const std::int64_t channels = dims[1].known().value_or(0);
    const std::int64_t parts = norm->constant(1)->size();
    if (channels == 0 || channels % parts != 0 || !ends_in_sizes(result, dims) ||
        !ends_in_sizes(norm->operand(0), {dims[0], parts, norm->input(0).dim(2)}))
      return {};
    const auto for_each_channel = [&](std::int64_t k) {
      return add_floats(b, {channels}, [&](std::int64_t channel) {
        return read_real(*norm->constant(k), channel / (channels / parts));
      });
    };
    return b.replace(b.add(norm->op, {image, for_each_channel(1), for_each_channel(2)}, 1));
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
