// Adapters for Resize, whose every version has another form.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "opkit/rewrite/adapters/resampler.hpp"

namespace opkit::adapters {

inline Status resize_all_axes(const Resize& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(18) || op.axes.empty()) return {};
  OPKIT_TRY(expect_known_ranks(b));
  const Term x(b, 0);
  const auto widened = [&](Term list, double filler) {
    return spread(list, op.axes, filled(ints(b, {x.rank()}), list.dtype(), filler), x.rank());
  };
  Term roi = op.coordinate_transformation_mode == Coordinates::tf_crop_and_resize ? resize_input(b, Resize::roi)
                                                                                  : Term();
  Term scales = resize_input(b, Resize::scales);
  Term sizes = resize_input(b, Resize::sizes);
  const std::int64_t count = op.axes.size();
  if (roi) roi = concat(0, {widened(slice(roi, 0, 0, count), 0), widened(slice(roi, 0, count, 2 * count), 1)});
  if (scales) scales = widened(scales, 1);
  if (sizes) sizes = spread(sizes, op.axes, x.then(Shape{}), x.rank());
  Resize whole = op;
  whole.axes = {};
  return replace(b, x.then(whole, {roi, scales, sizes}));
}

/// A policy applies only to sizes, and nothing is filtered for the nearest element.
inline Status drop_idle_policies(const Resize& op, Builder& b, OpsetChange opsets) {
  Resize plain = op;
  if (!resize_input(b, Resize::sizes)) plain.keep_aspect_ratio_policy = Resize::KeepAspectRatioPolicy::stretch;
  if (op.mode == Resize::Mode::nearest) plain.antialias = false;
  const bool is_plain =
      plain.antialias == op.antialias && plain.keep_aspect_ratio_policy == op.keep_aspect_ratio_policy;
  return opsets.lacks(18) && !is_plain ? rebuild(b, plain, b.inputs) : Status();
}

inline Status resample_newer_kinds(const Resize& op, Builder& b, OpsetChange opsets) {
  const bool has_policy = op.antialias || op.keep_aspect_ratio_policy != Resize::KeepAspectRatioPolicy::stretch;
  const bool is_symmetric = op.coordinate_transformation_mode == Coordinates::half_pixel_symmetric;
  return (opsets.lacks(18) && has_policy) || (opsets.lacks(19) && is_symmetric) ? resample(op, b) : Status();
}

/// Opset 13 dropped `tf_half_pixel_for_nn`, which lies half an element beyond `half_pixel`.
inline Status shift_by_rounding(const Resize& op, Builder& b, OpsetChange opsets) {
  if (opsets.lacks(13) || op.coordinate_transformation_mode != Coordinates::tf_half_pixel_for_nn) return {};
  const bool rounds_down =
      op.nearest_mode == Rounding::floor || op.nearest_mode == Rounding::round_prefer_floor;
  if (op.mode != Resize::Mode::nearest || !rounds_down) return resample(op, b);
  Resize shifted = op;
  shifted.coordinate_transformation_mode = Coordinates::half_pixel;
  shifted.nearest_mode = op.nearest_mode == Rounding::floor ? Rounding::round_prefer_ceil : Rounding::ceil;
  return rebuild(b, shifted, b.inputs);
}

/// Opset 10 rounds up on the axes that shrink and down on the others, which later takes a node for each.
inline Status resize_each_way(const Resize& op, Builder& b, OpsetChange opsets) {
  if (opsets.lacks(11) || op.nearest_mode != Rounding::by_direction) return {};
  const Term scales(b, Resize::scales);
  Resize pass = op;
  pass.nearest_mode = Rounding::ceil;
  const Term shrunk = Term(b, 0).then(pass, {Term(), where(scales < 1, scales, 1)});
  pass.nearest_mode = Rounding::floor;
  return replace(b, shrunk.then(pass, {Term(), where(scales > 1, scales, 1)}));
}

