// Convolution in three spatial axes, as sums of convolutions of the slices along the first of them.
#pragma once

#include <cstdint>
#include <cstring>

#include "opkit/kernels/conv.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct VolumeConvParams {
  ConvParams plane{};  ///< The other two axes. Not transposed, and with no gaps in the output.
  ImageAxis z{};       ///< Every output has a tap inside the input.

  constexpr std::int64_t plane_weights() const {
    return plane.output_channels * plane.group_inputs() * plane.taps();
  }

  /// From the packed weights of one tap along z to the next, which start on cache lines.
  constexpr std::int64_t packed_step() const { return round_up(packed_conv_weights_size(plane), 16); }
  constexpr std::int64_t packed_size() const { return z.kernel * packed_step(); }
};

/// `spare` has room for `plane_weights()` floats.
inline void pack_volume_weights(const VolumeConvParams& params, const void* weights, float* spare,
                                float* packed) {
  const std::int64_t taps = params.plane.taps();
  for (std::int64_t z = 0; z < params.z.kernel; ++z) {
    for (std::int64_t done = 0; done < params.plane_weights(); done += taps) {
      const std::size_t from = to_size(done * params.z.kernel + z * taps) * sizeof(float);
      std::memcpy(spare + done, static_cast<const char*>(weights) + from, to_size(taps) * sizeof(float));
    }
    pack_conv_weights(params.plane, spare, packed + z * params.packed_step());
  }
}

/// The scratch is that of `params.plane`.
inline void conv_volume(const VolumeConvParams& params, const ConvOperands& operands, Executor& executor) {
  ConvParams slice = params.plane;
  slice.images = 1;
  const std::int64_t input_slice = slice.y.input * slice.x.input * slice.input_channels;
  const std::int64_t output_slice = slice.output_pixels() * slice.output_channels;
  for (std::int64_t index = 0; index < params.plane.images * params.z.output; ++index) {
    const std::int64_t z = index % params.z.output;
    const TapRange taps = params.z.taps_inside(z);
    ConvOperands part = operands;
    part.output += index * output_slice;
    if (part.residual != nullptr) part.residual += index * output_slice;
    for (std::int64_t tap = taps.begin; tap < taps.end; ++tap) {
      part.input =
          operands.input + (index / params.z.output * params.z.input + params.z.position(z, tap)) * input_slice;
      part.packed_weights = operands.packed_weights + tap * params.packed_step();
      slice.activation = tap + 1 == taps.end ? params.plane.activation : simd::Activation{};
      conv(slice, part, executor);
      part.bias = nullptr;
      part.residual = part.output;
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
