// See conv_epilogue.hpp.

/// Keeps copies of what it needs: a vector store may alias anything, so the originals would be read again.
class PixelWriter {
 public:
  OPKIT_ALWAYS_INLINE PixelWriter(const ConvParams& conv, const float* residual, float* output)
      : low_(broadcast(clamp_of(conv.activation) != nullptr ? conv.activation.alpha : -infinity)),
        high_(broadcast(clamp_of(conv.activation) != nullptr ? conv.activation.beta : infinity)),
        residual_(residual),
        output_(output),
        residual_stride_(conv.output_channels),
        output_stride_(conv.output_stride()) {}

  /// Writes up to `count` channels of a pixel.
  OPKIT_ALWAYS_INLINE void write(std::int64_t pixel, std::int64_t channel, std::int64_t count,
                                 Floats sum) const {
    if (residual_ != nullptr) sum += load_up_to(residual_ + pixel * residual_stride_ + channel, count);
    store_up_to(output_ + pixel * output_stride_ + channel, clamp(sum, low_, high_), count);
  }

 private:
  Floats low_;
  Floats high_;
  const float* residual_;
  float* output_;
  std::int64_t residual_stride_;
  std::int64_t output_stride_;
};
