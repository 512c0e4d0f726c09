// Convolution in float32 on channels-last images, with fused bias, residual and activation.
//
//   params.algorithm = choose_conv_algorithm(params);
//   pack_conv_weights(params, weights, packed);  // once; the packed weights serve images of any size
//   conv(params, {.input = x, .packed_weights = packed, .output = y, .scratch = scratch}, executor);
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/kernels/conv_depthwise.hpp"
#include "opkit/kernels/conv_direct.hpp"
#include "opkit/kernels/conv_dot.hpp"
#include "opkit/kernels/conv_transposed.hpp"
#include "opkit/kernels/conv_winograd_line.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// Calls `action` with the struct that implements an algorithm.
template <class Action>
constexpr auto with_conv_algorithm(ConvAlgorithm algorithm, const Action& action) {
  switch (algorithm) {
    case ConvAlgorithm::direct: break;
    case ConvAlgorithm::depthwise: return action(DepthwiseConv{});
    case ConvAlgorithm::winograd_4x4:
    case ConvAlgorithm::winograd_6x6: return action(WinogradConv{});
    case ConvAlgorithm::winograd_line: return action(LineWinogradConv{});
    case ConvAlgorithm::dot: return action(DotConv{});
    case ConvAlgorithm::transposed: return action(TransposedConv{});
  }
  return action(DirectConv{});
}

/// In floats.
constexpr std::int64_t packed_conv_weights_size(const ConvParams& params) {
  return with_conv_algorithm(params.algorithm, [&](auto algorithm) { return algorithm.packed_size(params); });
}

/// `weights` holds floats in ONNX's order, at any alignment.
inline void pack_conv_weights(const ConvParams& params, const void* weights, float* packed) {
  with_conv_algorithm(params.algorithm, [&](auto algorithm) {
    algorithm.pack(params, static_cast<const float*>(weights), packed);
  });
}

/// In floats, for an executor with that many workers.
constexpr std::int64_t conv_scratch_size(const ConvParams& params, int workers) {
  return with_conv_algorithm(params.algorithm,
                             [&](auto algorithm) { return algorithm.scratch_size(params, workers); });
}

inline void conv(const ConvParams& params, const ConvOperands& operands, Executor& executor) {
  if (params.output_pixels() == 0 || params.output_channels == 0) return;
  with_conv_algorithm(params.algorithm, [&](auto algorithm) { algorithm.run(params, operands, executor); });
}

/// Roughly the cycles that a convolution takes on a core that does two vector FMAs a cycle.
constexpr double estimated_cycles(ConvParams params, ConvAlgorithm algorithm) {
  // From main memory, fetched while the core computes. As measured on Zen 5 and on Zen 3.
  const double weights_per_cycle = params.target == simd::Target::avx512 ? 2.5 : 1.25;
  constexpr double transform_cycles = 3;  // for each vector at each point, on the way in and on the way out
  constexpr double tile_cycles = 2;       // to start and store a vector of sums
  constexpr double dot_cycles = 8;        // to add up the lanes of a vector and store the sum
  params.algorithm = algorithm;
  const auto real = [](std::int64_t count) { return static_cast<double>(count); };
  const auto vectors = [&](std::int64_t channels) {
    return real(ceil_divide(channels, simd::lanes_of(params.target)));
  };
  const double outputs = real(params.groups) * vectors(params.group_outputs());
  double multiplying = real(params.output_pixels()) * outputs *
                       (real(params.taps()) * real(params.group_inputs()) / 2 + tile_cycles);
  double transforming = 0;
  if (algorithm == ConvAlgorithm::dot) {
    const RowPattern window = window_pattern(params, 0);
    multiplying = real(params.output_pixels()) * real(params.output_channels) *
                  (real(window.runs_down * window.runs_across) * vectors(window.run) + dot_cycles);
  } else if (algorithm == ConvAlgorithm::winograd_line) {
    const LinePlan plan(params);
    const double points = real(plan.patches) * LinePlan::points;
    multiplying = points * outputs * (real(plan.depth) / 2 + tile_cycles);
    transforming = points * (real(plan.y.pieces * plan.x.pieces) * vectors(params.input_channels) + outputs) *
                   transform_cycles;
  } else if (algorithm != ConvAlgorithm::direct) {
    const ConvParams folded = without_stride(params);
    const WinogradPlan plan(folded);
    const double points = real(plan.patches) * real(plan.points);
    multiplying = points * outputs * (real(folded.group_inputs()) / 2 + tile_cycles);
    transforming = points * (vectors(folded.input_channels) + outputs) * transform_cycles;
  }
  return transforming + std::max(multiplying, real(packed_conv_weights_size(params)) / weights_per_cycle);
}

constexpr bool is_conv_candidate(const ConvParams& params, ConvAlgorithm algorithm) {
  // The transform doubles the weights. Above this many, that costs more in loading and memory than runs repay.
  constexpr std::int64_t most_line_weights = 1 << 20;
  if (algorithm == ConvAlgorithm::dot)
    return params.groups == 1 && params.output_channels < simd::lanes_of(params.target);
  if (algorithm != ConvAlgorithm::winograd_line) return suits_winograd(params, algorithm);
  const bool fills_vectors = params.input_channels >= simd::lanes_of(params.target);
  return fills_vectors && suits_line_winograd(params) && !suits_winograd(params, ConvAlgorithm::winograd_6x6) &&
         params.taps() * params.input_channels * params.output_channels <= most_line_weights;
}

/// The fastest algorithm for a convolution that is not transposed.
constexpr ConvAlgorithm choose_conv_algorithm(const ConvParams& params) {
  using enum ConvAlgorithm;
  if (suits_depthwise(params)) return depthwise;
  ConvAlgorithm best = direct;
  for (const ConvAlgorithm candidate : {winograd_4x4, winograd_6x6, winograd_line, dot}) {
    if (is_conv_candidate(params, candidate) &&
        estimated_cycles(params, candidate) < estimated_cycles(params, best))
      best = candidate;
  }
  return best;
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
