// Turns a block of 32-bit sums, which is still in the nearest cache, into results.
#pragma once

#include <array>
#include <cstdint>

#include "opkit/kernels/integer/panel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Sums of neighbouring pixels, a row of the panel's width for each.
struct SumBlock {
  static constexpr std::int64_t most_rows = 24;
  static constexpr std::int64_t most_columns = 64;

  alignas(64) std::array<std::int32_t, most_rows * most_columns> sums;
};

/// Where the columns of a panel go.
struct PanelOutput {
  const IntegerProductParams& params;
  const IntegerOperands& operands;
  BytePanel panel;
  std::int64_t first_column;
  std::int64_t columns;

  constexpr std::uint8_t input_zero_level() const { return zero_level(params, operands); }
};

using FinishFunction = void (*)(const PanelOutput&, const SumBlock&, std::int64_t first_pixel,
                                std::int64_t rows);

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/epilogue.inl"
#include "opkit/simd/each_target.inl"
