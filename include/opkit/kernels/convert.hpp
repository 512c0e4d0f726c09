// The casts that models make of large tensors: between f32 and the half floats, and among f32 and the types of
// pixels, indices and masks. The results are those of kernels/reference/cast.hpp. The output may be the input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "opkit/kernels/parallel.hpp"
#include "opkit/kernels/reference/cast.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct ConvertParams {
  simd::Target target = simd::Target::portable;
  DType from = DType::undefined;
  DType to = DType::undefined;
  std::int64_t count = 0;
};

constexpr bool is_common_conversion(DType from, DType to) {
  using enum DType;
  if (from == f32) return (f16 | bf16 | i64 | i32 | u8 | boolean).contains(to);
  if (to == f32) return (f16 | bf16 | i64 | i32 | u8 | i8 | boolean).contains(from);
  return (from == i64 && (i32 | boolean).contains(to)) || (to == i64 && (i32 | boolean).contains(from));
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/convert.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

inline void apply_conversion(const ConvertParams& params, const std::byte* x, std::byte* y,
                             Executor& executor) {
  const auto convert = OPKIT_DISPATCH(params.target, conversion_of)(params.from, params.to);
  for_ranges(executor, params.count, 1, [&](std::int64_t begin, std::int64_t end, int) {
    const std::int64_t rest =
        begin + convert(x + byte_size(params.from, begin), y + byte_size(params.to, begin), end - begin);
    reference::cast_elements({end - rest, params.from, params.to}, x + byte_size(params.from, rest),
                             y + byte_size(params.to, rest));
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
