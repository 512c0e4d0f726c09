// Convolutions and matrix products of bytes. product_params.hpp says what they compute.
//
//   pack_integer_weights(params, weights, packed);  // once, into `packed_integer_weights_size(params)` bytes
//   integer_product(params, operands, executor);
//
// Packing depends on the target and its dot product, the window and the channels, and not on the size of the
// input.
#pragma once

#include "opkit/kernels/integer/dense.hpp"
#include "opkit/kernels/integer/depthwise.hpp"
#include "opkit/kernels/integer/short_sums.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

template <class Visit>
constexpr auto with_integer_algorithm(const IntegerProductParams& params, const Visit& visit) {
  if (params.is_depthwise()) return visit(DepthwiseIntegerProduct(params));
#if defined(OPKIT_SIMD_X86)
  if (ShortSumProduct::suits(params)) return visit(ShortSumProduct(params));
#endif
  return visit(DenseIntegerProduct(params));
}

constexpr std::int64_t packed_integer_weights_size(const IntegerProductParams& params) {
  return with_integer_algorithm(params, [](const auto& algorithm) { return algorithm.packed_size(); });
}

/// In bytes, for an executor with that many workers.
constexpr std::int64_t integer_scratch_size(const IntegerProductParams& params, int workers) {
  return with_integer_algorithm(params, [&](const auto& algorithm) { return algorithm.scratch_size(workers); });
}

inline void pack_integer_weights(const IntegerProductParams& params, const IntegerWeights& weights,
                                 std::byte* packed) {
  with_integer_algorithm(params, [&](const auto& algorithm) { algorithm.pack(weights, packed); });
}

/// The output is not empty.
inline void integer_product(const IntegerProductParams& params, const IntegerOperands& operands,
                            Executor& executor) {
  with_integer_algorithm(params, [&](const auto& algorithm) { algorithm.run(operands, executor); });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
