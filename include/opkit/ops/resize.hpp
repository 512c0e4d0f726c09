// Ops that resample a tensor on a regular grid.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/lists.hpp"
#include "opkit/ops/rules/opsets.hpp"
#include "opkit/ops/rules/scaled_size.hpp"

namespace opkit::ops {

/// An empty `roi`, `scales` or `sizes` counts as absent, since opset 11 had no other way to leave one out.
struct Resize final {
  static constexpr std::string_view name = "Resize";
  enum Input : std::uint8_t { X, roi, scales, sizes };

  enum class Mode : std::uint8_t { nearest, linear, cubic };
  static constexpr std::array<std::string_view, 3> modes{"nearest", "linear", "cubic"};

  /// Opset 13 dropped `tf_half_pixel_for_nn`, but exporters still write it.
  enum class CoordinateTransformationMode : std::uint8_t {
    half_pixel,
    half_pixel_symmetric,
    pytorch_half_pixel,
    align_corners,
    asymmetric,
    tf_half_pixel_for_nn,
    tf_crop_and_resize
  };
  static constexpr std::array<std::string_view, 7> coordinate_transformation_modes{
      "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
      "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"};

  /// No file may say `by_direction`. It is opset 10's rule, `ceil` on axes that shrink and `floor` on others,
  /// and appears only if the scales do not settle on one of them.
  enum class NearestMode : std::uint8_t { round_prefer_floor, round_prefer_ceil, floor, ceil, by_direction };
  static constexpr std::array<std::string_view, 5> nearest_modes{"round_prefer_floor", "round_prefer_ceil",
                                                                 "floor", "ceil", "by_direction"};

  enum class KeepAspectRatioPolicy : std::uint8_t { stretch, not_larger, not_smaller };
  static constexpr std::array<std::string_view, 3> keep_aspect_ratio_policies{"stretch", "not_larger",
                                                                              "not_smaller"};

  Mode mode = Mode::nearest;
  CoordinateTransformationMode coordinate_transformation_mode = CoordinateTransformationMode::half_pixel;
  NearestMode nearest_mode = NearestMode::round_prefer_floor;
  float cubic_coeff_a = -0.75F;
  bool exclude_outside = false;
  float extrapolation_value = 0;
  bool antialias = false;
  Ints axes{};
  KeepAspectRatioPolicy keep_aspect_ratio_policy = KeepAspectRatioPolicy::stretch;

  void describe(Schema& s) {
    s.since(10);
    const TypeVar t = movable_types(s);
    s.input("X", t);
    s.input("roi", floats).since(11).optional_since(13);
    s.input("scales", f32).optional_since(13);
    s.input("sizes", i64).since(11).optional();
    s.output("Y", t);
    s.choice("mode", mode, modes);
    s.choice("coordinate_transformation_mode", coordinate_transformation_mode, coordinate_transformation_modes)
        .since(11);
    s.choice("nearest_mode", nearest_mode, nearest_modes).since(11);
    s.attribute("cubic_coeff_a", cubic_coeff_a).since(11);
    s.attribute("exclude_outside", exclude_outside).since(11);
    s.attribute("extrapolation_value", extrapolation_value).since(11);
    s.attribute("antialias", antialias).since(18);
    s.attribute("axes", axes).since(18);
    s.choice("keep_aspect_ratio_policy", keep_aspect_ratio_policy, keep_aspect_ratio_policies).since(18);
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (nearest_mode == NearestMode::by_direction) return invalid("ONNX has no nearest_mode \"by_direction\"");
    if (written.opset < 11) {
      coordinate_transformation_mode = CoordinateTransformationMode::asymmetric;
      if (mode == Mode::nearest) nearest_mode = first_nearest_mode(b.contents(scales));
    }
    OPKIT_TRY(expect_choice_since(written, "mode", "cubic", 11));
    return expect_choice_since(written, "coordinate_transformation_mode", "half_pixel_symmetric", 19);
  }

  Status infer(InferContext& ctx) const {
    Dims result = ctx.input(X).dims;
    OPKIT_TRY_ASSIGN(const Ints resized, resolve_axes_or_all(axes, result.size()));
    Dims from;
    for (const std::int64_t axis : resized) from.push_back(result[axis]);
    if (coordinate_transformation_mode == CoordinateTransformationMode::tf_crop_and_resize &&
        is_given(ctx, roi))
      OPKIT_TRY(read_list(ctx, roi, 2 * from.size()).status());

    OPKIT_TRY_ASSIGN(const Dims to, new_sizes(ctx, from));
    for (std::int64_t k = 0; k < to.size(); ++k) {
      if (from[k] == 0 && provably_less(0, to[k]))
        return invalid("axis {} is empty, and cannot grow to {}", resized[k], to[k]);
      result[resized[k]] = to[k];
    }
    return ctx.set_shape(0, result);
  }

