// Max pooling of bytes on channels-last images.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/image_window.hpp"
#include "opkit/kernels/integer/levels.hpp"
#include "opkit/simd/bytes.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct BytePoolParams {
  simd::Target target = simd::Target::portable;
  std::int64_t images = 1;
  ImageAxis y{};
  ImageAxis x{};
  std::int64_t channels = 0;
  Flip flip = unsigned_flip;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/pool.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// A window with no taps gives the lowest byte.
inline void max_pool_bytes(const BytePoolParams& params, const std::uint8_t* input, std::uint8_t* output,
                           Executor& executor) {
  const std::int64_t line = params.x.output * params.channels;
  const std::int64_t image = params.y.input * params.x.input * params.channels;
  for_ranges(executor, params.images * params.y.output, line,
             [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
               for (std::int64_t index = begin; index < end; ++index) {
                 OPKIT_DISPATCH(params.target, max_pool_line)(params, input + index / params.y.output * image,
                                                              index % params.y.output, output + index * line);
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
