// Convolution by Winograd's minimal filtering, F(m x m, r x r).
//
// A patch of n x n inputs (n = m + r - 1, here 4 or 6) gives m x m outputs for n^2 multiplications per pair of
// channels, in place of m^2 r^2. A block of patches is transformed, multiplied at each of the n^2 points by one
// panel of the transformed weights, and transformed back, all within the level-2 cache.
//
// Rounding errors are a small multiple of a direct sum's. An infinity or a NaN in the input spoils every output
// of the patches that contain it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/conv_epilogue.hpp"
#include "opkit/kernels/conv_stride_fold.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The top left output of a patch. Its pixels are a dilation apart.
struct PatchOrigin {
  std::int64_t image;
  std::int64_t y;
  std::int64_t x;
};

/// A target's transforms for one size of patch. The points of a patch are `plane` floats apart.
struct WinogradTransforms {
  void (*input)(const ConvParams&, const float* input, const PatchOrigin&, float* points, std::int64_t plane);
  void (*output)(const ConvParams&, const ConvOperands&, const PatchOrigin&, const Panel&, const float* points,
                 std::int64_t plane);
};

inline constexpr int most_winograd_taps = 5;

/// n
constexpr std::int64_t winograd_patch_side(ConvAlgorithm algorithm) {
  return algorithm == ConvAlgorithm::winograd_4x4 ? 4 : 6;
}

