// The strips of conv_depthwise.hpp.

/// Enough sums to keep two FMA units busy, and with seven taps still within sixteen registers.
inline constexpr int strip_width = 8;
using StripSums = Floats[strip_width];

/// `count` outputs of a line, `step` apart.
struct Strip {
  std::int64_t first;
  std::int64_t count;
  std::int64_t step;
};

/// Where each of a vector of output channels finds its input. With `Mixes`, a group has several outputs, and
/// each lane reads the inputs of its group in turn.
template <bool Mixes>
class InputLanes {
 public:
  /// For `width` output channels from `channel` on.
  OPKIT_ALWAYS_INLINE InputLanes(const DepthwiseBand& band, std::int64_t channel, std::int64_t width)
      : first_(Mixes ? channel / band.group_outputs * band.group_inputs : channel),
        width_(Mixes ? width / band.group_outputs * band.group_inputs : width),
        turns_(Mixes ? band.group_inputs : 1) {
    if constexpr (Mixes) {
      const int shift = std::countr_zero(to_size(band.group_outputs));
      places_ = (lane_indices() >> shift) * static_cast<std::int32_t>(turns_);
    }
  }

  std::int64_t turns() const { return Mixes ? turns_ : 1; }

  OPKIT_ALWAYS_INLINE Floats load_turn(const float* pixels, std::int64_t offset, std::int64_t turn) const {
    if constexpr (Mixes)
      return permute(load_first(pixels + first_ + offset, width_), places_ + static_cast<std::int32_t>(turn));
    return in_register(load_up_to(pixels + first_ + offset, width_));
  }

 private:
  Ints places_{};
  std::int64_t first_;
  std::int64_t width_;
  std::int64_t turns_;
};

OPKIT_ALWAYS_INLINE void start_strip(const DepthwiseBand& band, std::int64_t channel, std::int64_t width,
                                     StripSums& sums) {
  const Floats bias = band.bias != nullptr ? load_up_to(band.bias + channel, width) : Floats{};
#pragma GCC unroll 8
  for (Floats& sum : sums) sum = bias;
}

/// Any window, and the channels from `first_channel` on, whole vectors or not.
template <bool Mixes>
void depthwise_any_strip(const ConvParams& conv, const DepthwiseBand& band, Strip strip,
                         std::int64_t first_channel) {
  const ImageAxis& x = conv.x;
  const PixelWriter writer(conv, band.residual, band.output, strip.step);
  const std::int64_t channels = conv.output_channels;
  const std::int64_t pixel = conv.input_channels;
  const std::int64_t line_floats = x.input * pixel;
  const std::int64_t step = strip.step * x.stride * pixel;
  for (std::int64_t channel = first_channel; channel < channels; channel += lanes) {
    const std::int64_t width = lanes_for(channels - channel);
    const InputLanes<Mixes> inputs(band, channel, width);
    for (const DepthwiseLine& line : band.lines) {
      StripSums sums;
      start_strip(band, channel, width, sums);
      const float* weights = line.weights;
      for (std::int64_t row = 0; row < line.tap_rows; ++row) {
        const float* input = line.input + row * conv.y.dilation * line_floats;
        for (std::int64_t k = 0; k < x.kernel * inputs.turns(); ++k, weights += channels) {
          const Floats weight = load_first(weights + channel, width);
          std::int64_t at = x.position(strip.first, k / inputs.turns()) * pixel;
#pragma GCC unroll 8
          for (Floats& sum : sums) {
            if (at >= 0 && at < line_floats)
              sum = fma(inputs.load_turn(input, at, k % inputs.turns()), weight, sum);
            at = opaque(at + step);
          }
        }
      }
      writer.write<strip_width>(line.first_pixel + strip.first, strip.count, channel, width, sums);
    }
  }
}

/// The inputs under a strip. Bit i of `inside` says whether input i exists.
struct StripInputs {
  std::int64_t offset;
  std::int64_t step;
  std::uint32_t inside;
};

/// Adds one turn of one row of taps, loading each input once.
template <int Taps, int Stride, bool Mixes>
OPKIT_ALWAYS_INLINE void add_tap_row(const InputLanes<Mixes>& source, const float* line, StripInputs inputs,
                                     std::int64_t turn, const float* weights, std::int64_t tap_step,
                                     StripSums& sums) {
  Floats taps[std::size_t{Taps}];
#pragma GCC unroll 7
  for (int tap = 0; tap < Taps; ++tap) taps[tap] = load(weights + tap * opaque(tap_step));
  const std::uint32_t inside = opaque(inputs.inside);
  std::int64_t offset = inputs.offset;
#pragma GCC unroll 32
  for (int i = 0; i < (strip_width - 1) * Stride + Taps; ++i, offset = opaque(offset + inputs.step)) {
    if ((inside & (1U << i)) == 0) [[unlikely]]
      continue;
    const Floats value = source.load_turn(line, offset, turn);
#pragma GCC unroll 7
    for (int tap = 0; tap < Taps; ++tap) {
      const int output = (i - tap) / Stride;
      if (i >= tap && (i - tap) % Stride == 0 && output < strip_width)
        sums[output] = fma(value, taps[tap], sums[output]);
    }
  }
}

/// `count` inputs, a dilation apart, from the one under a tap of the strip's first output.
inline StripInputs locate_inputs(const ConvParams& conv, Strip strip, std::int64_t tap, std::int64_t count) {
  const std::int64_t step = conv.x.dilation;
  const std::int64_t first = conv.x.position(strip.first, tap);
  const TapRange present =
      ImageAxis{.input = conv.x.input, .kernel = count, .dilation = step}.taps_inside(first);
  return {first * conv.input_channels, step * conv.input_channels, (1U << present.end) - (1U << present.begin)};
}

