// Functions of one float, element by element. simd/math.inl states their accuracy. The output may be the input.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "opkit/kernels/parallel.hpp"
#include "opkit/simd/vector.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

struct ActivationParams {
  simd::Target target = simd::Target::portable;
  simd::Activation activation;
  std::int64_t count = 0;
};

enum class MathFunction : std::uint8_t {
  exp,
  log,
  erf,
  sqrt,
  reciprocal,
  negate,
  abs,
  square,
  cube,
  sin,
  cos,
  atan,
  softplus,
  round,
  floor,
  ceil
};

inline constexpr std::size_t math_function_count = static_cast<std::size_t>(MathFunction::ceil) + 1;

using MathRow = void (*)(const float* x, float* y, std::int64_t count);

struct MathParams {
  simd::Target target = simd::Target::portable;
  MathFunction function = MathFunction::exp;
  std::int64_t count = 0;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/unary.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

inline void apply_activation(const ActivationParams& params, const float* x, float* y, Executor& executor) {
  for_ranges(executor, params.count, 1, [&](std::int64_t begin, std::int64_t end, int) {
    OPKIT_DISPATCH(params.target, activate_row)(params.activation, x + begin, y + begin, end - begin);
  });
}

/// For a program that needs few of the functions, and so need not compile them all.
template <MathFunction Function>
MathRow math_row_for(simd::Target target) {
  return OPKIT_DISPATCH(target, math_row<Function>);
}

inline void apply_math_row(MathRow row, std::int64_t count, const float* x, float* y, Executor& executor) {
  for_ranges(executor, count, 2,
             [&](std::int64_t begin, std::int64_t end, int) { row(x + begin, y + begin, end - begin); });
}

inline void apply_math(const MathParams& params, const float* x, float* y, Executor& executor) {
  apply_math_row(OPKIT_DISPATCH(params.target, math_row_of)(params.function), params.count, x, y, executor);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
