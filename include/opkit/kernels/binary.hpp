// Arithmetic on two float tensors that broadcast as in NumPy. The output may be an operand of its own shape.
#pragma once

#include <cstdint>
#include <optional>

#include "opkit/core/span.hpp"
#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/parallel.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// `min` and `max` propagate NaN; `prelu` is a < 0 ? a b : a.
enum class BinaryFunction : std::uint8_t { add, subtract, multiply, divide, min, max, prelu };

struct BinaryParams {
  simd::Target target = simd::Target::portable;
  BinaryFunction function = BinaryFunction::add;
  LoopNest::Axis row;  ///< the innermost loop, in which each operand's stride is 0 or 1
  LoopNest rows;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/binary.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The shapes must broadcast. Nothing if they take more loops than a `LoopNest` holds.
constexpr std::optional<BinaryParams> plan_binary(simd::Target target, BinaryFunction function,
                                                  Span<std::int64_t> a, Span<std::int64_t> b) {
  LoopNest nest;
  std::int64_t a_stride = 1;
  std::int64_t b_stride = 1;
  for (std::int64_t back = 1; back <= a.size() || back <= b.size(); ++back) {
    const std::int64_t a_dim = back <= a.size() ? a[a.size() - back] : 1;
    const std::int64_t b_dim = back <= b.size() ? b[b.size() - back] : 1;
    if (!nest.wrap({a_dim == 1 ? b_dim : a_dim, a_dim == 1 ? 0 : a_stride, b_dim == 1 ? 0 : b_stride}))
      return std::nullopt;
    a_stride *= a_dim;
    b_stride *= b_dim;
  }
  const LoopNest::Axis row = nest.remove(0);
  return BinaryParams{target, function, row, nest};
}

inline void apply_binary(const BinaryParams& params, const float* a, const float* b, float* y,
                         Executor& executor) {
  const auto apply = OPKIT_DISPATCH(params.target, binary_row_of)(params.function);
  for_ranges(executor, params.row.size * params.rows.iterations(), 1,
             [&](std::int64_t begin, std::int64_t end, int) {
               const auto [length, a_stride, b_stride] = params.row;
               LoopCursor cursor(params.rows, begin / length);
               for (std::int64_t column = begin % length; begin < end; column = 0, cursor.advance()) {
                 const std::int64_t count = length - column < end - begin ? length - column : end - begin;
                 apply({count, a_stride, b_stride}, a + cursor.first() + column * a_stride,
                       b + cursor.second() + column * b_stride, y + begin);
                 begin += count;
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
