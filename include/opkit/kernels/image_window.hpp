// Windows that slide over channels-last images, [image, y, x, channel]. A signal is an image one pixel high.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct TapRange {
  std::int64_t begin;
  std::int64_t end;

  constexpr std::int64_t count() const { return end - begin; }
};

/// One spatial axis. Tap t of output o lies at input `o * stride + t * dilation - pad_before`.
struct ImageAxis {
  std::int64_t input = 1;
  std::int64_t output = 1;
  std::int64_t kernel = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_before = 0;
  std::int64_t pad_after = 0;  ///< matters only to averages that count the padding

  constexpr std::int64_t position(std::int64_t index, std::int64_t tap = 0) const {
    return index * stride + tap * dilation - pad_before;
  }

  /// The taps of an output that lie in [low, high).
  constexpr TapRange taps_between(std::int64_t index, std::int64_t low, std::int64_t high) const {
    const std::int64_t first = position(index);
    if (first >= low && position(index, kernel - 1) < high) return {0, kernel};
    const std::int64_t begin = std::min(ceil_divide(std::max<std::int64_t>(low - first, 0), dilation), kernel);
    return {begin, std::clamp(ceil_divide(std::max<std::int64_t>(high - first, 0), dilation), begin, kernel)};
  }

  constexpr TapRange taps_inside(std::int64_t index) const { return taps_between(index, 0, input); }
};

/// An axis of an image inside a border of zeros.
struct BorderedAxis {
  std::int64_t size;
  std::int64_t before;
  std::int64_t total;

  /// With the least border that makes the positions from `first` to `last` readable.
  static constexpr BorderedAxis covering(std::int64_t size, std::int64_t first, std::int64_t last) {
    const std::int64_t before = std::max<std::int64_t>(-first, 0);
    return {size, before, before + std::max(size, last + 1)};
  }
};

/// Images inside a border of zeros, which spares inner loops all tests for edges.
struct BorderedImages {
  std::int64_t images;
  BorderedAxis y;
  BorderedAxis x;
  std::int64_t channels;

  constexpr std::int64_t line_floats() const { return x.total * channels; }
  constexpr std::int64_t image_floats() const { return y.total * line_floats(); }
  constexpr bool has_border() const { return y.total != y.size || x.total != x.size; }
  constexpr std::int64_t scratch_size() const { return has_border() ? images * image_floats() : 0; }

  /// Where a position of the first image is, in what `make` returns.
  constexpr std::int64_t offset(std::int64_t at_y, std::int64_t at_x) const {
    return (at_y + y.before) * line_floats() + (at_x + x.before) * channels;
  }

  /// A copy in `scratch`, or the input itself if there is no border.
  const float* make(const float* input, float* scratch, Executor& executor) const {
    if (!has_border()) return input;
    for_ranges(executor, images * y.total, line_floats(),
               [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
                 for (std::int64_t line = begin; line < end; ++line)
                   make_line(input, line, scratch + line * line_floats());
               });
    return scratch;
  }

 private:
  void make_line(const float* input, std::int64_t line, float* to) const {
    const float* end = to + line_floats();
    const std::int64_t at_y = line % y.total - y.before;
    if (at_y >= 0 && at_y < y.size) {
      const std::int64_t floats = x.size * channels;
      to = std::fill_n(to, x.before * channels, 0.0F);
      to = std::copy_n(input + (line / y.total * y.size + at_y) * floats, floats, to);
    }
    std::fill_n(to, end - to, 0.0F);
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
