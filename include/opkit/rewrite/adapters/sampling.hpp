// Adapters for the ops that sample an image at places which are data, or assemble one from blocks.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/image.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/sampling.hpp"
#include "opkit/rewrite/adapters/taps.hpp"

namespace opkit::adapters {

/// GridSample as a weighted sum of gathers from the flattened image.
class GridSampler {
 public:
  GridSampler(const GridSample& op, Term x, Term grid)
      : op_(op), x_(x), rank_(x.rank() - 2), grid_(cast(grid, x.dtype())) {}

  Term build() const {
    Builder& b = x_.builder();
    SmallVector<Tap> taps{Tap{}};
    for (std::int64_t axis = 0; axis < rank_; ++axis) {
      const Term size = size_along(x_, 2 + axis);
      taps = combined(taps, taps_along(axis, cast(size, x_.dtype())), size);
    }
    const Term pixels = reshape(x_, {0, 0, -1});
    const Term shape = concat(0, {x_.then(Shape{.end = 2}), ints(b, {1})});
    Term total;
    for (const Tap& tap : taps) {
      total =
          sum_of(total, tap.weigh(pixels.then(GatherElements{.axis = 2}, {tap.place.then(Expand{}, {shape})})));
    }
    return reshaped(total, concat(0, {x_.then(Shape{.end = 2}), grid_.then(Shape{.start = 1, .end = -1})}));
  }

 private:
  using Padding = GridSample::PaddingMode;

  /// The members of a tap are [batch, 1, points].
  SmallVector<Tap> taps_along(std::int64_t axis, Term size) const {
    const Term unit = reshape(gather(grid_, rank_ + 1, rank_ - 1 - axis), {0, 1, -1}) + 1;
    const Term place = op_.align_corners ? unit / 2 * (size - 1) : (unit * size - 1) / 2;
    if (op_.mode == GridSample::Mode::nearest) return {tap(place.then(Round{}), {}, size)};
    const Term low = place.then(Floor{});
    const Term ahead = place - low;
    const Term behind = scalar_like(ahead, 1) - ahead;
    if (op_.mode == GridSample::Mode::linear) return {tap(low, behind, size), tap(low + 1, ahead, size)};

    constexpr double a = -0.75;
    return {tap(low - 1, outer_cubic(ahead + 1, a), size), tap(low, inner_cubic(ahead, a), size),
            tap(low + 1, inner_cubic(behind, a), size), tap(low + 2, outer_cubic(behind + 1, a), size)};
  }

  Tap tap(Term place, Term weight, Term size) const {
    if (op_.padding_mode == Padding::reflection) place = reflected(place, size);
    Tap nearest = Tap::at(place, weight, size);
    if (op_.padding_mode != Padding::zeros) nearest.is_inside = {};
    return nearest;
  }

  /// About the centres of the outer pixels, or about their edges.
  Term reflected(Term place, Term size) const {
    const double edge = op_.align_corners ? 0 : 0.5;
    const Term span = (op_.align_corners ? size - 1 : size).then(Max{}, {scalar_like(size, 1)});
    const Term distance = (place + edge).then(Abs{});
    const Term phase = distance - (distance / (span * 2)).then(Floor{}) * span * 2;
    return span - (phase - span).then(Abs{}) - edge;
  }

  const GridSample& op_;
  Term x_;
  std::int64_t rank_;
  Term grid_;
};

/// Before opset 20 it has two spatial axes.
inline Status sample_grid(const GridSample& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(20) && !opsets.lacks(16)) return {};
  OPKIT_TRY(expect_known_ranks(b));
  if (!opsets.lacks(16) && b.input(0).rank() == 4) return {};
  // Half floats cannot count the pixels of a large image.
  if ((f16 | bf16).contains(b.input(0).dtype))
    return replace(b, cast(GridSampler(op, cast(Term(b, 0), f32), Term(b, 1)).build(), b.input(0).dtype));
  return is_float(b.input(0).dtype) ? replace(b, GridSampler(op, Term(b, 0), Term(b, 1)).build()) : Status();
}

