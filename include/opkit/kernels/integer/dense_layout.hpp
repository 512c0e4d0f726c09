// An integer convolution as a matrix product: where its windows lie, and how it is cut into panels of filters
// and chunks of pixels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/core/span.hpp"
#include "opkit/kernels/integer/epilogue.hpp"
#include "opkit/kernels/integer/staged_input.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The inputs of neighbouring pixels. A window is a list of segments of equal length.
struct ByteWindows {
  static constexpr std::int64_t most = 10 * SumBlock::most_rows;

  const std::uint8_t* const* starts;
  std::int64_t count;
  std::int64_t first_pixel;
  Span<std::int64_t> segments;  ///< Offsets from a start.
  std::int64_t segment_bytes;
  std::int64_t first_channel;  ///< Of the group; added to each offset.
  const std::uint8_t* image_end;
};

/// A panel of weights and where its results go. `bytes_ahead` of the next panel follow it.
struct PanelJob {
  PanelOutput output;
  std::int64_t bytes_ahead;
};

class DenseLayout {
 public:
  /// What a kernel asks of the packed weights.
  struct Form {
    std::int64_t widest;            ///< panel, in vectors
    std::int64_t segment_multiple;  ///< Segments are padded to this many bytes, which the kernel may read.
    std::int64_t depth_multiple;
  };

  struct Range {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Multiplies the windows of a group by some of its panels.
  using ChunkTask = FunctionRef<void(const ByteWindows& windows, Range panels, int worker)>;

  constexpr DenseLayout(const IntegerProductParams& params, Form form)
      : params_(params),
        segment_taps_(params.groups == 1 && params.x.dilation == 1 ? params.x.kernel : 1),
        segment_bytes_(segment_taps_ * params.group_inputs()),
        padded_segment_(round_up(segment_bytes_, form.segment_multiple)),
        segments_(params.taps() / segment_taps_),
        depth_(round_up(segments_ * padded_segment_, form.depth_multiple)),
        lanes_(simd::lanes_of(params.target)),
        vectors_(ceil_divide(params.group_outputs(), lanes_)),
        panels_(ceil_divide(vectors_, form.widest)),
        input_(params, padded_segment_ != segment_bytes_) {}

  /// In bytes, padding included.
  constexpr std::int64_t depth() const { return depth_; }
  constexpr std::int64_t group_panels() const { return panels_; }
  constexpr std::int64_t packed_size() const { return params_.groups * vectors_ * packed_vector_bytes(); }
  constexpr std::int64_t scratch_size() const {
    return table_bytes() + round_up(input_.scratch_size(), cache_line);
  }

  /// All panels pass over a chunk of pixels before the next. Short chunks stay in the nearest cache, and long
  /// ones serve weights that must come from afar each time.
  constexpr std::int64_t chunk_pixels(std::int64_t multiple, std::int64_t limit = ByteWindows::most) const {
    constexpr std::int64_t cached_weights = 128 << 10;
    const std::int64_t most =
        std::min(limit, packed_size() > cached_weights ? ByteWindows::most : 3 * SumBlock::most_rows);
    const std::int64_t pixels = std::max<std::int64_t>(params_.output_pixels(), 1);
    return round_up(ceil_divide(pixels, ceil_divide(pixels, most)), multiple);
  }

  /// Panels are counted through all groups.
  BytePanel pack_panel(std::int64_t index, const IntegerWeights& weights, std::byte* packed) const {
    const std::int64_t channels = params_.group_inputs();
    const auto order = [&](std::int64_t position) {
      const std::int64_t segment = position / padded_segment_;
      const std::int64_t within = position % padded_segment_;
      if (segment >= segments_ || within >= segment_bytes_) return std::int64_t{-1};
      return within % channels * weights.channel_step + segment * segment_taps_ + within / channels;
    };
    const auto [shape, offset] = panel(index);
    PanelPacker(shape, weights, packed + offset).pack(order);
    return {packed + offset, shape.row_bytes};
  }

  PanelJob job(std::int64_t index, const IntegerOperands& operands) const {
    const auto [shape, offset] = panel(index);
    return {{params_,
             operands,
             {operands.packed_weights + offset, shape.row_bytes},
             shape.first_filter,
             shape.filters},
            std::min(shape.bytes(), packed_size() - offset - shape.bytes())};
  }

  void for_each_chunk(const IntegerOperands& operands, std::int64_t chunk, Executor& executor,
                      ChunkTask task) const {
    auto* segments = reinterpret_cast<std::int64_t*>(operands.scratch);
    for (std::int64_t k = 0; k < segments_; ++k) segments[k] = input_.tap_offset(k * segment_taps_);
    const std::uint8_t* image = input_.make(operands, operands.scratch + table_bytes(), executor);

    const std::int64_t pixels = params_.output_pixels();
    const std::int64_t cost =
        chunk * (depth_ / simd::quad + BytePanel::weights) * ceil_divide(vectors_, panels_);
    for_blocks(executor, ceil_divide(pixels, chunk), params_.groups * panels_, cost,
               [&](std::int64_t index, std::int64_t begin, std::int64_t end, int worker) {
                 const Range range{index * chunk, std::min(pixels, (index + 1) * chunk)};
                 std::array<const std::uint8_t*, ByteWindows::most> starts;
                 locate_windows(image, range, starts.data());
                 for (std::int64_t group = begin / panels_; group * panels_ < end; ++group) {
                   task({.starts = starts.data(),
                         .count = range.end - range.begin,
                         .first_pixel = range.begin,
                         .segments = Span<std::int64_t>::of(segments, segments_),
                         .segment_bytes = segment_bytes_,
                         .first_channel = group * params_.group_inputs(),
                         .image_end = image + input_.size()},
                        {std::max(begin, group * panels_), std::min(end, (group + 1) * panels_)}, worker);
                 }
               });
  }

 private:
  static constexpr std::int64_t cache_line = 64;

  struct PlacedPanel {
    PanelShape shape;
    std::int64_t offset;
  };

  constexpr std::int64_t packed_vector_bytes() const {
    return (BytePanel::weights * simd::quad + depth_) * lanes_;
  }
  constexpr std::int64_t table_bytes() const {
    return round_up(segments_ * std::int64_t{sizeof(std::int64_t)}, cache_line);
  }

  /// Widths differ by one vector at most, since narrow tiles are slow.
  constexpr PlacedPanel panel(std::int64_t index) const {
    const std::int64_t group = index / panels_;
    const std::int64_t within = index % panels_;
    const std::int64_t wider = vectors_ % panels_;
    const std::int64_t first = within * (vectors_ / panels_) + std::min(within, wider);
    const std::int64_t columns = (vectors_ / panels_ + (within < wider ? 1 : 0)) * lanes_;
    const std::int64_t filters = params_.group_outputs();
    return {{group * filters + first * lanes_, std::min(columns, filters - first * lanes_),
             columns * simd::quad, depth_ / simd::quad},
            (group * vectors_ + first) * packed_vector_bytes()};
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

  const IntegerProductParams& params_;
  std::int64_t segment_taps_;
  std::int64_t segment_bytes_;
  std::int64_t padded_segment_;
  std::int64_t segments_;
  std::int64_t depth_;
  std::int64_t lanes_;
  std::int64_t vectors_;  // in a group
  std::int64_t panels_;   // in a group
  StagedInput input_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
