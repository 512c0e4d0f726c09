// Where each output of one resized axis comes from, worked out once for each set of sizes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "opkit/cpu/common.hpp"
#include "opkit/kernels/reference/resample.hpp"
#include "opkit/ops/resize.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

struct ResizeAxis {
  using Transform = ops::Resize::CoordinateTransformationMode;

  std::int64_t from = 0;
  std::int64_t to = 0;
  float scale = 1;
  float roi_start = 0;
  float roi_end = 1;

  bool is_untouched() const { return from == to && scale == 1 && roi_start == 0 && roi_end == 1; }

  /// In float32, as ONNX Runtime has it: which pixel is nearest can hang on the rounding.
  float coordinate(Transform transform, std::int64_t place) const {
    const auto x = static_cast<float>(place);
    const auto last = static_cast<float>(from - 1);
    const auto steps = static_cast<float>(to - 1);
    const float centred = (x + 0.5F) / scale;
    switch (transform) {
      case Transform::half_pixel: return centred - 0.5F;
      case Transform::half_pixel_symmetric: {
        const float adjustment = static_cast<float>(to) / (scale * static_cast<float>(from));
        const float offset = static_cast<float>(from) / 2 * (1 - adjustment);
        return static_cast<float>(offset + (x + 0.5) / scale - 0.5);
      }
      case Transform::pytorch_half_pixel: return to > 1 ? centred - 0.5F : 0;
      case Transform::align_corners: return to > 1 ? x * last / steps : 0;
      case Transform::asymmetric: return x / scale;
      case Transform::tf_half_pixel_for_nn: return centred;
      default:
        return to > 1 ? roi_start * last + x * (roi_end - roi_start) * last / steps
                      : 0.5F * (roi_start + roi_end) * last;
    }
  }
};

/// Every axis of a `Resize`, whose rule has checked the lengths of its lists.
inline Result<SmallVector<ResizeAxis>> resize_axes(const ops::Resize& op, const PrepareContext& ctx) {
  using ops::Resize;
  const auto is_given = [&](Resize::Input k) { return ctx.has_input(k) && ctx.input(k).size() > 0; };
  const Ints& shape = ctx.input(0).shape;
  SmallVector<ResizeAxis> axes;
  for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t to = ctx.output(0).shape[axis];
    axes.push_back({shape[axis], to, static_cast<float>(to) / static_cast<float>(shape[axis])});
  }

  OPKIT_TRY_ASSIGN(const Ints listed, ops::resolve_axes_or_all(op.axes, shape.size()));
  if (is_given(Resize::scales)) {
    OPKIT_TRY_ASSIGN(const Tensor* scales, ctx.constant(Resize::scales));
    for (std::int64_t k = 0; k < listed.size(); ++k) axes[listed[k]].scale = scales->at<float>(k);
  } else if (op.keep_aspect_ratio_policy != Resize::KeepAspectRatioPolicy::stretch) {
    OPKIT_TRY_ASSIGN(const Ints wanted, ctx.ints(Resize::sizes));
    Ints from;
    for (const std::int64_t axis : listed) from.push_back(shape[axis]);
    for (const std::int64_t axis : listed) axes[axis].scale = op.common_scale(from, wanted);
  }
  if (op.coordinate_transformation_mode == ResizeAxis::Transform::tf_crop_and_resize && is_given(Resize::roi)) {
    OPKIT_TRY_ASSIGN(const Tensor* roi, ctx.constant(Resize::roi));
    for (std::int64_t k = 0; k < listed.size(); ++k) {
      axes[listed[k]].roi_start = static_cast<float>(read_real(*roi, k));
      axes[listed[k]].roi_end = static_cast<float>(read_real(*roi, listed.size() + k));
    }
  }
  return axes;
}

/// The contents of a `kernels::TapTable`. Nearest has one tap and no weights.
class ResizeTaps {
 public:
  std::int64_t taps = 1;
  Tensor places;
  Tensor weights;

  /// The outputs before and after these lie beyond a crop's input, and take the extrapolation value.
  std::int64_t inside_begin = 0;
  std::int64_t inside_end = 0;

  static Result<ResizeTaps> of(const ops::Resize& op, const ResizeAxis& axis, DType weight_type,
                               const MemoryBudget& memory) {
    const bool is_nearest = op.mode == ops::Resize::Mode::nearest;
    ResizeTaps table;
    if (!is_nearest) {
      const double radius = op.mode == ops::Resize::Mode::linear ? 1 : 2;
      table.taps = 2 * truncate_to_integer(std::ceil(radius / filter_scale(op, axis)));
      OPKIT_TRY_ASSIGN(table.weights, Tensor::allocate(weight_type, {axis.to, table.taps}, memory));
    }
    OPKIT_TRY_ASSIGN(table.places, Tensor::allocate(i64, {axis.to, table.taps}, memory));

    const bool crops = op.coordinate_transformation_mode == ResizeAxis::Transform::tf_crop_and_resize;
    for (std::int64_t k = 0; k < axis.to; ++k) {
      double x = axis.coordinate(op.coordinate_transformation_mode, k);
      if (crops && !(x >= 0 && x <= static_cast<double>(axis.from - 1))) {
        x = 0;
      } else {
        if (table.inside_end == 0) table.inside_begin = k;
        table.inside_end = k + 1;
      }
      if (is_nearest) {
        table.places.writable<std::int64_t>()[k] = clamped(nearest(op.nearest_mode, x, axis.scale), axis);
      } else {
        table.set_filter(op, axis, k, x);
      }
    }
    return table;
  }

 private:
  static std::int64_t clamped(double place, const ResizeAxis& axis) {
    return std::clamp<std::int64_t>(truncate_to_integer(place), 0, axis.from - 1);
  }

  static double nearest(ops::Resize::NearestMode mode, double x, float scale) {
    using enum ops::Resize::NearestMode;
    if (mode == round_prefer_floor) return std::ceil(x - 0.5);
    if (mode == round_prefer_ceil) return std::floor(x + 0.5);
    return mode == ceil || (mode == by_direction && scale < 1) ? std::ceil(x) : std::floor(x);
  }

  /// Antialiasing widens the filter by as much as the axis shrinks.
  static double filter_scale(const ops::Resize& op, const ResizeAxis& axis) {
    return op.antialias ? std::min(axis.scale, 1.0F) : 1;
  }

  void set_filter(const ops::Resize& op, const ResizeAxis& axis, std::int64_t k, double x) {
    const std::int64_t taps_before = taps / 2 - 1;
    const double first = std::floor(x) - static_cast<double>(taps_before);
    const auto weight = [&](std::int64_t t) {
      const double place = first + static_cast<double>(t);
      if (op.exclude_outside && (place < 0 || place >= static_cast<double>(axis.from))) return 0.0;
      const double distance = (place - x) * filter_scale(op, axis);
      return op.mode == ops::Resize::Mode::linear ? kernels::tent_weight(distance)
                                                  : kernels::cubic_weight(distance, op.cubic_coeff_a);
    };
    double sum = 0;
    for (std::int64_t t = 0; t < taps; ++t) sum += weight(t);
    for (std::int64_t t = 0; t < taps; ++t) {
      places.writable<std::int64_t>()[k * taps + t] = clamped(first + static_cast<double>(t), axis);
      write_real(weights.dtype, weights.writable<void>(), k * taps + t, sum != 0 ? weight(t) / sum : 0);
    }
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
