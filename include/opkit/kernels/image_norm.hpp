// Group normalization of channels-last images, [batch, spatial, channels]. The output may be the input.
//
// Each band of pixels yields a mean, and the squares about it, for each channel while it is in the cache. Those
// are merged in double precision, so an image is read twice and a large mean costs no accuracy.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "opkit/kernels/normalize.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// y = (x - mean) * gain + bias, with an element of each for every channel.
struct ChannelMap {
  const float* means;
  const float* gains;
  const float* biases;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/image_norm.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The images are not empty.
class ImageNormRun {
 public:
  /// In floats.
  static constexpr std::int64_t scratch_size(const GroupNormParams& params) {
    return 2 * (ceil_divide(params.spatial, band) + 1) * params.groups * params.channels_per_group;
  }

  ImageNormRun(const GroupNormParams& params, const float* scale, const float* bias, float* scratch)
      : params_(params),
        scale_(scale),
        bias_(bias),
        channels_(params.groups * params.channels_per_group),
        bands_(ceil_divide(params.spatial, band)),
        means_(scratch),
        gains_(means_ + channels_),
        band_means_(gains_ + channels_),
        band_squares_(band_means_ + bands_ * channels_) {}

  void run(const float* x, float* y, Executor& executor) const {
    const auto measure = OPKIT_DISPATCH(params_.target, measure_channels);
    const auto map = OPKIT_DISPATCH(params_.target, map_channels);
    const std::int64_t image_size = params_.spatial * channels_;
    for (std::int64_t image = 0; image < params_.batch; ++image, x += image_size, y += image_size) {
      for_ranges(executor, bands_, 2 * band * channels_, [&](std::int64_t begin, std::int64_t end, int) {
        for (std::int64_t k = begin; k < end; ++k)
          measure(x + k * band * channels_, pixels_of(k), channels_, band_means_ + k * channels_,
                  band_squares_ + k * channels_);
      });
      for (std::int64_t first = 0; first < channels_; first += params_.channels_per_group) merge_group(first);
      for_ranges(executor, params_.spatial, channels_, [&](std::int64_t begin, std::int64_t end, int) {
        map({means_, gains_, bias_}, x + begin * channels_, end - begin, channels_, y + begin * channels_);
      });
    }
  }

 private:
  static constexpr std::int64_t band = 64;

  std::int64_t pixels_of(std::int64_t band_index) const {
    return std::min(band, params_.spatial - band_index * band);
  }

  /// The average over a group of `total(pixels, mean, squares)`, which gives the sum for one band of one
  /// channel.
  double average(std::int64_t first_channel, const auto& total) const {
    double sum = 0;
    for (std::int64_t k = 0; k < bands_; ++k) {
      const std::int64_t first = k * channels_ + first_channel;
      for (std::int64_t at = first; at < first + params_.channels_per_group; ++at)
        sum += total(static_cast<double>(pixels_of(k)), band_means_[at], band_squares_[at]);
    }
    return sum / static_cast<double>(params_.spatial * params_.channels_per_group);
  }

  void merge_group(std::int64_t first) const {
    const double mean = average(first, [](double pixels, double center, double) { return pixels * center; });
    const double variance = average(first, [&](double pixels, double center, double squares) {
      return squares + pixels * (center - mean) * (center - mean);
    });
    const double factor = 1 / std::sqrt(variance + params_.epsilon);
    for (std::int64_t channel = first; channel < first + params_.channels_per_group; ++channel) {
      means_[channel] = static_cast<float>(mean);
      gains_[channel] = static_cast<float>(scale_[channel] * factor);
    }
  }

  const GroupNormParams& params_;
  const float* scale_;
  const float* bias_;
  std::int64_t channels_;
  std::int64_t bands_;
  float* means_;
  float* gains_;
  float* band_means_;
  float* band_squares_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
