// Adapters for the layers of detectors that read an image between its pixels. Each gathers from a table of
// [channels, the pixels of all images].
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "opkit/ops/boxes.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"
#include "opkit/rewrite/adapters/taps.hpp"

namespace opkit::adapters {

/// RoiAlign of some boxes that take equally many samples. Those are [boxes, rows, columns, down, across].
class BoxPooler {
 public:
  BoxPooler(const RoiAlign& op, Term x) : op_(op), x_(x), table_(transpose(x, {1, 0, 2, 3}).then(Flatten{})) {}

  /// As [channels, boxes, rows, columns]. Without a `sampling_ratio` there must be just one box.
  Term pool(Term boxes, Term images) const {
    const Side down = side(boxes, 0, op_.output_height);
    const Side across = side(boxes, 1, op_.output_width);
    const SmallVector<Tap> rows =
        combined({Tap{unsqueeze(images, {1, 2, 3, 4})}}, down.taps, size_along(x_, 2));
    const bool averages = op_.mode == RoiAlign::Mode::avg;
    Term all;
    for (const Tap& tap : combined(rows, across.taps, size_along(x_, 3))) {
      const Term part = tap.weigh(gather(table_, 1, tap.place));
      all = all && !averages ? larger(all, part) : sum_of(all, part);
    }
    const Term samples = ints(x_.builder(), {4, 5});
    if (!averages) return all.then(ReduceMax{.keepdims = false}, {samples});
    return all.then(ReduceSum{.keepdims = false}, {samples}) / cast(down.count * across.count, x_.dtype());
  }

 private:
  struct Side {
    Term count;  ///< Of the samples in a bin.
    SmallVector<Tap> taps;
  };

  /// A box lists x before y.
  Side side(Term boxes, std::int64_t axis, std::int64_t bins) const {
    Builder& b = x_.builder();
    const bool is_centred =
        op_.coordinate_transformation_mode == RoiAlign::CoordinateTransformationMode::half_pixel;
    const auto corner = [&](std::int64_t k) {
      return unsqueeze(gather(boxes, 1, k), {1, 2}) * op_.spatial_scale - (is_centred ? 0.5 : 0);
    };
    const auto counting = [&](Term count) { return cast(iota(count), x_.dtype()); };
    const Term start = corner(1 - axis);
    const Term length = corner(3 - axis) - start;
    const Term bin = (is_centred ? length : larger(length, 1)) / bins;
    const bool adapts = op_.sampling_ratio == 0;
    const Term count =
        adapts ? cast(larger(as_scalar(bin).then(Ceil{}), 1), i64) : integer(b, op_.sampling_ratio);
    const Term places = start + unsqueeze(counting(integer(b, bins)), {1}) * bin +
                        (counting(count) + 0.5) * bin / cast(count, x_.dtype());

    // Up to a pixel beyond the image, a sample takes the value at its edge. An empty box takes no samples.
    const Term place = unsqueeze(places, {2 - axis, 4 - axis});
    const Term size = cast(size_along(x_, 2 + axis), x_.dtype());
    const Term is_inside =
        both(is_equal(place, clamped(place, -1, size)), adapts ? as_scalar(bin) > 0 : Term());
    const Term inside = clamped(where(is_inside, place, 0), 0, size - 1);
    const Term low = inside.then(Floor{});
    return {count,
            {{cast(low, i64), low + 1 - inside, is_inside},
             {cast(smaller(low + 1, size - 1), i64), inside - low, is_inside}}};
  }