  /// The one scale of all resized axes, under a policy that keeps the aspect ratio.
  float common_scale(Span<std::int64_t> from, Span<std::int64_t> wanted) const {
    std::optional<float> chosen;
    for (std::int64_t k = 0; k < from.size(); ++k) {
      if (from[k] == 0) continue;
      const float scale = static_cast<float>(wanted[k]) / static_cast<float>(from[k]);
      if (!chosen || (scale < *chosen) == (keep_aspect_ratio_policy == KeepAspectRatioPolicy::not_larger))
        chosen = scale;
    }
    return chosen.value_or(1);
  }

  /// How opset 10 rounds with these scales.
  static NearestMode first_nearest_mode(const std::optional<Contents>& factors) {
    if (!factors) return NearestMode::by_direction;
    bool may_grow = false;
    bool may_shrink = false;
    for (const Scalar& factor : *factors) {
      may_grow |= factor.real().value_or(2) > 1;
      may_shrink |= factor.real().value_or(0) < 1;
    }
    if (!may_shrink) return NearestMode::floor;
    return may_grow ? NearestMode::by_direction : NearestMode::ceil;
  }

 private:
  static bool is_given(const NodeView& node, Input k) { return node.has_input(k) && node.input(k).size() != 0; }

  Result<Dims> new_sizes(InferContext& ctx, const Dims& from) const {
    if (!is_given(ctx, scales) && !is_given(ctx, sizes)) return invalid("it has neither scales nor sizes");
    if (!is_given(ctx, sizes)) return scaled_sizes(ctx, scales, from);
    if (!is_given(ctx, scales)) return from_sizes(ctx, from);
    if (ctx.input(scales).size().is_known() && ctx.input(sizes).size().is_known())
      return invalid("it has both scales and sizes");
    return Dims(from.size(), Dim::invalid());
  }

  Result<Dims> from_sizes(InferContext& ctx, const Dims& from) const {
    OPKIT_TRY_ASSIGN(const Dims wanted, read_list(ctx, sizes, from.size()));
    if (keep_aspect_ratio_policy == KeepAspectRatioPolicy::stretch) return wanted;
    const std::optional<Ints> known_from = to_ints(from);
    const std::optional<Ints> known_wanted = to_ints(wanted);
    if (!known_from || !known_wanted) return Dims(from.size(), Dim::invalid());

    const float scale = common_scale(*known_from, *known_wanted);
    Dims to;
    for (const std::int64_t size : *known_from) {
      const double twice = 2.0 * (scale * static_cast<float>(size));
      to.push_back(ceil_divide(Dim(truncate_to_integer(twice)), 2));  // halves round up
    }
    return to;
  }
};

/// What `Resize` replaced at opset 10.
struct Upsample final {
  static constexpr std::string_view name = "Upsample";
  enum Input : std::uint8_t { X, scales };
  using Parts = registry<Resize>;

  enum class Mode : std::uint8_t { nearest, linear, bilinear };  ///< `bilinear` is read as `linear`.
  static constexpr std::array<std::string_view, 3> modes{"nearest", "linear", "bilinear"};

  Mode mode = Mode::nearest;

  void describe(Schema& s) {
    s.until(10);
    const TypeVar t = s.type(floats | i32 | i64 | boolean).since(7, classic);
    s.input("X", t);
    s.input("scales", f32).attribute_before(9).attribute_since(7);
    s.output("Y", t);
    s.choice("mode", mode, modes);
    s.legacy_attribute("height_scale").until(7).required();
    s.legacy_attribute("width_scale").until(7).required();
  }

  Status upgrade(const SourceNode& written, Builder& b) {
    if (mode == Mode::bilinear) mode = Mode::linear;
    const Attribute* height = written.attribute("height_scale");
    const Attribute* width = written.attribute("width_scale");
    if (height != nullptr && width != nullptr)
      b.set_input(scales, b.add_constant(Tensor::vector<float>({1, 1, height->real, width->real})));
    return {};
  }

  Status infer(InferContext& ctx) const {
    for (const Scalar& factor : ctx.contents(scales).value_or(Contents())) {
      if (factor.real().value_or(1) < 1) return invalid("a scale is {}, expected 1 or more", *factor.real());
    }
    OPKIT_TRY_ASSIGN(const Dims result, scaled_sizes(ctx, scales, ctx.input(X).dims));
    return ctx.set_shape(0, result);
  }

  Status decompose(Builder& b) const {
    const Resize resize{.mode = mode == Mode::nearest ? Resize::Mode::nearest : Resize::Mode::linear,
                        .coordinate_transformation_mode = Resize::CoordinateTransformationMode::asymmetric,
                        .nearest_mode = Resize::NearestMode::floor};
    return b.replace(b.add(resize, {b.operand(X), nullptr, b.operand(scales)}));
  }
};

using resizes = registry<Resize, Upsample>;

}  // namespace opkit::ops
