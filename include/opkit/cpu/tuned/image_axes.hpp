// Where the axes of an image go when its channels move last.
#pragma once

#include <optional>

#include "opkit/cpu/common.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/layout.hpp"
#include "opkit/ops/transpose.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// 0, 1, 2...
inline Ints first_axes(std::int64_t count) {
  Ints axes;
  for (std::int64_t axis = 0; axis < count; ++axis) axes.push_back(axis);
  return axes;
}

constexpr std::int64_t moved_axis(std::int64_t axis, std::int64_t rank) {
  axis = ops::wrap_axis(axis, rank);
  if (axis == 1) return rank - 1;
  return axis == 0 ? 0 : axis - 1;
}

inline Ints moved_axes(Ints axes, std::int64_t rank) {
  for (std::int64_t& axis : axes) axis = moved_axis(axis, rank);
  return axes;
}

using ops::to_channels_first;
using ops::to_channels_last;

/// The axes of input 0 that input `k` lists, none of them negative; if it is absent, the first `count`.
inline std::optional<Ints> listed_axes(const NodeView& node, std::int64_t k, std::int64_t count) {
  std::optional<Ints> axes = node.has_input(k) ? node.ints(k) : first_axes(count);
  if (!axes) return std::nullopt;
  for (std::int64_t& axis : *axes) axis = ops::wrap_axis(axis, node.input(0).rank());
  return axes;
}

/// Reshape to [batch, groups, channels, spatial...], swap the groups with the channels, and Reshape back.
struct ChannelShuffle {
  const Value* image;
  std::int64_t groups;
  std::int64_t channels;  ///< in each group

  static std::optional<ChannelShuffle> ending_in(const Node& reshape) {
    const auto* transpose = made_by<ops::Transpose>(reshape.operand(0));
    if (transpose == nullptr) return std::nullopt;
    const Value* grouped = reshape.operand(0)->producer->operand(0);
    if (made_by<ops::Reshape>(grouped) == nullptr) return std::nullopt;
    const Value* image = grouped->producer->operand(0);
    const Dims& whole = image->type.dims;
    const Dims& split = grouped->type.dims;
    if (whole.size() < 3 || split.size() != whole.size() + 1 || reshape.output(0).dims != whole)
      return std::nullopt;
    Ints swap = first_axes(split.size());
    std::swap(swap[1], swap[2]);
    const std::optional<Ints> sizes = to_ints(split.between(1, 3));
    if (transpose->perm != swap || !sizes || sizes->contains(0) || split[0] != whole[0] ||
        split.from(3) != whole.from(2))
      return std::nullopt;
    return ChannelShuffle{image, sizes->front(), sizes->back()};
  }

  /// The same on a channels-last image.
  const Value* apply(Builder& b, const Value* last) const {
    const std::int64_t rank = image->type.rank();
    Ints grouped(rank - 1, 0);
    Ints whole = grouped;
    grouped.append({groups, channels});
    whole.push_back(groups * channels);
    Ints swap = first_axes(rank + 1);
    std::swap(swap[rank - 1], swap[rank]);
    const Value* split = b.add(ops::Reshape{}, {last, b.add_ints(grouped)});
    return b.add(ops::Reshape{}, {b.add(ops::Transpose{swap}, {split}), b.add_ints(whole)});
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
