// A convolution with stride 2, restated with stride 1 so that Winograd's algorithm applies to it.
//
// Each 2 x 2 pixels of the padded input become one pixel with four times the channels, ordered [y, x, channel].
// The taps fold in the same way: 7 x 7 taps on 3 channels become 4 x 4 taps on 12, some of them zero.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/conv_params.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// `conv` has a stride of 1 or 2, the same both ways, and no dilation.
constexpr ConvParams without_stride(ConvParams conv) {
  if (conv.x.stride == 1) return conv;
  for (ImageAxis* axis : {&conv.y, &conv.x}) {
    const std::int64_t taps = ceil_divide(axis->kernel, 2);
    *axis = {.input = axis->output + taps - 1, .output = axis->output, .kernel = taps};
  }
  conv.input_channels *= 4;
  return conv;
}

/// In floats.
constexpr std::int64_t folded_input_size(const ConvParams& conv) {
  if (conv.x.stride == 1) return 0;
  const ConvParams folded = without_stride(conv);
  return folded.images * folded.y.input * folded.x.input * folded.input_channels;
}

/// Puts one line of the input, or zeros if it is null, into its half of each of `pixels` folded pixels.
inline void fold_line(const ConvParams& conv, const float* line, std::int64_t pixels, float* folded) {
  using namespace simd::portable;
  const std::int64_t pair = 2 * conv.input_channels;
  const std::int64_t line_floats = line != nullptr ? conv.x.input * conv.input_channels : 0;
  std::int64_t from = -conv.x.pad_before * conv.input_channels;
  for (std::int64_t pixel = 0; pixel < pixels; ++pixel, from += pair, folded += 2 * pair) {
    if (from >= 0 && from + pair <= line_floats && pair >= lanes) {
      for (std::int64_t i = 0; i < pair - lanes; i += lanes) store(folded + i, load(line + from + i));
      store(folded + pair - lanes, load(line + from + pair - lanes));
    } else {
      for (std::int64_t i = 0; i < pair; ++i)
        folded[i] = from + i >= 0 && from + i < line_floats ? line[from + i] : 0;
    }
  }
}

inline void fold_input(const ConvParams& conv, const float* input, float* output, Executor& executor) {
  const ConvParams folded = without_stride(conv);
  const std::int64_t folded_line = folded.x.input * folded.input_channels;
  const std::int64_t line = conv.x.input * conv.input_channels;
  for_ranges(executor, conv.images * folded.y.input, folded_line,
             [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
               for (std::int64_t half = 2 * begin; half < 2 * end; ++half) {
                 const std::int64_t image = half / (2 * folded.y.input);
                 const std::int64_t y = half % (2 * folded.y.input) - conv.y.pad_before;
                 fold_line(
                     conv, y >= 0 && y < conv.y.input ? input + (image * conv.y.input + y) * line : nullptr,
                     folded.x.input, output + half / 2 * folded_line + half % 2 * 2 * conv.input_channels);
               }
             });
}

/// Some filters, and some of their folded input channels.
struct FilterBlock {
  std::int64_t first_filter;
  std::int64_t filters;
  std::int64_t first_channel;
  std::int64_t channels;
};

/// Writes a block of the folded weights as [channel, tap, filter], with the filters padded to `width`.
inline void fold_filters(const ConvParams& conv, const float* weights, const FilterBlock& block,
                         std::int64_t width, float* folded) {
  const std::int64_t kernel = conv.x.kernel;
  const std::int64_t side = ceil_divide(kernel, 2);
  const std::int64_t filter_size = conv.input_channels * conv.taps();
  for (std::int64_t channel = block.first_channel; channel < block.first_channel + block.channels; ++channel) {
    const std::int64_t phase = channel / conv.input_channels;
    const float* plane =
        weights + block.first_filter * filter_size + channel % conv.input_channels * conv.taps();
    for (std::int64_t tap = 0; tap < side * side; ++tap) {
      const std::int64_t y = tap / side * 2 + phase / 2;
      const std::int64_t x = tap % side * 2 + phase % 2;
      const std::int64_t filters = y < kernel && x < kernel ? block.filters : 0;
      for (std::int64_t i = 0; i < width; ++i) {
        *folded++ = i < filters ? simd::portable::load_one(plane + i * filter_size + y * kernel + x) : 0;
      }
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
