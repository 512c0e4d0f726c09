// Small kernels from quantized bytes to quantized bytes, which keep no tensor of floats in between.
#pragma once

#include <cstddef>
#include <cstdint>

#include "opkit/kernels/integer/levels.hpp"
#include "opkit/kernels/reference/elementwise.hpp"
#include "opkit/kernels/reference/pool.hpp"
#include "opkit/kernels/reference/quantize.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// What the bytes of one tensor stand for.
struct ByteScale {
  float step = 1;
  Levels levels{};

  constexpr std::int32_t centred(std::uint8_t byte) const { return (byte ^ levels.flip) - levels.zero_point; }
  constexpr float real(std::uint8_t byte) const { return static_cast<float>(centred(byte)) * step; }

  std::uint8_t byte(float number) const {
    const std::int32_t level = round_to_level(number / step, levels.zero_point, levels.low, levels.high);
    return static_cast<std::uint8_t>(level ^ levels.flip);
  }
};

/// `table` has an entry for each of the 256 bytes. The output may be the input.
inline void look_up_bytes(std::int64_t count, const std::uint8_t* x, const std::uint8_t* table,
                          std::uint8_t* y) {
  for (std::size_t k = 0; k < to_size(count); ++k) y[k] = table[x[k]];
}

struct ByteZip {
  reference::BroadcastParams broadcast{};
  ByteScale a{};
  ByteScale b{};
  ByteScale y{};
};

template <const auto& Function>
void zip_bytes(const ByteZip& zip, const std::uint8_t* a, const std::uint8_t* b, std::uint8_t* y) {
  const reference::BroadcastParams::Offsets steps = zip.broadcast.steps;
  reference::for_each_row(zip.broadcast, [&](reference::BroadcastParams::Offsets from, std::int64_t to) {
    for (std::int64_t k = 0; k < zip.broadcast.length; ++k)
      y[to + k] =
          zip.y.byte(Function(zip.a.real(a[from[0] + k * steps[0]]), zip.b.real(b[from[1] + k * steps[1]])));
  });
}

struct ByteAverage {
  PlainPool pool{};
  ByteScale x{};
  ByteScale y{};
};

inline void average_bytes(const ByteAverage& average, const std::uint8_t* x, std::uint8_t* y) {
  for_each_site(average.pool, [&](const PoolSite& site) {
    float sum = 0;
    site.cells.for_each([&](std::int64_t pixel) { sum += average.x.real(x[site.input(pixel)]); });
    const auto count = static_cast<float>(site.cells.count(average.pool.counts_padding));
    y[site.output] = average.y.byte(count > 0 ? sum / count : 0);
  });
}

/// Over two spatial axes. A product of matrices is one too, with the rows as images of one pixel.
struct ByteConv {
  ImageAxis down{};
  ImageAxis across{};
  ImageStrides in{};
  ImageStrides out{};
  std::int64_t images = 1;
  std::int64_t groups = 1;
  std::int64_t group_channels = 1;
  std::int64_t group_filters = 1;
  ByteScale x{};
  ByteScale y{};
  Flip weight_flip = unsigned_flip;
  bool has_own_zero_points = false;  ///< Or else all filters share one.
};

struct ByteFilters {
  const std::uint8_t* weights;
  const float* multipliers;         ///< For each filter, what one unit of its sums stands for. No sum wraps.
  const std::uint8_t* zero_points;  ///< May be null.
  const float* bias;                ///< May be null.
};

/// The taps of one output pixel that lie inside the image. It counts in the machine's own width.
class BytePatch {
 public:
  BytePatch(const ByteConv& conv, std::int64_t row, std::int64_t column) {
    const ImageAxis& down = conv.down;
    const ImageAxis& across = conv.across;
    const TapRange rows = down.taps_inside(row);
    const TapRange columns = across.taps_inside(column);
    if (rows.count() == 0 || columns.count() == 0) return;
    const ImageStrides& in = conv.in;
    const std::int64_t corner =
        down.position(row, rows.begin) * across.input + across.position(column, columns.begin);
    x_start_ = to_size(corner * in.pixel);
    w_start_ = to_size(rows.begin * across.kernel + columns.begin);
    channels_ = Loop::of(conv.group_channels, in.channel, down.kernel * across.kernel);
    rows_ =
        Loop::of(rows.count(), rows.count() > 1 ? down.dilation * across.input * in.pixel : 0, across.kernel);
    columns_ = Loop::of(columns.count(), columns.count() > 1 ? across.dilation * in.pixel : 0, 1);
  }

  /// `x` is the first plane of a group, and `w` one of its filters.
  std::int32_t dot(const std::uint8_t* x, ByteScale x_scale, const std::uint8_t* w, ByteScale w_scale) const {
    std::int32_t sum = 0;
    for (std::size_t channel = 0; channel < channels_.count; ++channel) {
      for (std::size_t row = 0; row < rows_.count; ++row) {
        const std::uint8_t* cells = x + x_start_ + channel * channels_.x_step + row * rows_.x_step;
        const std::uint8_t* taps = w + w_start_ + channel * channels_.w_step + row * rows_.w_step;
        for (std::size_t k = 0; k < columns_.count; ++k)
          sum += x_scale.centred(cells[k * columns_.x_step]) * w_scale.centred(taps[k]);
      }
    }
    return sum;
  }

 private:
  struct Loop {
    std::size_t count, x_step, w_step;

    static constexpr Loop of(std::int64_t times, std::int64_t in_x, std::int64_t in_w) {
      return {to_size(times), to_size(in_x), to_size(in_w)};
    }
  };

  std::size_t x_start_ = 0;
  std::size_t w_start_ = 0;
  Loop channels_{};
  Loop rows_{};
  Loop columns_{};
};

/// Every filter's result for one pixel.
inline void filter_patch(const ByteConv& conv, const BytePatch& patch, const std::uint8_t* image,
                         const ByteFilters& filters, std::uint8_t* y) {
  const std::size_t depth = to_size(conv.group_channels * conv.down.kernel * conv.across.kernel);
  const std::size_t group_stride = to_size(conv.group_channels * conv.in.channel);
  for (std::size_t filter = 0; filter < to_size(conv.groups * conv.group_filters); ++filter) {
    const std::size_t k = conv.has_own_zero_points ? filter : 0;
    const int zero_point = (filters.zero_points != nullptr ? filters.zero_points[k] : 0) ^ conv.weight_flip;
    const ByteScale w{
        .levels = {.zero_point = static_cast<std::uint8_t>(zero_point), .flip = conv.weight_flip}};
    const std::uint8_t* group = image + filter / to_size(conv.group_filters) * group_stride;
    const std::int32_t sum = patch.dot(group, conv.x, filters.weights + filter * depth, w);
    const float bias = filters.bias != nullptr ? filters.bias[filter] : 0;
    y[filter * to_size(conv.out.channel)] =
        conv.y.byte(static_cast<float>(sum) * filters.multipliers[filter] + bias);
  }
}

inline void convolve_bytes(const ByteConv& conv, const std::uint8_t* x, const ByteFilters& filters,
                           std::uint8_t* y) {
  for (std::int64_t row = 0, pixel = 0; row < conv.down.output; ++row) {
    for (std::int64_t column = 0; column < conv.across.output; ++column, ++pixel) {
      const BytePatch patch(conv, row, column);
      for (std::int64_t image = 0; image < conv.images; ++image)
        filter_patch(conv, patch, x + image * conv.in.image, filters,
                     y + image * conv.out.image + pixel * conv.out.pixel);
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