  const RoiAlign& op_;
  Term x_;
  Term table_;
};

/// Shifting the boxes by half a pixel would not do for `half_pixel`: older opsets also widen those under a
/// pixel.
inline Status pool_boxes_by_gathering(const RoiAlign& op, Builder& b, OpsetChange opsets) {
  const bool is_centred =
      op.coordinate_transformation_mode == RoiAlign::CoordinateTransformationMode::half_pixel;
  if (!opsets.lacks(is_centred ? 16 : 10)) return {};
  const DType dtype = b.input(0).dtype;
  const Term x = cast(Term(b, RoiAlign::X), working_float(dtype));
  const Term boxes = cast(Term(b, RoiAlign::rois), x.dtype());
  const Term images(b, RoiAlign::batch_indices);
  const BoxPooler pooler(op, x);
  if (op.sampling_ratio > 0)
    return replace(b, cast(transpose(pooler.pool(boxes, images), {1, 0, 2, 3}), dtype));

  const Term count = size_along(boxes, 0);
  const Term stack = repeat(count, {}, 1, [&](Term trip, Span<Term>) -> Terms {
    const Term one = unsqueeze(trip, {0});
    return {pooler.pool(gather(boxes, 0, one), gather(images, 0, one))};
  })[0];
  return replace(
      b,
      cast(reshaped(stack, list_of(b, {count, size_along(x, 1), op.output_height, op.output_width})), dtype));
}

/// What each tap of each window of a DeformConv reads:
/// [channels of a group, batch, offset groups, taps, outputs...].
inline Term deformed_samples(const DeformConv& op, Term x, Term offset, Term mask, const WindowAxes& axes) {
  Builder& b = x.builder();
  const std::int64_t rank = axes.size();
  std::int64_t tap_count = 1;
  for (const WindowAxis& axis : axes) tap_count *= axis.kernel.value();
  const auto by_group = [&](Term field, Span<std::int64_t> inner) {
    return field.then(
        Reshape{}, {concat(0, {ints(b, {0, op.offset_group}), ints(b, inner), field.then(Shape{.start = 2})})});
  };
  const Term shifts = by_group(offset, {tap_count, rank});
  const std::int64_t channels = Term(b, DeformConv::W).dim(1).value() * op.group;
  const Term planes = by_group(x, {channels / op.offset_group});
  Ints channels_first = leading_axes(rank + 3);
  std::rotate(channels_first.begin(), channels_first.begin() + 2, channels_first.begin() + 3);
  const Term table = transpose(planes, channels_first).then(Flatten{});

  const Term plane = reshape(iota(size_along(x, 0) * op.offset_group), {-1, op.offset_group});
  SmallVector<Tap> taps{
      {unsqueeze(plane, axis_range(2, rank + 3)), mask ? by_group(mask, {tap_count}) : Term()}};
  std::int64_t later_taps = tap_count;
  for (std::int64_t k = 0; k < rank; ++k) {
    const WindowAxis& axis = axes[k];
    later_taps /= axis.kernel.value();
    Ints reaches;
    for (std::int64_t tap = 0; tap < tap_count; ++tap)
      reaches.push_back(tap / later_taps % axis.kernel.value() * axis.dilation - axis.pad_before.value());
    const Term shift = gather(shifts, 3, k);
    const Term undeformed =
        places_along(shift, 3 + k) * axis.stride + unsqueeze(ints(b, reaches), axis_range(1, rank + 1));
    const Term place = cast(undeformed, x.dtype()) + shift;
    const Term low = place.then(Floor{});
    const Term size = size_along(x, 2 + k);
    const Term extent = cast(size, x.dtype());
    taps = combined(taps, {Tap::at(low, low + 1 - place, extent), Tap::at(low + 1, place - low, extent)}, size);
  }
  Term total;
  for (const Tap& tap : taps) total = sum_of(total, tap.weigh(gather(table, 1, tap.place)));
  return total;
}

/// The samples become the channels of an image, which leaves a convolution with one tap.
inline Status deform_by_gathering(const DeformConv& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(19)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  std::optional<Ints> filters = b.input(DeformConv::W).static_shape();
  if (!filters) return unsupported("the shape of its weights is not known");
  const DType dtype = b.input(0).dtype;
  const auto operand = [&](DeformConv::Input k) { return cast(Term(b, k), working_float(dtype)); };
  const WindowAxes axes = op.axes(b.input(DeformConv::X).dims, b.input(DeformConv::W).dims);
  const Term offset = operand(DeformConv::offset);
  const Term samples = deformed_samples(op, operand(DeformConv::X), offset, operand(DeformConv::mask), axes);

  Ints batch_first = leading_axes(samples.rank());
  std::rotate(batch_first.begin(), batch_first.begin() + 1, batch_first.begin() + 3);
  const std::int64_t depth = element_count(filters->from(1));
  const Term shape = concat(0, {ints(b, {0, depth * op.group}), offset.then(Shape{.start = 2})});
  Ints pointwise(filters->size(), 1);
  pointwise[0] = filters->front();
  pointwise[1] = depth;
  Conv conv;
  conv.group = op.group;
  const Term weights = operand(DeformConv::W).then(Reshape{}, {ints(b, pointwise)});
  return replace(b, cast(transpose(samples, batch_first)
                             .then(Reshape{}, {shape})
                             .then(conv, {weights, operand(DeformConv::B)}),
                         dtype));
}

inline constexpr std::array regions{adapter<pool_boxes_by_gathering>, adapter<deform_by_gathering>};

}  // namespace opkit::adapters
