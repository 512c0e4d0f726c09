// See conv_epilogue.hpp.

/// Keeps copies of what it needs: a vector store may alias anything, so the originals would be read again.
class PixelWriter {
 public:
  OPKIT_ALWAYS_INLINE PixelWriter(const ConvParams& conv, const float* residual, float* output,
                                  std::int64_t step)
      : low_(broadcast(clamp_of(conv.activation) != nullptr ? conv.activation.alpha : -infinity)),
        high_(broadcast(clamp_of(conv.activation) != nullptr ? conv.activation.beta : infinity)),
        residual_(residual),
        output_(output),
        residual_stride_(conv.output_channels),
        output_stride_(conv.output_stride()),
        step_(step),
        output_step_(step * output_stride_) {}

  /// Writes up to `channels` channels of the first `pixels` of `Most` pixels that are a step apart.
  template <int Most>
  OPKIT_ALWAYS_INLINE void write(std::int64_t first_pixel, std::int64_t pixels, std::int64_t channel,
                                 std::int64_t channels, const Floats* sums) const {
    if (residual_ != nullptr || channels < lanes) [[unlikely]] {
      Vectors<Most> copies;  // so that `sums` can stay in registers
#pragma GCC unroll 8
      for (int i = 0; i < Most; ++i) copies[to_size(i)] = sums[i];
      for (std::int64_t i = 0; i < pixels; ++i)
        write_one(first_pixel + i * step_, channel, channels, copies[to_size(i)]);
      return;
    }
    float* output = output_ + opaque(first_pixel) * output_stride_ + channel;
#pragma GCC unroll 8
    for (int i = 0; i < Most; ++i) {
      if (i == pixels) break;
      if (i > 0) output = opaque(output + output_step_);
      store(output, clamp(sums[i], low_, high_));
    }
  }

 private:
  OPKIT_ALWAYS_INLINE void write_one(std::int64_t pixel, std::int64_t channel, std::int64_t count,
                                     Floats sum) const {
    if (residual_ != nullptr) sum += load_up_to(residual_ + pixel * residual_stride_ + channel, count);
    store_up_to(output_ + pixel * output_stride_ + channel, clamp(sum, low_, high_), count);
  }

  Floats low_;
  Floats high_;
  const float* residual_;
  float* output_;
  std::int64_t residual_stride_;
  std::int64_t output_stride_;
  std::int64_t step_;
  std::int64_t output_step_;
};