/// A row of taps of a common shape, for a strip whose step is the dilation.
template <int Taps, int Stride>
class UnrolledRow {
 public:
  UnrolledRow(const ConvParams& conv, Strip strip)
      : inputs_(locate_inputs(conv, strip, 0, (strip.count - 1) * Stride + Taps)) {}

  template <bool Mixes>
  OPKIT_ALWAYS_INLINE void add(const InputLanes<Mixes>& source, const float* line, std::int64_t turn,
                               const float* weights, std::int64_t tap_step, StripSums& sums) const {
    add_tap_row<Taps, Stride>(source, line, inputs_, turn, weights, tap_step, sums);
  }

 private:
  StripInputs inputs_;
};

/// Any row of up to `most_taps` with no stride: four taps at a time, and then the rest singly.
class PiecewiseRow {
 public:
  static constexpr std::int64_t most_taps = 256;

  PiecewiseRow(const ConvParams& conv, Strip strip) : long_pieces_(conv.x.kernel / long_piece) {
    for (std::int64_t tap = 0; tap < conv.x.kernel; ++pieces_) {
      const std::int64_t taps = pieces_ < long_pieces_ ? long_piece : 1;
      inputs_[to_size(pieces_)] = locate_inputs(conv, strip, tap, strip.count + taps - 1);
      tap += taps;
    }
  }

  OPKIT_ALWAYS_INLINE void add(const InputLanes<false>& source, const float* line, std::int64_t turn,
                               const float* weights, std::int64_t tap_step, StripSums& sums) const {
    std::int64_t piece = 0;
    for (; piece < long_pieces_; ++piece, weights += long_piece * tap_step)
      add_tap_row<long_piece, 1>(source, line, inputs_[to_size(piece)], turn, weights, tap_step, sums);
    for (; piece < pieces_; ++piece, weights += tap_step)
      add_tap_row<1, 1>(source, line, inputs_[to_size(piece)], turn, weights, tap_step, sums);
  }

 private:
  static constexpr int long_piece = 4;

  std::int64_t long_pieces_;
  std::int64_t pieces_ = 0;
  std::array<StripInputs, most_taps / long_piece + long_piece> inputs_;
};

/// Takes the same channels as `depthwise_any_strip`.
template <class Row, bool Mixes = false>
void depthwise_strip(const ConvParams& conv, const DepthwiseBand& band, Strip strip, std::int64_t channel) {
  const PixelWriter writer(conv, band.residual, band.output, strip.step);
  const Row taps(conv, strip);
  const std::int64_t width = conv.x.kernel;
  const std::int64_t channels = conv.output_channels;
  const std::int64_t row_step = conv.y.dilation * conv.x.input * conv.input_channels;
  for (; channel + lanes <= channels; channel += lanes) {
    const InputLanes<Mixes> source(band, channel, lanes);
    const std::int64_t tap_step = source.turns() * channels;
    for (const DepthwiseLine& line : band.lines) {
      StripSums sums;
      start_strip(band, channel, lanes, sums);
      for (std::int64_t row = 0; row < line.tap_rows; ++row) {
        for (std::int64_t turn = 0; turn < source.turns(); ++turn) {
          taps.add(source, line.input + row * row_step, turn,
                   line.weights + row * width * tap_step + turn * channels + channel, tap_step, sums);
        }
      }
      writer.write<strip_width>(line.first_pixel + strip.first, strip.count, channel, lanes, sums);
    }
  }
  if (channel < channels) depthwise_any_strip<Mixes>(conv, band, strip, channel);
}

using StripFunction = void (*)(const ConvParams&, const DepthwiseBand&, Strip, std::int64_t first_channel);

inline StripFunction strip_function(const ImageAxis& x, bool mixes) {
  const bool is_dense = x.stride == 1;
  const std::int64_t taps = is_dense || (x.stride == 2 && x.dilation == 1) ? x.kernel : 0;
  if (mixes) {
    if constexpr (mixes_groups(this_target)) {
      if (taps != 3) return depthwise_any_strip<true>;
      return is_dense ? depthwise_strip<UnrolledRow<3, 1>, true> : depthwise_strip<UnrolledRow<3, 2>, true>;
    }
  }
  if (taps == 3) return is_dense ? depthwise_strip<UnrolledRow<3, 1>> : depthwise_strip<UnrolledRow<3, 2>>;
  // Portable code would gain less from these than they cost to compile.
  if constexpr (this_target != simd::Target::portable) {
    if (taps == 5) return is_dense ? depthwise_strip<UnrolledRow<5, 1>> : depthwise_strip<UnrolledRow<5, 2>>;
    if (taps == 7 && is_dense) return depthwise_strip<UnrolledRow<7, 1>>;
    if (is_dense && x.kernel <= PiecewiseRow::most_taps) return depthwise_strip<PiecewiseRow>;
  }
  return depthwise_any_strip<false>;
}

inline void depthwise_band(const ConvParams& conv, const DepthwiseBand& band) {
  const StripFunction compute = strip_function(conv.x, band.group_outputs > 1);
  // Outputs that are a dilation apart share their inputs.
  const std::int64_t step = conv.x.stride == 1 ? conv.x.dilation : 1;
  for (std::int64_t phase = 0; phase < std::min(step, conv.x.output); ++phase) {
    const std::int64_t outputs = ceil_divide(conv.x.output - phase, step);
    const std::int64_t width = ceil_divide(outputs, ceil_divide(outputs, strip_width));
    for (std::int64_t done = 0; done < outputs; done += width) {
      compute(conv, band, {phase + done * step, std::min(width, outputs - done), step}, 0);
    }
  }
}
