// The ops of object detection: pooling over boxes, and choosing among them.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/sizes.hpp"

namespace opkit::ops {

/// Pools bilinear samples over a grid of bins in each box `[x1, y1, x2, y2]`.
struct RoiAlign final {
  static constexpr std::string_view name = "RoiAlign";
  enum Input : std::uint8_t { X, rois, batch_indices };

  enum class Mode : std::uint8_t { avg, max };
  static constexpr std::array<std::string_view, 2> modes{"avg", "max"};

  enum class CoordinateTransformationMode : std::uint8_t { half_pixel, output_half_pixel };
  static constexpr std::array<std::string_view, 2> coordinate_transformation_modes{"half_pixel",
                                                                                   "output_half_pixel"};

  Mode mode = Mode::avg;
  std::int64_t output_height = 1;
  std::int64_t output_width = 1;
  std::int64_t sampling_ratio = 0;  ///< Samples each way in a bin; with 0, about one for each pixel.
  float spatial_scale = 1;
  CoordinateTransformationMode coordinate_transformation_mode = CoordinateTransformationMode::half_pixel;

  void describe(Schema& s) {
    s.since(10);
    const TypeVar t = s.type(floats).since(22, bf16);
    s.input("X", t);
    s.input("rois", t);
    s.input("batch_indices", i64);
    s.output("Y", t);
    s.choice("mode", mode, modes);
    s.attribute("output_height", output_height);
    s.attribute("output_width", output_width);
    s.attribute("sampling_ratio", sampling_ratio);
    s.attribute("spatial_scale", spatial_scale);
    s.choice("coordinate_transformation_mode", coordinate_transformation_mode, coordinate_transformation_modes)
        .since(16);
  }

  Status upgrade(const SourceNode& written, Builder&) {
    if (written.opset < 16) coordinate_transformation_mode = CoordinateTransformationMode::output_half_pixel;
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_at_least("sampling_ratio", sampling_ratio, 0));
    OPKIT_TRY(expect_rank(ctx, X, 4));
    OPKIT_TRY(expect_rank(ctx, rois, 2));
    const Dim boxes = ctx.input(rois).dim(0);
    OPKIT_TRY(expect_shape(ctx, rois, {boxes, 4}));
    OPKIT_TRY(expect_shape(ctx, batch_indices, {boxes}));
    return ctx.set_shape(0, {boxes, ctx.input(X).dim(1), output_height, output_width});
  }
};

/// The largest pixel in a grid of bins in each box `[batch index, x1, y1, x2, y2]`, whose ends are included.
struct MaxRoiPool final {
  static constexpr std::string_view name = "MaxRoiPool";
  enum Input : std::uint8_t { X, rois };

  Ints pooled_shape{};
  float spatial_scale = 1;

  void describe(Schema& s) {
    const TypeVar t = s.type(floats).since(22, bf16);
    s.input("X", t);
    s.input("rois", t);
    s.output("Y", t);
    s.attribute("pooled_shape", pooled_shape).required();
    s.attribute("spatial_scale", spatial_scale);
  }

  Status infer(InferContext& ctx) const {
    if (pooled_shape.size() != 2)
      return invalid("attribute pooled_shape is {}, expected a height and a width", pooled_shape);
    OPKIT_TRY(expect_rank(ctx, X, 4));
    OPKIT_TRY(expect_rank(ctx, rois, 2));
    const Dim boxes = ctx.input(rois).dim(0);
    OPKIT_TRY(expect_shape(ctx, rois, {boxes, 5}));
    return ctx.set_shape(0, {boxes, ctx.input(X).dim(1), pooled_shape[0], pooled_shape[1]});
  }
};

/// Rows of `[batch, class, box]`: the best boxes of each class, less those that overlap a better one too much.
struct NonMaxSuppression final {
  static constexpr std::string_view name = "NonMaxSuppression";
  enum Input : std::uint8_t { boxes, scores, max_output_boxes_per_class, iou_threshold, score_threshold };

  bool center_point_box = false;  ///< Whether a box is a centre and a size, or two opposite corners.

  void describe(Schema& s) {
    s.since(10);
    s.handles_unknown_rank = true;
    s.input("boxes", f32);
    s.input("scores", f32);
    s.input("max_output_boxes_per_class", i64).optional();
    s.input("iou_threshold", f32).optional();
    s.input("score_threshold", f32).optional();
    s.output("selected_indices", i64);
    s.attribute("center_point_box", center_point_box);
  }

  Status infer(InferContext& ctx) const {
    for (const Input k : {max_output_boxes_per_class, iou_threshold, score_threshold})
      OPKIT_TRY(expect_one_element(ctx, k));
    OPKIT_TRY(expect_rank(ctx, scores, 3));
    const Type& rated = ctx.input(scores);
    if (!rated.has_rank) return ctx.set_shape(0, {ctx.fresh_dim(), 3});
    OPKIT_TRY(expect_shape(ctx, boxes, {rated.dim(0), rated.dim(2), 4}));
    return ctx.set_shape(0, {ctx.fresh_dim(rated.size()), 3});
  }
};

using box_ops = registry<RoiAlign, MaxRoiPool, NonMaxSuppression>;

}  // namespace opkit::ops
