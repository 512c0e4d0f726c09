// Max and average pooling in float32 on channels-last images. Global pooling is a window as large as the image.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "opkit/kernels/image_window.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct PoolParams {
  enum class Kind : std::uint8_t {
    max,                   ///< passes over NaNs, so a window of nothing else gives -infinity
    average,               ///< over the taps inside the image
    average_with_padding,  ///< over the taps inside the image or its padding
  };

  simd::Target target = simd::Target::portable;
  Kind kind = Kind::max;
  std::int64_t images = 1;
  ImageAxis y{};
  ImageAxis x{};
  std::int64_t channels = 0;
};

/// The taps of one output that lie inside the image.
struct PoolWindow {
  const float* first;
  std::int64_t rows;
  std::int64_t row_step;
  std::int64_t columns;
  std::int64_t column_step;
  float scale;  ///< turns a sum into an average
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/pool.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Pools line `index` of the output, counted through all images.
inline void pool_line(const PoolParams& params, const float* input, std::int64_t index, float* output) {
  const bool is_max = params.kind == PoolParams::Kind::max;
  const auto pool_pixel = is_max ? OPKIT_DISPATCH(params.target, pool_pixel<true>)
                                 : OPKIT_DISPATCH(params.target, pool_pixel<false>);
  const auto counted_taps = [&](const ImageAxis& axis, std::int64_t at, TapRange inside) {
    if (params.kind != PoolParams::Kind::average_with_padding) return inside.count();
    return axis.taps_between(at, -axis.pad_before, axis.input + axis.pad_after).count();
  };
  const std::int64_t channels = params.channels;
  const std::int64_t line = params.x.input * channels;
  const std::int64_t y = index % params.y.output;
  const TapRange rows = params.y.taps_inside(y);
  const std::int64_t counted_rows = counted_taps(params.y, y, rows);
  const std::int64_t top = index / params.y.output * params.y.input + params.y.position(y, rows.begin);
  PoolWindow window{input, 0, params.y.dilation * line, 0, params.x.dilation * channels, 0};
  for (std::int64_t x = 0; x < params.x.output; ++x) {
    const TapRange columns = params.x.taps_inside(x);
    window.columns = columns.count();
    window.rows = rows.count();
    if (window.rows == 0 || window.columns == 0) {
      std::fill_n(output + x * channels, channels, is_max ? std::numeric_limits<float>::lowest() : 0);
      continue;
    }
    window.first = input + top * line + params.x.position(x, columns.begin) * channels;
    if (!is_max) window.scale = 1 / static_cast<float>(counted_rows * counted_taps(params.x, x, columns));
    pool_pixel(window, channels, output + x * channels);
  }
}

/// A window with no taps gives the lowest number as its maximum, and 0 as its average.
inline void pool(const PoolParams& params, const float* input, float* output, Executor& executor) {
  const std::int64_t line = params.x.output * params.channels;
  const std::int64_t taps =
      std::min(params.y.kernel, params.y.input) * std::min(params.x.kernel, params.x.input);
  for_ranges(executor, params.images * params.y.output, line * ceil_divide(taps, 2),
             [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
               for (std::int64_t index = begin; index < end; ++index)
                 pool_line(params, input, index, output + index * line);
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
