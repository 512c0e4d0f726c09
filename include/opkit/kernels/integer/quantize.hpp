// Between float32 and bytes, with one scale and zero point. The results are those of the reference kernels.
#pragma once

#include <cstdint>

#include "opkit/kernels/integer/levels.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/quantize.hpp"
#include "opkit/simd/bytes.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct QuantizeParams {
  simd::Target target = simd::Target::portable;
  std::int64_t count = 0;
  Flip flip = unsigned_flip;
};

struct QuantizeScale {
  float scale;
  std::uint8_t zero_point;  ///< as it is stored
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/quantize.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

inline void quantize(const QuantizeParams& params, QuantizeScale scale, const float* x, std::uint8_t* y,
                     Executor& executor) {
  for_ranges(executor, params.count, 1, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    OPKIT_DISPATCH(params.target, quantize_row)(scale, params.flip, x + begin, y + begin, end - begin);
  });
}

inline void dequantize(const QuantizeParams& params, QuantizeScale scale, const std::uint8_t* x, float* y,
                       Executor& executor) {
  for_ranges(executor, params.count, 1, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    OPKIT_DISPATCH(params.target, dequantize_row)(scale, params.flip, x + begin, y + begin, end - begin);
  });
}

inline DynamicRange dynamic_range(const QuantizeParams& params, const float* x) {
  return OPKIT_DISPATCH(params.target, range_of_row)(x, params.count);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
