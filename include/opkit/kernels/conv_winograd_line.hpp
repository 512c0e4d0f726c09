// Winograd's minimal filtering along one axis, for signals and for windows that are long or not square.
//
// The window is cut into pieces of three or four taps along that axis. Each piece turns six inputs into four or
// three outputs with six multiplications, and the pieces add up as further channels would. Rounding errors and
// NaNs behave as in conv_winograd.hpp.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/kernels/conv_winograd.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct LinePlan {
  static constexpr int points = 6;
  static constexpr std::int64_t most_taps = 256;
  static constexpr std::int64_t max_block = 48;

  /// One axis of the image. The one that is not transformed has pieces of one tap and patches of one output.
  struct Axis {
    std::int64_t taps = 1;  ///< of a piece
    std::int64_t side = 1;  ///< outputs of a patch
    std::int64_t pieces;
    std::int64_t patches;

    constexpr Axis(const ImageAxis& axis, bool is_transformed) {
      if (is_transformed) {
        taps = 4 * ceil_divide(axis.kernel, 4) < 3 * ceil_divide(axis.kernel, 3) ? 4 : 3;  // the fewer products
        side = points + 1 - taps;
      }
      pieces = ceil_divide(axis.kernel, taps);
      patches = patch_count(axis, side);
    }
  };

  bool is_across;  ///< whether x is the transformed axis
  Axis y;
  Axis x;
  std::int64_t patches;
  std::int64_t depth;  ///< pieces times channels
  std::int64_t block;  ///< patches that are multiplied together
  /// Transformed inputs are [point, patch, piece, channel], with room for a vector more.
  std::int64_t input_row;
  std::int64_t product_row;  ///< their products are [point, patch, column of a panel]
  std::int64_t input_plane;  ///< floats from point to point
  std::int64_t product_plane;

  explicit constexpr LinePlan(const ConvParams& conv)
      : is_across(conv.x.kernel >= conv.y.kernel),
        y(conv.y, !is_across),
        x(conv.x, is_across),
        patches(conv.images * y.patches * x.patches),
        depth(y.pieces * x.pieces * conv.input_channels),
        block(block_for(patches, depth)),
        input_row(spread_plane(depth + simd::lanes_of(conv.target))),
        product_row(Panels(conv.target, conv.output_channels)[0].padded_columns),
        input_plane(spread_plane(block * input_row)),
        product_plane(spread_plane(block * product_row)) {}

  constexpr std::int64_t worker_floats() const { return points * (input_plane + product_plane); }

  constexpr PatchOrigin origin(const ConvParams& conv, std::int64_t patch) const {
    const std::int64_t line = patch / x.patches;
    return {line / y.patches, patch_start(conv.y, y.side, line % y.patches),
            patch_start(conv.x, x.side, patch % x.patches)};
  }

 private:
  /// Deep ones come fewer to a block, which then still fits in the level-2 cache.
  static constexpr std::int64_t block_for(std::int64_t patches, std::int64_t depth) {
    constexpr std::int64_t deep = 256;
    const std::int64_t most = depth > deep ? max_block / 2 : max_block;
    return patches > 0 ? ceil_divide(patches, ceil_divide(patches, most)) : 0;
  }
};

/// No groups, and no stride along the longer side of the window.
constexpr bool suits_line_winograd(const ConvParams& conv) {
  const ImageAxis& longer = conv.x.kernel >= conv.y.kernel ? conv.x : conv.y;
  return conv.groups == 1 && conv.input_channels > 0 && conv.output_channels > 0 && longer.stride == 1 &&
         longer.kernel >= 3 && conv.taps() <= LinePlan::most_taps;
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/conv_winograd_line.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct LineWinogradConv {
  static constexpr std::int64_t packed_size(const ConvParams& conv) {
    return packed_matrix_size(conv.target, LinePlan::points * LinePlan(conv).depth, conv.output_channels);
  }

  /// As a matrix whose rows are [point, piece, channel].
  static void pack(const ConvParams& conv, const float* weights, float* packed) {
    OPKIT_DISPATCH(conv.target, pack_line_winograd)(conv, LinePlan(conv), weights, packed);
  }

  static constexpr std::int64_t scratch_size(const ConvParams& conv, int workers) {
    return workers * LinePlan(conv).worker_floats();
  }

  static void run(const ConvParams& conv, const ConvOperands& operands, Executor& executor) {
    const LinePlan plan(conv);
    const std::int64_t panel_cost =
        LinePlan::points * plan.block * plan.depth * plan.product_row / multiply_adds_per_float;
    for_blocks(executor, ceil_divide(plan.patches, plan.block),
               Panels(conv.target, conv.output_channels).count(), panel_cost,
               [&](std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, int worker) {
                 run_block(conv, plan, operands, block, begin_panel, end_panel,
                           operands.scratch + worker * plan.worker_floats());
               });
  }

 private:
  static void run_block(const ConvParams& conv, const LinePlan& plan, const ConvOperands& operands,
                        std::int64_t block, std::int64_t begin_panel, std::int64_t end_panel, float* inputs) {
    const auto transform_inputs = OPKIT_DISPATCH(conv.target, transform_line_input);
    const auto transform_products = OPKIT_DISPATCH(conv.target, line_output_transform)(plan);
    const std::int64_t count = std::min(plan.block, plan.patches - block * plan.block);
    std::array<PatchOrigin, LinePlan::max_block> origins;
    std::array<const float*, LinePlan::max_block> input_rows;
    std::array<float*, LinePlan::max_block> product_rows;
    for (std::int64_t i = 0; i < count; ++i) {
      origins[to_size(i)] = plan.origin(conv, block * plan.block + i);
      input_rows[to_size(i)] = inputs + i * plan.input_row;
      product_rows[to_size(i)] = inputs + LinePlan::points * plan.input_plane + i * plan.product_row;
      transform_inputs(conv, plan, operands.input, origins[to_size(i)], inputs + i * plan.input_row);
    }
    const PointProducts points{LinePlan::points, plan.depth, 0, plan.input_plane, plan.product_plane};
    LiveDepths depths(conv.target, input_rows.data(), count);
    const PanelProduct work{.a_rows = input_rows.data(),
                            .c_rows = product_rows.data(),
                            .live = points.find_live(conv, operands, depths)};
    const Panels panels(conv.target, conv.output_channels);
    for (std::int64_t index = begin_panel; index < end_panel; ++index) {
      const Panel panel = panels[index];
      points.multiply(conv.target, operands.packed_weights, operands.packed_weights + packed_size(conv), panel,
                      count, work);
      for (std::size_t i = 0; i < to_size(count); ++i)
        transform_products(conv, plan, operands, origins[i], panel, product_rows[i]);
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
