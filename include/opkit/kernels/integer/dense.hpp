// Any integer convolution, as a matrix product that reads the image in place.
//
// A tile keeps a few pixels by a few vectors of filters in registers. It streams a panel of weights, and
// broadcasts quads of inputs from the segments of each pixel's window.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "opkit/core/span.hpp"
#include "opkit/kernels/integer/epilogue.hpp"
#include "opkit/kernels/integer/staged_input.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The inputs of neighbouring pixels. A window is a list of segments of equal length.
struct ByteWindows {
  const std::uint8_t* const* starts;
  std::int64_t count;
  std::int64_t first_pixel;
  Span<std::int64_t> segments;  ///< Offsets from a start.
  std::int64_t segment_bytes;
  std::int64_t first_channel;  ///< Of the group; added to each offset.
  const std::uint32_t* sums;   ///< Of each window, for wide weights; else null.
};

/// In vectors.
constexpr int widest_integer_tile(simd::Target target) { return simd::registers_of(target) > 16 ? 4 : 2; }

}  // namespace opkit::inline OPKIT_FLAGS::kernels

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/integer/dense.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/integer/dense.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/integer/dense.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/integer/dense.inl"
OPKIT_END_TARGET
#endif

namespace opkit::inline OPKIT_FLAGS::kernels {

class DenseIntegerProduct {
 public:
  constexpr explicit DenseIntegerProduct(const IntegerProductParams& params)
      : params_(params),
        segment_taps_(params.groups == 1 && params.x.dilation == 1 ? params.x.kernel : 1),
        segment_bytes_(segment_taps_ * params.group_inputs()),
        segments_(params.taps() / segment_taps_),
        quads_(segments_ * ceil_divide(segment_bytes_, simd::quad)),
        lanes_(simd::lanes_of(params.target)),
        vectors_(ceil_divide(params.group_outputs(), lanes_)),
        panels_(ceil_divide(vectors_, widest_integer_tile(params.target))),
        input_(params, segment_bytes_ % simd::quad != 0) {}

  constexpr std::int64_t packed_size() const { return params_.groups * vectors_ * packed_vector_bytes(); }
  constexpr std::int64_t scratch_size() const { return table_bytes() + input_.scratch_size(); }

  void pack(const IntegerWeights& weights, std::byte* packed) const {
    const std::int64_t padded = round_up(segment_bytes_, simd::quad);
    const std::int64_t channels = params_.group_inputs();
    const auto order = [&](std::int64_t position) {
      const std::int64_t within = position % padded;
      if (within >= segment_bytes_) return std::int64_t{-1};
      return within % channels * weights.channel_step + position / padded * segment_taps_ + within / channels;
    };
    for (std::int64_t index = 0; index < params_.groups * panels_; ++index) {
      const PlacedPanel placed = panel(index);
      PanelPacker(placed.shape, weights, packed + placed.offset).pack(order);
    }
  }

  void run(const IntegerOperands& operands, Executor& executor) const {
    auto* segments = reinterpret_cast<std::int64_t*>(operands.scratch);
    for (std::int64_t k = 0; k < segments_; ++k) segments[k] = input_.tap_offset(k * segment_taps_);
    const std::uint8_t* image = input_.make(operands, operands.scratch + table_bytes(), executor);

    const std::int64_t pixels = params_.output_pixels();
    const std::int64_t chunk = chunk_pixels();
    const std::int64_t all_panels = params_.groups * panels_;
    const std::int64_t cost = chunk * (quads_ + BytePanel::weights) * widest_integer_tile(params_.target);
    for_ranges(executor, ceil_divide(pixels, chunk) * all_panels, cost,
               [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                 for (std::int64_t index = begin / all_panels; index * all_panels < end; ++index) {
                   const std::int64_t first = index * all_panels;
                   const Range panels{std::max(begin, first) - first, std::min(end - first, all_panels)};
                   run_chunk(operands, image, {index * chunk, std::min(pixels, (index + 1) * chunk)}, panels);
                 }
               });
  }

 private:
  static constexpr std::int64_t longest_chunk = 240;

  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  struct PlacedPanel {
    PanelShape shape;
    std::int64_t offset;
  };

