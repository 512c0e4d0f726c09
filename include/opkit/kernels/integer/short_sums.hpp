// Exact integer products for AVX2 without VNNI, summed in 16 bits wherever that is provably safe.
//
// AVX2 multiplies bytes twice as fast as 16-bit integers, but into 16-bit sums that can overflow. Here a sum
// takes four products: those of one half of each of two neighbouring quads, which make an *octet*. By
// Cauchy and Schwarz it is at most |inputs| |weights|, so packing finds the largest |weights| of each sum over
// all filters, and from it a limit on |inputs|. Real activations nearly always keep to it. An octet that does
// not *spills*: only its low nibbles take the common path, and its high nibbles are multiplied separately.
//
// The unsigned operand is the inputs' distance from a centre: zero, or a zero point that is far from it. For an
// input below the centre the weights are complemented, and the row's sum is corrected for ~w = -w - 1.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "opkit/kernels/integer/dense.hpp"

#if defined(OPKIT_SIMD_X86)

namespace opkit::inline OPKIT_FLAGS::kernels {

inline constexpr std::int64_t octet = 2 * simd::quad;

struct Spill {
  std::uint32_t row;
  std::uint32_t position;
  std::array<std::uint8_t, octet> high_nibbles;
};

/// The windows of a `SumBlock` as a matrix. A row has `width` distances, then, with a centre, as many signs.
struct DistanceBlock {
  std::uint8_t* bytes;
  std::int64_t width;
  std::int64_t depth;
  std::uint8_t centre;
  std::int64_t rows;
  Spill* spills;
  Spill* spills_end;
  std::array<std::int32_t, SumBlock::most_rows> corrections;

  constexpr std::int64_t pitch() const { return centre != 0 ? 2 * width : width; }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/integer/short_sums.inl"
OPKIT_END_TARGET

namespace opkit::inline OPKIT_FLAGS::kernels {

class ShortSumProduct {
 public:
  /// Copying the windows of small groups would cost more than it saves.
  static constexpr bool suits(const IntegerProductParams& params) {
    constexpr std::int64_t least_group = 16;
    return params.target == simd::Target::avx2 && !params.uses_optional_dot &&
           (params.groups == 1 || std::min(params.group_inputs(), params.group_outputs()) >= least_group);
  }

  constexpr explicit ShortSumProduct(const IntegerProductParams& params)
      : params_(params),
        layout_(params, {.widest = simd::quad, .segment_multiple = 1, .depth_multiple = octet}),
        width_(round_up(layout_.depth(), simd::avx2::vector_bytes)),
        chunk_(layout_.chunk_pixels(avx2::short_tile_rows,
                                    std::max(cached_bytes / width_, SumBlock::most_rows))) {}

  /// The panels, then two rows of limits for each group: without signs, and with them.
  constexpr std::int64_t packed_size() const { return layout_.packed_size() + params_.groups * 2 * width_; }
  constexpr std::int64_t scratch_size(int workers) const {
    return layout_.scratch_size() + workers * worker_bytes();
  }

  void pack(const IntegerWeights& weights, std::byte* packed) const {
    for (std::int64_t group = 0; group < params_.groups; ++group) {
      std::byte* limits = packed + layout_.packed_size() + group * 2 * width_;
      std::fill_n(limits, 2 * width_, std::byte{});
      for (std::int64_t k = 0; k < layout_.group_panels(); ++k) {
        const BytePanel panel = layout_.pack_panel(group * layout_.group_panels() + k, weights, packed);
        avx2::raise_squared_norms(panel, layout_.depth(), limits, limits + width_);
      }
      avx2::norms_to_limits(limits, 2 * width_);
    }
  }

  void run(const IntegerOperands& operands, Executor& executor) const {
    layout_.for_each_chunk(operands, chunk_, executor,
                           [&](const ByteWindows& windows, DenseLayout::Range panels, int worker) {
                             run_chunk(operands, windows, panels, worker);
                           });
  }

 private:
  static constexpr std::int64_t cached_bytes = 256 << 10;
  /// Signs cost a quarter of the speed. Below this zero point, the spills that they would save cost less.
  static constexpr std::uint8_t least_centre = 32;

  constexpr std::int64_t spill_bytes() const { return chunk_ * width_ / octet * std::int64_t{sizeof(Spill)}; }
  /// With room for stores that reach past the last row.
  constexpr std::int64_t worker_bytes() const {
    return spill_bytes() + 2 * (chunk_ * width_ + simd::avx2::vector_bytes);
  }

  void run_chunk(const IntegerOperands& operands, const ByteWindows& windows, DenseLayout::Range panels,
                 int worker) const {
    const std::uint8_t zero_point = zero_level(params_, operands);
    const std::uint8_t centre = zero_point >= least_centre ? zero_point : 0;
    const std::int64_t table = panels.begin / layout_.group_panels() * 2 + (centre != 0 ? 1 : 0);
    const std::byte* limits = operands.packed_weights + layout_.packed_size() + table * width_;
    std::byte* scratch = operands.scratch + layout_.scratch_size() + worker * worker_bytes();
    auto* spills = reinterpret_cast<Spill*>(scratch);
    auto* bytes = reinterpret_cast<std::uint8_t*>(scratch + spill_bytes());

    std::array<DistanceBlock, ByteWindows::most / SumBlock::most_rows> blocks;
    std::size_t count = 0;
    for (std::int64_t row = 0; row < windows.count; row += SumBlock::most_rows) {
      DistanceBlock& block = blocks[count++];
      block = {
          bytes,  width_, layout_.depth(), centre, std::min(SumBlock::most_rows, windows.count - row), spills,
          spills, {}};
      avx2::fill_distances(windows, row, limits, block);
      bytes += block.rows * block.pitch();
      spills = block.spills_end;
    }

    std::array<std::uint32_t, ByteWindows::most> window_sums;
    if (params_.has_wide_weights) {
      avx2::sum_windows(windows, window_sums.data());
      const auto excess = static_cast<std::uint32_t>(centre * params_.taps() * params_.group_inputs());
      for (std::int64_t row = 0; row < windows.count; ++row) window_sums[to_size(row)] -= excess;
    }
    for (std::int64_t index = panels.begin; index < panels.end; ++index) {
      avx2::multiply_distances(Span<DistanceBlock>(blocks).first(static_cast<std::int64_t>(count)),
                               windows.first_pixel, window_sums.data(), layout_.job(index, operands));
    }
  }

  const IntegerProductParams& params_;
  DenseLayout layout_;
  std::int64_t width_;
  std::int64_t chunk_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#endif