/// The scales, if they are known or if the sizes are whole multiples.
inline std::optional<Floats> known_scales(Builder& b) {
  Floats scales;
  if (resize_input(b, Resize::scales)) {
    const Tensor* given = b.constant(Resize::scales);
    if (given == nullptr) return std::nullopt;
    for (std::int64_t k = 0; k < given->size(); ++k) scales.push_back(static_cast<float>(read_real(*given, k)));
    return scales;
  }
  const std::optional<Dims> sizes = b.dims(Resize::sizes);
  if (!sizes || !b.input(0).has_rank) return std::nullopt;
  for (std::int64_t axis = 0; axis < sizes->size(); ++axis) {
    const Dim from = b.input(0).dim(axis);
    const Dim factor = provably_equal((*sizes)[axis], from) ? Dim(1) : floor_divide((*sizes)[axis], from);
    if (!factor.is_known() || !provably_equal(from * factor, (*sizes)[axis])) return std::nullopt;
    scales.push_back(static_cast<float>(factor.value()));
  }
  return scales;
}

/// With whole scales, these all repeat each element.
inline bool repeats_elements(const Resize& op, const Floats& scales) {
  const auto is_whole = [](float scale) { return scale == static_cast<float>(truncate_to_integer(scale)); };
  const bool is_centred = op.coordinate_transformation_mode == Coordinates::half_pixel ||
                          op.coordinate_transformation_mode == Coordinates::pytorch_half_pixel;
  const bool rounds =
      op.nearest_mode == Rounding::round_prefer_floor || op.nearest_mode == Rounding::round_prefer_ceil;
  return op.mode == Resize::Mode::nearest && is_centred && rounds &&
         std::all_of(scales.begin(), scales.end(), is_whole);
}

/// Opset 10 has scales alone and one kind of coordinates; before it there is Upsample, which cannot shrink.
inline Status resize_by_scales(const Resize& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(11) || (!opsets.lacks(10) && !opsets.loses(11))) return {};
  const std::optional<Floats> scales = known_scales(b);
  const bool repeats = scales && repeats_elements(op, *scales);
  const bool is_nearest = op.mode == Resize::Mode::nearest;
  Resize plain{.mode = op.mode, .coordinate_transformation_mode = Coordinates::asymmetric};
  if (is_nearest) plain.nearest_mode = repeats ? Rounding::floor : op.nearest_mode;
  const Term factors =
      scales ? Term::of(b, b.add_constant(Tensor::vector<float>(*scales))) : resize_input(b, Resize::scales);
  if (!factors || op.mode == Resize::Mode::cubic ||
      (!repeats && op.coordinate_transformation_mode != Coordinates::asymmetric) ||
      (is_nearest && plain.nearest_mode != Resize::first_nearest_mode(contents_of(*factors.value()))))
    return resample(op, b);

  if (!opsets.lacks(10)) return replace(b, Term(b, 0).then(plain, {Term(), factors}));
  if (!scales || std::any_of(scales->begin(), scales->end(), [](float scale) { return scale < 1; }))
    return resample(op, b);
  return replace(
      b, Term(b, 0).then(Upsample{is_nearest ? Upsample::Mode::nearest : Upsample::Mode::linear}, {factors}));
}

/// Opsets 11 and 12 want empty tensors for the inputs that later ones leave out.
inline Status spell_absent_inputs(const Resize& op, Builder& b, OpsetChange opsets) {
  if (opsets.lacks(11)) return {};
  Operands operands(b.inputs);
  for (const Resize::Input k : {Resize::roi, Resize::scales}) {
    if (opsets.lacks(13) && !b.has_input(k)) operands[k] = b.add_constant(Tensor::allocate(f32, {0}));
    if (!opsets.lacks(13) && opsets.from < 13 && b.has_input(k) && !resize_input(b, k)) operands[k] = nullptr;
  }
  return operands == Operands(b.inputs) ? Status() : rebuild(b, op, operands);
}

inline constexpr std::array resizing{adapter<drop_idle_policies>, adapter<resample_newer_kinds>,
                                     adapter<resize_all_axes>,    adapter<spell_absent_inputs>,
                                     adapter<shift_by_rounding>,  adapter<resize_each_way>,
                                     adapter<resize_by_scales>};

}  // namespace opkit::adapters