  constexpr std::int64_t packed_vector_bytes() const {
    return (BytePanel::weights + quads_) * lanes_ * simd::quad;
  }
  constexpr std::int64_t table_bytes() const {
    constexpr std::int64_t cache_line = 64;
    return round_up(segments_ * std::int64_t{sizeof(std::int64_t)}, cache_line);
  }

  /// Counted through all groups. Widths differ by one vector at most, since narrow tiles are slow.
  constexpr PlacedPanel panel(std::int64_t index) const {
    const std::int64_t group = index / panels_;
    const std::int64_t within = index % panels_;
    const std::int64_t wider = vectors_ % panels_;
    const std::int64_t first = within * (vectors_ / panels_) + std::min(within, wider);
    const std::int64_t columns = (vectors_ / panels_ + (within < wider ? 1 : 0)) * lanes_;
    const std::int64_t filters = params_.group_outputs();
    return {{group * filters + first * lanes_, std::min(columns, filters - first * lanes_),
             columns * simd::quad, quads_},
            (group * vectors_ + first) * packed_vector_bytes()};
  }

  /// All panels pass over a chunk of pixels before the next. Short chunks stay in the nearest cache, and long
  /// ones serve weights that must come from afar each time.
  constexpr std::int64_t chunk_pixels() const {
    constexpr std::int64_t cached_weights = 128 << 10;
    const std::int64_t most = packed_size() > cached_weights ? longest_chunk : 3 * SumBlock::most_rows;
    const std::int64_t pixels = params_.output_pixels();
    return round_up(ceil_divide(pixels, ceil_divide(pixels, most)), SumBlock::most_rows);
  }

  void locate_windows(const std::uint8_t* image, Range pixels, const std::uint8_t** starts) const {
    const std::int64_t width = params_.x.output;
    const std::int64_t step = input_.pixel_step();
    for (std::int64_t line = pixels.begin / width; line * width < pixels.end; ++line) {
      const std::uint8_t* first = image + input_.line_offset(line);
      const std::int64_t end = std::min(width, pixels.end - line * width);
      for (std::int64_t x = std::max<std::int64_t>(pixels.begin - line * width, 0); x < end; ++x)
        *starts++ = first + x * step;
    }
  }

  void run_chunk(const IntegerOperands& operands, const std::uint8_t* image, Range pixels, Range panels) const {
    std::array<const std::uint8_t*, longest_chunk> starts;
    std::array<std::uint32_t, longest_chunk> sums;
    locate_windows(image, pixels, starts.data());
    ByteWindows windows{
        .starts = starts.data(),
        .count = pixels.end - pixels.begin,
        .first_pixel = pixels.begin,
        .segments = Span<std::int64_t>::of(reinterpret_cast<const std::int64_t*>(operands.scratch), segments_),
        .segment_bytes = segment_bytes_,
        .first_channel = -1,
        .sums = params_.has_wide_weights ? sums.data() : nullptr};
    for (std::int64_t index = panels.begin; index < panels.end; ++index) {
      const std::int64_t first_channel = index / panels_ * params_.group_inputs();
      if (std::exchange(windows.first_channel, first_channel) != first_channel && params_.has_wide_weights)
        OPKIT_DISPATCH(params_.target, sum_windows)(windows, sums.data());
      const auto [shape, offset] = panel(index);
      const PanelOutput output{params_,
                               operands,
                               {operands.packed_weights + offset, shape.row_bytes},
                               shape.first_filter,
                               shape.filters};
      const std::int64_t ahead = std::min(shape.bytes(), packed_size() - offset - shape.bytes());
      OPKIT_DISPATCH(params_.target, multiply_panel)(windows, output, ahead);
    }
  }

  const IntegerProductParams& params_;
  std::int64_t segment_taps_;
  std::int64_t segment_bytes_;
  std::int64_t segments_;
  std::int64_t quads_;
  std::int64_t lanes_;
  std::int64_t vectors_;  // in a group
  std::int64_t panels_;   // in a group
  StagedInput input_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