/// A square window of three taps or more, once a stride of 2 is folded away. Folding takes no groups or
/// dilation.
constexpr bool suits_winograd(const ConvParams& conv, ConvAlgorithm algorithm) {
  const ImageAxis& y = conv.y;
  const ImageAxis& x = conv.x;
  const std::int64_t taps = ceil_divide(x.kernel, x.stride);
  const bool folds = x.stride == 2 && conv.groups == 1 && y.dilation == 1 && x.dilation == 1;
  return y.kernel == x.kernel && y.stride == x.stride && (x.stride == 1 || folds) && taps >= 3 &&
         taps < winograd_patch_side(algorithm);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/conv_winograd.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// As many patches as the dilation interleave, and cover a stretch of `side * dilation` outputs together.
constexpr std::int64_t patch_count(const ImageAxis& axis, std::int64_t side) {
  const std::int64_t stretch = side * axis.dilation;
  return axis.output / stretch * axis.dilation + std::min(axis.output % stretch, axis.dilation);
}

constexpr std::int64_t patch_start(const ImageAxis& axis, std::int64_t side, std::int64_t patch) {
  return axis.dilation == 1 ? patch * side
                            : patch / axis.dilation * side * axis.dilation + patch % axis.dilation;
}

/// An odd number of cache lines, so that the points of a patch fall into different sets of the cache.
constexpr std::int64_t spread_plane(std::int64_t floats) {
  constexpr std::int64_t line = 16;
  return (ceil_divide(floats, line) | 1) * line;
}

/// How a convolution with no stride is cut into blocks of patches, and where a worker keeps a block.
struct WinogradPlan {
  /// Enough patches that the weights may come from main memory, and few enough to stay in the cache.
  static constexpr std::int64_t max_block = 32;

  std::int64_t side;  ///< m
  std::int64_t points;
  std::int64_t patches_down;
  std::int64_t patches_across;
  std::int64_t patches;
  std::int64_t block;
  std::int64_t input_row;    ///< transformed inputs are [point, patch, channel]
  std::int64_t product_row;  ///< their products are [point, patch, column of a panel]
  std::int64_t input_plane;  ///< floats from point to point
  std::int64_t product_plane;

  explicit constexpr WinogradPlan(const ConvParams& conv)
      : side(winograd_patch_side(conv.algorithm) - conv.x.kernel + 1),
        points(winograd_patch_side(conv.algorithm) * winograd_patch_side(conv.algorithm)),
        patches_down(patch_count(conv.y, side)),
        patches_across(patch_count(conv.x, side)),
        patches(conv.images * patches_down * patches_across),
        block(patches > 0 ? ceil_divide(patches, ceil_divide(patches, max_block)) : 0),
        input_row(round_up(conv.input_channels, simd::lanes_of(conv.target))),
        product_row(conv.output_channels > 0 ? Panels(conv.target, conv.group_outputs())[0].padded_columns : 0),
        input_plane(spread_plane(block * input_row)),
        product_plane(spread_plane(block * product_row)) {}

  constexpr std::int64_t worker_floats() const { return points * (input_plane + product_plane); }

  constexpr PatchOrigin origin(const ConvParams& conv, std::int64_t patch) const {
    const std::int64_t line = patch / patches_across;
    return {line / patches_down, patch_start(conv.y, side, line % patches_down),
            patch_start(conv.x, side, patch % patches_across)};
  }
};

/// A matrix product at each point, of the transformed inputs and a panel of the transformed weights.
struct PointProducts {
  std::int64_t points;
  std::int64_t depth;
  std::int64_t first_channel;
  std::int64_t input_plane;
  std::int64_t product_plane;

  Segment channels(std::int64_t point) const {
    const std::int64_t begin = point * input_plane + first_channel;
    return {begin, begin + depth};
  }

  /// A channel that is zero throughout a patch is zero at all of its points, so they share their bits.
  LiveBits find_live(const ConvParams& conv, const ConvOperands& operands, LiveDepths& depths) const {
    constexpr std::int64_t least_filters = 64;  // whole patches of zeros are rare, so the look must be cheap
    if (!operands.has_finite_weights || conv.groups > 1 || conv.output_channels < least_filters ||
        !LiveDepths::can_pay(conv.target, depth, conv.output_channels) ||
        !depths.looks_sparse(channels(points / 2 + 1)) || !depths.append(channels(0)))
      return {};
    for (std::int64_t point = 1; point < points; ++point) depths.merge(channels(point));
    return depths.bits();
  }

  /// `work` has the rows of the first point.
  void multiply(simd::Target target, const float* weights, const float* weights_end, const Panel& panel,
                std::int64_t patches, PanelProduct work) const {
    const Tiling tiling(target, panel.vectors, patches);
    Segment segment{};
    work.segments = &segment;
    work.segments_end = depth > 0 ? &segment + 1 : &segment;
    work.columns = panel.padded_columns;
    for (std::int64_t point = 0; point < points; ++point) {
      segment = channels(point);
      work.b = weights + (panel.first_column * points + point * panel.padded_columns) * depth;
      work.first_column = point * product_plane;
      tiling.multiply(work, depth, weights_end);
    }
  }
};

struct WinogradConv {
  static constexpr std::int64_t packed_size(const ConvParams& original) {
    const ConvParams conv = without_stride(original);
    return conv.groups * packed_matrix_size(conv.target, WinogradPlan(conv).points * conv.group_inputs(),
                                            conv.group_outputs());
  }

  /// As one matrix for each group, whose rows are [point, channel].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    ConvParams group = conv;
    group.groups = 1;
    group.input_channels = conv.group_inputs();
    group.output_channels = conv.group_outputs();
    const std::int64_t size = group.input_channels * group.output_channels * conv.taps();
    for (std::int64_t index = 0; index < conv.groups; ++index)
      OPKIT_DISPATCH(conv.target, pack_winograd)(group, weights + index * size,
                                                 packed + index * packed_size(group));
  }

  static constexpr std::int64_t scratch_size(const ConvParams& conv, int workers) {
    return workers * WinogradPlan(without_stride(conv)).worker_floats() + folded_input_size(conv);
  }

  static void run(const ConvParams& original, ConvOperands operands, Executor& executor) {
    const ConvParams conv = without_stride(original);
    const WinogradPlan plan(conv);
    if (original.x.stride != 1) {
      float* folded = operands.scratch + executor.workers() * plan.worker_floats();
      fold_input(original, operands.input, folded, executor);
      operands.input = folded;
    }
    const std::int64_t panels = conv.groups * Panels(conv.target, conv.group_outputs()).count();
    const std::int64_t panel_cost =
        plan.points * plan.block * conv.group_inputs() * plan.product_row / multiply_adds_per_float;
    for_blocks(executor, ceil_divide(plan.patches, plan.block), panels, panel_cost,
               [&](std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, int worker) {
                 run_block(conv, plan, operands, block, begin_panel, end_panel,
                           operands.scratch + worker * plan.worker_floats());
               });
  }

 private:
  static void run_block(const ConvParams& conv, const WinogradPlan& plan, const ConvOperands& operands,
                        std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, float* inputs) {
    const WinogradTransforms transforms = OPKIT_DISPATCH(conv.target, winograd_transforms)(conv);
    const std::int64_t count = std::min(plan.block, plan.patches - block * plan.block);
    float* products = inputs + plan.points * plan.input_plane;
    std::array<PatchOrigin, WinogradPlan::max_block> origins;
    std::array<const float*, WinogradPlan::max_block> input_rows;
    std::array<float*, WinogradPlan::max_block> product_rows;
    for (std::int64_t i = 0; i < count; ++i) {
      origins[to_size(i)] = plan.origin(conv, block * plan.block + i);
      input_rows[to_size(i)] = inputs + i * plan.input_row;
      product_rows[to_size(i)] = products + i * plan.product_row;
      transforms.input(conv, operands.input, origins[to_size(i)], inputs + i * plan.input_row,
                       plan.input_plane);
    }
    const std::int64_t depth = conv.group_inputs();
    const std::int64_t group_size = packed_matrix_size(conv.target, plan.points * depth, conv.group_outputs());
    const float* weights = operands.packed_weights;
    PointProducts points{plan.points, depth, 0, plan.input_plane, plan.product_plane};
    LiveDepths depths(conv.target, input_rows.data(), count);
    const PanelProduct work{.a_rows = input_rows.data(),
                            .c_rows = product_rows.data(),
                            .live = points.find_live(conv, operands, depths)};
    const Panels panels(conv.target, conv.group_outputs());
    for (std::int64_t index = begin_panel; index < end_panel; ++index) {
      const std::int64_t group = index / panels.count();
      Panel panel = panels[index % panels.count()];
      points.first_channel = group * depth;
      points.multiply(conv.target, weights + group * group_size, weights + conv.groups * group_size, panel,
                      count, work);
      panel.first_column += group * conv.group_outputs();
      for (std::size_t i = 0; i < to_size(count); ++i) {
        transforms.output(conv, operands, origins[i], panel, product_rows[i], plan.product_plane);
      }
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
