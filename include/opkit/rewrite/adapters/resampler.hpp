// Any Resize without the op: axis by axis, each output is a weighted sum of gathered inputs. Coordinates are
// rounded as the kernel rounds them, since which pixel is nearest can hang on that.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>

#include "opkit/ops/resize.hpp"
#include "opkit/rewrite/adapters/taps.hpp"

namespace opkit::adapters {

using Coordinates = Resize::CoordinateTransformationMode;
using Rounding = Resize::NearestMode;

/// Absent if the node has an empty tensor in its place.
inline Term resize_input(Builder& b, Resize::Input k) {
  return b.has_input(k) && !(b.input(k).has_rank && b.input(k).size() == 0) ? Term(b, k) : Term();
}

class Resampler {
 public:
  Resampler(const Resize& op, Builder& b) : op_(op), b_(b), x_(b, Resize::X) {}

  Result<Term> build() const {
    OPKIT_TRY(expect_known_ranks(b_));
    if (resize_input(b_, Resize::scales) && resize_input(b_, Resize::sizes))
      return unsupported("it is not known whether it has scales or sizes");
    OPKIT_TRY_ASSIGN(const Ints listed, resolve_axes_or_all(op_.axes, x_.rank()));
    const bool is_nearest = op_.mode == Resize::Mode::nearest;
    const Term common = common_scale(listed);
    Term y = is_nearest ? x_ : cast(x_, is_float(x_.dtype()) ? working_float(x_.dtype()) : f64);
    Term is_inside;
    for (std::int64_t k = 0; k < listed.size(); ++k) {
      if (is_untouched(k, listed[k])) continue;
      const Axis axis = axis_of(k, listed, common);
      const Term places = coordinates(axis);
      y = is_nearest ? gather(y, axis.number, pixel_at(axis, nearest(axis, places)))
                     : filtered(y, axis, places);
      if (crops()) is_inside = both(is_inside, along(axis, is_equal(places, clamped(places, 0, axis.last))));
    }
    if (!is_nearest) y = in_own_type(y);
    return is_inside ? where(is_inside, y, op_.extrapolation_value) : y;
  }

 private:
  /// All but `to` are scalars of f32.
  struct Axis {
    std::int64_t number;
    Term from;
    Term last;
    Term to;
    Term scale;
    Term roi_start;
    Term roi_end;
  };

  bool crops() const { return op_.coordinate_transformation_mode == Coordinates::tf_crop_and_resize; }
  bool stretches() const { return op_.keep_aspect_ratio_policy == Resize::KeepAspectRatioPolicy::stretch; }

  bool is_untouched(std::int64_t k, std::int64_t axis) const {
    const auto entry = [&](Resize::Input list, std::int64_t place) {
      const std::optional<Contents> contents = b_.contents(list);
      return contents && place < contents->size() ? (*contents)[place] : Scalar();
    };
    if (crops() && resize_input(b_, Resize::roi)) {
      const std::int64_t count = op_.axes.empty() ? x_.rank() : op_.axes.size();
      if (entry(Resize::roi, k).real() != 0.0 || entry(Resize::roi, count + k).real() != 1.0) return false;
    }
    return entry(Resize::scales, k).real() == 1.0 ||
           (stretches() && provably_equal(entry(Resize::sizes, k).integer(), x_.dim(axis)));
  }

  /// Under a policy that keeps the aspect ratio. An empty axis has no say.
  Term common_scale(const Ints& listed) const {
    if (stretches() || !resize_input(b_, Resize::sizes)) return {};
    const bool is_least = op_.keep_aspect_ratio_policy == Resize::KeepAspectRatioPolicy::not_larger;
    const Term from = cast(gather(x_.then(Shape{}), 0, ints(b_, listed)), f32);
    const Term scales = where(from > 0, cast(Term(b_, Resize::sizes), f32) / from,
                              is_least ? std::numeric_limits<float>::max() : 0);
    return is_least ? scales.then(ReduceMin{.keepdims = false}) : scales.then(ReduceMax{.keepdims = false});
  }

  Axis axis_of(std::int64_t k, const Ints& listed, Term common) const {
    const Term from = cast(size_along(x_, listed[k]), f32);
    Axis axis{listed[k], from, from - 1, {}, common, scalar(b_, f32, 0), scalar(b_, f32, 1)};
    if (common) {
      axis.to = cast(common * from + 0.5, i64);
    } else if (const Term sizes = resize_input(b_, Resize::sizes)) {
      axis.to = gather(sizes, 0, k);
      axis.scale = cast(larger(axis.to, 1), f32) / larger(from, 1);
    } else {
      axis.scale = gather(Term(b_, Resize::scales), 0, k);
      axis.to = cast(axis.scale * from, i64);
    }
    if (const Term roi = crops() ? resize_input(b_, Resize::roi) : Term()) {
      axis.roi_start = cast(gather(roi, 0, k), f32);
      axis.roi_end = cast(gather(roi, 0, listed.size() + k), f32);
    }
    return axis;
  }

