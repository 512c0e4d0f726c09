// Any integer convolution, as a matrix product that reads the image in place.
//
// A tile keeps a few pixels by a few vectors of filters in registers. It streams a panel of weights, and
// broadcasts quads of inputs from the segments of each pixel's window.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "opkit/kernels/integer/dense_layout.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// In vectors.
constexpr int widest_integer_tile(simd::Target target) { return simd::registers_of(target) > 16 ? 4 : 2; }

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/integer/dense.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

class DenseIntegerProduct {
 public:
  constexpr explicit DenseIntegerProduct(const IntegerProductParams& params)
      : params_(params), layout_(params, {widest_integer_tile(params.target), simd::quad, simd::quad}) {}

  constexpr std::int64_t packed_size() const { return layout_.packed_size(); }
  constexpr std::int64_t scratch_size(int /*workers*/) const { return layout_.scratch_size(); }

  void pack(const IntegerWeights& weights, std::byte* packed) const {
    for (std::int64_t index = 0; index < params_.groups * layout_.group_panels(); ++index)
      layout_.pack_panel(index, weights, packed);
  }

  void run(const IntegerOperands& operands, Executor& executor) const {
    layout_.for_each_chunk(operands, layout_.chunk_pixels(SumBlock::most_rows), executor,
                           [&](const ByteWindows& windows, DenseLayout::Range panels, int /*worker*/) {
                             std::array<std::uint32_t, ByteWindows::most> sums;
                             if (params_.has_wide_weights)
                               OPKIT_DISPATCH(params_.target, sum_windows)(windows, sums.data());
                             for (std::int64_t index = panels.begin; index < panels.end; ++index)
                               OPKIT_DISPATCH(params_.target, multiply_panel)(windows, sums.data(),
                                                                              layout_.job(index, operands));
                           });
  }

 private:
  const IntegerProductParams& params_;
  DenseLayout layout_;
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels
