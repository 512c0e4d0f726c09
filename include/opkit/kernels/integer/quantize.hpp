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

OPKIT_BEGIN_TARGET(kernels, portable)
#include "opkit/kernels/integer/quantize.inl"
OPKIT_END_TARGET
#if defined(OPKIT_SIMD_X86)
OPKIT_BEGIN_TARGET(kernels, avx2)
#include "opkit/kernels/integer/quantize.inl"
OPKIT_END_TARGET
OPKIT_BEGIN_TARGET(kernels, avx512)
#include "opkit/kernels/integer/quantize.inl"
OPKIT_END_TARGET
#elif defined(OPKIT_SIMD_NEON)
OPKIT_BEGIN_TARGET(kernels, neon)
#include "opkit/kernels/integer/quantize.inl"
OPKIT_END_TARGET
#endif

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
