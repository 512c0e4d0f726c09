// Depthwise convolution of bytes: a channel to a lane, with four of its taps interleaved into a quad.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "opkit/core/span.hpp"
#include "opkit/kernels/integer/epilogue.hpp"
#include "opkit/kernels/integer/staged_input.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The largest side of a window that slides: each of its columns is interleaved once.
inline constexpr std::int64_t sliding_side = 3;

/// The input lines under the rows of a sliding window. A line of the zero point stands for the padding.
using SlidingLines = std::array<const std::uint8_t*, sliding_side>;

/// A line of windows of any shape.
struct TapLine {
  const std::uint8_t* first;
  std::int64_t pixel_step;
  Span<std::int64_t> taps;  ///< Offsets, padded to whole quads.
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/depthwise.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

class DepthwiseIntegerProduct {
 public:
  constexpr explicit DepthwiseIntegerProduct(const IntegerProductParams& params)
      : params_(params),
        slides_(params.x.kernel == sliding_side && params.y.kernel <= sliding_side && params.x.dilation == 1 &&
                params.x.stride <= 2 && !params.has_wide_weights),
        quads_(slides_ ? sliding_side : ceil_divide(params.taps(), simd::quad)),
        columns_(simd::lanes_of(params.target) * simd::quad),
        input_(params, false) {}

  constexpr std::int64_t packed_size() const {
    return ceil_divide(params_.groups, columns_) * shape(0).bytes();
  }
  constexpr std::int64_t scratch_size(int /*workers*/) const {
    return slides_ ? line_bytes() : table_bytes() + input_.scratch_size();
  }

  void pack(const IntegerWeights& weights, std::byte* packed) const {
    const auto order = [&](std::int64_t position) {
      const std::int64_t tap =
          slides_ ? position % simd::quad * sliding_side + position / simd::quad : position;
      return tap < params_.taps() ? tap : -1;
    };
    for (std::int64_t first = 0; first < params_.groups; first += columns_, packed += shape(0).bytes())
      PanelPacker(shape(first), weights, packed).pack(order);
  }

  void run(const IntegerOperands& operands, Executor& executor) const {
    if (slides_) {
      run_sliding(operands, executor);
    } else {
      run_taps(operands, executor);
    }
  }

 private:
  constexpr std::int64_t line_bytes() const { return params_.x.input * params_.groups; }
  constexpr std::int64_t table_bytes() const {
    return round_up(quads_ * simd::quad * std::int64_t{sizeof(std::int64_t)}, columns_);
  }

  constexpr PanelShape shape(std::int64_t first) const {
    return {first, std::min(columns_, params_.groups - first), columns_ * simd::quad, quads_};
  }

  /// Calls `visit` with each line of outputs, counted through all images.
  void for_each_line(Executor& executor, FunctionRef<void(std::int64_t line)> visit) const {
    const std::int64_t cost = params_.x.output * params_.groups * quads_ / simd::quad;
    for_ranges(executor, params_.images * params_.y.output, cost,
               [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                 for (std::int64_t line = begin; line < end; ++line) visit(line);
               });
  }

  template <class Visit>
  void for_each_panel(const IntegerOperands& operands, const Visit& visit) const {
    const std::byte* packed = operands.packed_weights;
    for (std::int64_t first = 0; first < params_.groups; first += columns_, packed += shape(0).bytes())
      visit(PanelOutput{params_, operands, {packed, shape(first).row_bytes}, first, shape(first).filters});
  }

  void run_sliding(const IntegerOperands& operands, Executor& executor) const {
    auto* padding = reinterpret_cast<std::uint8_t*>(operands.scratch);
    std::fill_n(padding, line_bytes(), operands.input_zero_point);
    const auto slide = params_.x.stride == 1 ? OPKIT_DISPATCH(params_.target, slide_window<1>)
                                             : OPKIT_DISPATCH(params_.target, slide_window<2>);
    const ImageAxis& y = params_.y;
    for_each_line(executor, [&](std::int64_t line) {
      SlidingLines lines{padding, padding, padding};
      const TapRange rows = y.taps_inside(line % y.output);
      for (std::int64_t row = rows.begin; row < rows.end; ++row)
        lines[to_size(row)] =
            operands.input + (line / y.output * y.input + y.position(line % y.output, row)) * line_bytes();
      for_each_panel(operands,
                     [&](const PanelOutput& output) { slide(lines, output, line * params_.x.output); });
    });
  }

  void run_taps(const IntegerOperands& operands, Executor& executor) const {
    auto* taps = reinterpret_cast<std::int64_t*>(operands.scratch);
    const std::int64_t count = quads_ * simd::quad;
    for (std::int64_t tap = 0; tap < count; ++tap)
      taps[tap] = tap < params_.taps() ? input_.tap_offset(tap) : 0;
    const std::uint8_t* image = input_.make(operands, operands.scratch + table_bytes(), executor);
    const auto gather = params_.has_wide_weights ? OPKIT_DISPATCH(params_.target, gather_windows<true>)
                                                 : OPKIT_DISPATCH(params_.target, gather_windows<false>);
    for_each_line(executor, [&](std::int64_t line) {
      const TapLine windows{image + input_.line_offset(line), input_.pixel_step(),
                            Span<std::int64_t>::of(taps, count)};
      for_each_panel(operands,
                     [&](const PanelOutput& output) { gather(windows, output, line * params_.x.output); });
    });
  }

  const IntegerProductParams& params_;
  bool slides_;
  std::int64_t quads_;
  std::int64_t columns_;
  StagedInput input_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
