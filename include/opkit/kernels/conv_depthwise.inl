// The strips of conv_depthwise.hpp.

/// Enough sums to keep two FMA units busy, and with seven taps still within sixteen registers.
inline constexpr int strip_width = 8;
using StripSums = Floats[strip_width];  // NOLINT(modernize-avoid-c-arrays): as in gemm_tile.inl

/// The outputs [first, first + count) of a line.
struct Strip {
  std::int64_t first;
  std::int64_t count;
};

OPKIT_ALWAYS_INLINE void start_strip(const DepthwiseBand& band, std::int64_t channel, std::int64_t width,
                                     StripSums& sums) {
  const Floats bias = band.bias != nullptr ? load_up_to(band.bias + channel, width) : Floats{};
#pragma GCC unroll 8
  for (Floats& sum : sums) sum = bias;
}

/// Any window, and the channels from `first_channel` on, whole vectors or not.
inline void depthwise_any_strip(const ConvParams& conv, const DepthwiseBand& band, Strip strip,
                                std::int64_t first_channel) {
  const ImageAxis& x = conv.x;
  const PixelWriter writer(conv, band.residual, band.output);
  const std::int64_t channels = conv.output_channels;
  for (std::int64_t channel = first_channel; channel < channels; channel += lanes) {
    const std::int64_t width = lanes_for(channels - channel);
    for (const DepthwiseLine& line : band.lines) {
      StripSums sums;
      start_strip(band, channel, width, sums);
      for (std::int64_t row = 0; row < line.tap_rows; ++row) {
        const float* input = line.input + row * conv.y.dilation * x.input * channels + channel;
        for (std::int64_t tap = 0; tap < x.kernel; ++tap) {
          const Floats weight = load_first(line.weights + (row * x.kernel + tap) * channels + channel, width);
          std::int64_t at = x.position(strip.first, tap);
#pragma GCC unroll 8
          for (Floats& sum : sums) {
            if (at >= 0 && at < x.input) sum = fma(load_first(input + at * channels, width), weight, sum);
            at = opaque(at + x.stride);
          }
        }
      }
      writer.write<strip_width>(line.first_pixel + strip.first, strip.count, channel, width, sums);
    }
  }
}

/// Adds one row of taps, loading each input once. Bit i of `inside` says whether the strip's input i exists.
template <int Taps, int Stride>
OPKIT_ALWAYS_INLINE void add_tap_row(const float* input, std::int64_t offset, std::uint32_t inside,
                                     const float* weights, std::int64_t channels, StripSums& sums) {
  Floats taps[std::size_t{Taps}];  // NOLINT(modernize-avoid-c-arrays)
#pragma GCC unroll 7
  for (int tap = 0; tap < Taps; ++tap) taps[tap] = load(weights + tap * opaque(channels));
#pragma GCC unroll 32
  for (int i = 0; i < (strip_width - 1) * Stride + Taps; ++i, offset = opaque(offset + channels)) {
    if ((inside & (1U << i)) == 0) [[unlikely]]
      continue;
    const Floats value = in_register(load(input + offset));
#pragma GCC unroll 7
    for (int tap = 0; tap < Taps; ++tap) {
      const int output = (i - tap) / Stride;
      if (i >= tap && (i - tap) % Stride == 0 && output < strip_width)
        sums[output] = fma(value, taps[tap], sums[output]);
    }
  }
}

/// A window with no dilation across. Takes the same channels as `depthwise_any_strip`.
template <int Taps, int Stride>
void depthwise_strip(const ConvParams& conv, const DepthwiseBand& band, Strip strip, std::int64_t channel) {
  const PixelWriter writer(conv, band.residual, band.output);
  const std::int64_t channels = conv.output_channels;
  const std::int64_t row_step = conv.y.dilation * conv.x.input * channels;
  const std::int64_t first_input = conv.x.position(strip.first);
  const std::int64_t inputs = (strip.count - 1) * Stride + Taps;
  const std::uint32_t inside = (1U << std::clamp<std::int64_t>(conv.x.input - first_input, 0, inputs)) -
                               (1U << std::clamp<std::int64_t>(-first_input, 0, inputs));
  for (; channel + lanes <= channels; channel += lanes) {
    for (const DepthwiseLine& line : band.lines) {
      StripSums sums;
      start_strip(band, channel, lanes, sums);
      for (std::int64_t row = 0; row < line.tap_rows; ++row) {
        add_tap_row<Taps, Stride>(line.input, row * row_step + first_input * channels + channel, opaque(inside),
                                  line.weights + row * Taps * channels + channel, channels, sums);
      }
      writer.write<strip_width>(line.first_pixel + strip.first, strip.count, channel, lanes, sums);
    }
  }
  if (channel < channels) depthwise_any_strip(conv, band, strip, channel);
}

using StripFunction = void (*)(const ConvParams&, const DepthwiseBand&, Strip, std::int64_t first_channel);

inline StripFunction strip_function(const ImageAxis& x) {
  if (x.dilation == 1 && x.stride <= 2) {
    if (x.kernel == 3) return x.stride == 1 ? depthwise_strip<3, 1> : depthwise_strip<3, 2>;
    if constexpr (this_target !=
                  simd::Target::portable) {  // there they would gain less than they cost to compile
      if (x.kernel == 5) return x.stride == 1 ? depthwise_strip<5, 1> : depthwise_strip<5, 2>;
      if (x.kernel == 7 && x.stride == 1) return depthwise_strip<7, 1>;
    }
  }
  return depthwise_any_strip;
}

inline void depthwise_band(const ConvParams& conv, const DepthwiseBand& band) {
  const StripFunction compute = strip_function(conv.x);
  const std::int64_t outputs = conv.x.output;
  const std::int64_t width = ceil_divide(outputs, ceil_divide(outputs, strip_width));
  for (std::int64_t first = 0; first < outputs; first += width) {
    compute(conv, band, {first, std::min(width, outputs - first)}, 0);
  }
}
