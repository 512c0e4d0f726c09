// Replaces each byte by its entry in a table of 256. The output may be the input.
#pragma once

#include <cstdint>

#include "opkit/kernels/parallel.hpp"
#include "opkit/simd/bytes.hpp"

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/lookup.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct LookupParams {
  simd::Target target = simd::Target::portable;
  std::int64_t count = 0;
};

inline void look_up_bytes(const LookupParams& params, const std::uint8_t* table, const std::uint8_t* x,
                          std::uint8_t* y, Executor& executor) {
  for_ranges(executor, params.count, 1, [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
    OPKIT_DISPATCH(params.target, look_up_row)(table, x + begin, y + begin, end - begin);
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
