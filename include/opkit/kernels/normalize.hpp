// Layer, RMS, batch, instance and group normalization. The variance is taken about the mean in a second pass,
// so a large mean costs no accuracy. The output may be the input.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct LayerNormParams {
  simd::Target target = simd::Target::portable;
  bool centered = true;  ///< false for RMS normalization, which takes the mean as zero
  float epsilon = 0;
  std::int64_t rows = 0;
  std::int64_t length = 0;
};

/// For [batch, channels, spatial]. Instance normalization has as many groups as channels.
struct GroupNormParams {
  simd::Target target = simd::Target::portable;
  float epsilon = 0;
  std::int64_t batch = 0;
  std::int64_t groups = 0;
  std::int64_t channels_per_group = 1;
  std::int64_t spatial = 0;
};

/// For [batch, channels, spatial], with given statistics.
struct BatchNormParams {
  simd::Target target = simd::Target::portable;
  float epsilon = 0;
  std::int64_t batch = 0;
  std::int64_t channels = 0;
  std::int64_t spatial = 0;
};

/// Each has an element per channel.
struct BatchNormWeights {
  const float* scale;
  const float* bias;
  const float* mean;
  const float* variance;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/normalize.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// `scale` and the optional `bias` have an element for each one of a row.
inline void layer_norm(const LayerNormParams& params, const float* x, const float* scale, const float* bias,
                       float* y, Executor& executor) {
  if (params.length == 0) return;
  const auto normalize = OPKIT_DISPATCH(params.target, layer_norm_rows);
  RowBand::for_each(executor, params.rows, params.length, [&](std::int64_t first, std::int64_t rows) {
    normalize(params, rows, x + first * params.length, scale, bias, y + first * params.length);
  });
}

inline void batch_norm(const BatchNormParams& params, const float* x, const BatchNormWeights& weights, float* y,
                       Executor& executor) {
  const auto normalize = OPKIT_DISPATCH(params.target, batch_norm_channel);
  for_ranges(executor, params.batch * params.channels, params.spatial,
             [&](std::int64_t begin, std::int64_t end, int) {
               for (std::int64_t plane = begin; plane < end; ++plane)
                 normalize(params, weights, plane % params.channels, x + plane * params.spatial,
                           y + plane * params.spatial);
             });
}

/// `scale` and `bias` have an element per channel.
inline void group_norm(const GroupNormParams& params, const float* x, const float* scale, const float* bias,
                       float* y, Executor& executor) {
  const std::int64_t size = params.channels_per_group * params.spatial;
  if (size == 0) return;
  const auto normalize = OPKIT_DISPATCH(params.target, normalize_group);
  for_ranges(executor, params.batch * params.groups, 2 * size, [&](std::int64_t begin, std::int64_t end, int) {
    for (std::int64_t group = begin; group < end; ++group) {
      const std::int64_t channel = group % params.groups * params.channels_per_group;
      normalize(params, x + group * size, scale + channel, bias + channel, y + group * size);
    }
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