  /// Where each output lies in the input.
  Term coordinates(const Axis& axis) const {
    const Term x = cast(iota(axis.to), f32);
    const Term to = cast(axis.to, f32);
    const Term centred = (x + 0.5) / axis.scale;
    const Term steps = larger(to - 1, 1);
    switch (op_.coordinate_transformation_mode) {
      case Coordinates::half_pixel: return centred - 0.5;
      case Coordinates::half_pixel_symmetric: {
        const Term offset = axis.from / 2 * (scalar(b_, f32, 1) - to / (axis.scale * axis.from));
        return cast(cast(offset, f64) + cast(x + 0.5, f64) / cast(axis.scale, f64) - 0.5, f32);
      }
      case Coordinates::pytorch_half_pixel: return (centred - 0.5) * cast(to > 1, f32);
      case Coordinates::align_corners: return x * axis.last / steps;
      case Coordinates::asymmetric: return x / axis.scale;
      case Coordinates::tf_half_pixel_for_nn: return where(is_equal(axis.scale, 1), x, centred);
      default:
        return where(to > 1,
                     axis.roi_start * axis.last + x * (axis.roi_end - axis.roi_start) * axis.last / steps,
                     (axis.roi_start + axis.roi_end) * 0.5 * axis.last);
    }
  }

  Term nearest(const Axis& axis, Term places) const {
    switch (op_.nearest_mode) {
      case Rounding::round_prefer_floor: return (places - 0.5).then(Ceil{});
      case Rounding::round_prefer_ceil: return (places + 0.5).then(Floor{});
      case Rounding::floor: return places.then(Floor{});
      case Rounding::ceil: return places.then(Ceil{});
      default: return where(axis.scale < 1, places.then(Ceil{}), places.then(Floor{}));
    }
  }

  static Term pixel_at(const Axis& axis, Term place) { return cast(clamped(place, 0, axis.last), i64); }

  /// Lines the first axis of a table up with that of the image.
  Term along(const Axis& axis, Term table) const {
    return Term::of(b_, with_trailing_axes(b_, table.value(), x_.rank() - 1 - axis.number));
  }

  /// Antialiasing widens the filter by as much as the axis shrinks. Tables are [outputs, taps].
  Term filtered(Term y, const Axis& axis, Term places) const {
    const bool is_linear = op_.mode == Resize::Mode::linear;
    const Term narrowing = op_.antialias ? smaller(axis.scale, 1) : scalar(b_, f32, 1);
    const Term reach = (scalar(b_, f32, is_linear ? 1 : 2) / narrowing).then(Ceil{});
    const Term centres = unsqueeze(places, {1});
    const Term taps = centres.then(Floor{}) + (cast(iota(cast(reach, i64) * 2), f32) - reach + 1);
    const Term distance =
        ((cast(taps, y.dtype()) - cast(centres, y.dtype())) * cast(narrowing, y.dtype())).then(Abs{});
    Term weights = is_linear ? larger(distance * -1 + 1, 0)
                             : where(distance < 1, inner_cubic(distance, op_.cubic_coeff_a),
                                     outer_cubic(smaller(distance, 2), op_.cubic_coeff_a));
    if (op_.exclude_outside) weights = weights * cast(is_equal(taps, clamped(taps, 0, axis.last)), y.dtype());
    const Term total = weights.then(ReduceSum{}, {ints(b_, {1})});
    weights = weights / where(cast(total, boolean), total, 1);

    // On an axis that turns out untouched, an infinity must not spill into its neighbour.
    Term pixels = gather(y, axis.number, pixel_at(axis, taps));
    if (axis.scale.value()->constant == nullptr) pixels = where(along(axis, cast(weights, boolean)), pixels, 0);
    return (pixels * along(axis, weights)).then(ReduceSum{.keepdims = false}, {ints(b_, {axis.number + 1})});
  }

  /// Integers saturate. Those of plain linear interpolation are truncated, and the others rounded.
  Term in_own_type(Term y) const {
    const DType dtype = x_.dtype();
    if (!integers.contains(dtype)) return cast(y, dtype);
    constexpr double rounding_error = 1e-9;
    const double nudge = (op_.antialias || op_.mode == Resize::Mode::cubic ? 0.5 : 0) + rounding_error;
    const double limit = std::ldexp(1.0, bits_of(dtype) - (is_signed_integer(dtype) ? 1 : 0));
    const Term nudged = where(y < 0, y - nudge, y + nudge);
    return cast(clamped(nudged, is_signed_integer(dtype) ? -limit : 0, std::nextafter(limit, 0.0)), dtype);
  }

  const Resize& op_;
  Builder& b_;
  Term x_;
};

inline Status resample(const Resize& op, Builder& b) {
  OPKIT_TRY_ASSIGN(const Term y, Resampler(op, b).build());
  return replace(b, y);
}

}  // namespace opkit::adapters