/// Each coordinate of the grid is a sum over the axes of the image, whose places broadcast against each other.
inline Status make_affine_grid(const AffineGrid& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(20)) return {};
  const Term theta(b, AffineGrid::theta);
  const std::optional<Dims> shape = b.dims(AffineGrid::size);
  if (!shape) return unsupported("the number of axes is not known");
  const std::int64_t rank = shape->size() - 2;
  const auto column = [&](std::int64_t k) { return unsqueeze(gather(theta, 2, k), axis_range(1, rank + 1)); };
  Term grid = column(rank);
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const Term count = gather(Term(b, AffineGrid::size), 0, 2 + axis);
    const Term size = cast(count, theta.dtype());
    const Term doubled = cast(iota(count), theta.dtype()) * 2;
    const Term last = size - 1;  // a single pixel counts as the last
    const Term places = op.align_corners ? (doubled - last * 2) / last.then(Max{}, {scalar_like(size, 1)}) + 1
                                         : (doubled + 1) / size - 1;
    grid = grid + unsqueeze(places, axis_range(1, rank - axis + 1)) * column(rank - 1 - axis);
  }
  return replace(b, grid);
}

/// For each tap of a block and each pixel of an image, as [taps, pixels]: the block that has the tap there.
struct BlockSources {
  Term block;
  Term exists;
  Term block_count;
};

inline BlockSources block_sources(const Col2Im& op, Builder& b, std::int64_t axis, std::int64_t rank) {
  const auto entry = [](const Ints& list, std::int64_t k, std::int64_t usual) {
    return list.empty() ? usual : list[k];
  };
  const Term stride = TermOrNumber(entry(op.strides, axis, 1)).as(b, i64);
  const std::int64_t dilation = entry(op.dilations, axis, 1);
  const std::int64_t before = entry(op.pads, axis, 0);
  const Term size = gather(Term(b, Col2Im::image_shape), 0, axis);
  const Term taps = gather(Term(b, Col2Im::block_shape), 0, axis);
  const Term count =
      (size + (before + entry(op.pads, rank + axis, 0) - 1) - (taps - 1) * dilation) / stride + 1;
  const Term start = iota(size) + before - unsqueeze(iota(taps) * dilation, {1});
  const Term block = (start / stride).then(Clip{}, {scalar(b, i64, 0), count - 1});
  return {block, is_equal(block * stride, start), count};
}

/// Each pixel gathers what falls on it, since adding while scattering came late too.
inline Status gather_blocks(const Col2Im& op, Builder& b, OpsetChange opsets) {
  const Term columns(b, Col2Im::input);
  if (!opsets.lacks(18) || !(numbers | bf16).contains(columns.dtype())) return {};
  const std::optional<Dims> image = b.dims(Col2Im::image_shape);
  if (!image) return unsupported("the number of axes is not known");
  BlockSources all = block_sources(op, b, 0, image->size());
  for (std::int64_t axis = 1; axis < image->size(); ++axis) {
    const BlockSources next = block_sources(op, b, axis, image->size());
    const auto merged = [](Term x) { return x.then(Flatten{.axis = 2}); };
    all = {merged(unsqueeze(all.block, {1, 3}) * next.block_count + unsqueeze(next.block, {0, 2})),
           merged(both(unsqueeze(all.exists, {1, 3}), unsqueeze(next.exists, {0, 2}))),
           all.block_count * next.block_count};
  }
  const Term taps = size_along(all.block, 0);
  const Term channels = size_along(columns, 1) / taps;
  const Term planes = reshape(columns, {0, channels, taps * all.block_count});
  const Term parts =
      where(all.exists, gather(planes, 2, unsqueeze(iota(taps), {1}) * all.block_count + all.block), 0);
  const Term shape = concat(0, {list_of(b, {0, 0}), Term(b, Col2Im::image_shape)});
  return replace(b, parts.then(ReduceSum{}, {ints(b, {2})}).then(Reshape{}, {shape}));
}

inline constexpr std::array sampling{adapter<sample_grid>, adapter<make_affine_grid>, adapter<gather_blocks>};

}  // namespace opkit::adapters
