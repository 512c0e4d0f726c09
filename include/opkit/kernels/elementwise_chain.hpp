// A formula of unary and binary functions on float tensors that broadcast, with one pass over memory.
//
// The result is computed a block at a time. Each step runs its own kernel's loop on the block, and leaves its
// result in the nearest cache for the later ones, so the results are exactly those of the separate kernels.
// The output may be an input of its own shape.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "opkit/kernels/binary.hpp"
#include "opkit/kernels/unary.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// An operand of a step: an input of the formula, or the result of an earlier step.
struct FormulaTerm {
  static constexpr int max_inputs = 8;
  static constexpr int max_steps = 12;

  std::uint8_t slot = 0;

  static constexpr FormulaTerm input(std::int64_t k) { return {static_cast<std::uint8_t>(k)}; }
  static constexpr FormulaTerm result(std::int64_t step) {
    return {static_cast<std::uint8_t>(max_inputs + step)};
  }

  friend constexpr bool operator==(FormulaTerm, FormulaTerm) = default;
};

struct FormulaStep {
  enum class Kind : std::uint8_t { activation, math, binary };

  Kind kind = Kind::activation;  ///< says which of the next three counts
  simd::Activation activation{};
  MathFunction math{};
  BinaryFunction binary{};
  std::array<FormulaTerm, 2> terms{};

  constexpr int arity() const { return kind == Kind::binary ? 2 : 1; }
};

/// How an input is read, from the output's first element to its last.
struct FormulaInput {
  LoopNest::Axis run;  ///< the innermost loop, whose first stride is 0 or 1
  LoopNest runs;
  std::int64_t period = 1;  ///< after this many elements, the same ones come again
};

struct FormulaParams {
  /// Long enough to repay a step's call, and short enough for all steps' results to stay in the nearest cache.
  static constexpr std::int64_t longest_block = 512;
  static constexpr std::int64_t buffer_size = longest_block + simd::floats_per_line;  ///< vectors may overshoot

  simd::Target target = simd::Target::portable;
  std::int64_t count = 0;
  std::int64_t block = longest_block;
  std::int64_t row = 0;  ///< no block crosses a multiple of this
  std::int64_t input_count = 0;
  std::int64_t step_count = 0;
  std::array<FormulaStep, FormulaTerm::max_steps> steps{};  ///< the last gives the output
  std::array<FormulaInput, FormulaTerm::max_inputs> inputs{};

  /// In floats, for each worker.
  constexpr std::int64_t scratch_size() const { return (input_count + step_count - 1) * buffer_size; }
};

}  // namespace opkit::inline OPKIT_FLAGS::kernels

#define OPKIT_KERNEL_BODY "opkit/kernels/elementwise_chain.inl"
#include "opkit/simd/each_target.inl"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// An input is read where it lies if a block falls within one of its runs, and is otherwise spelled out in a
/// buffer. Blocks are chosen to make that rare: they hold whole periods of the short inputs, whose buffers then
/// never change, and they end with the long runs of the others.
constexpr void choose_formula_blocks(FormulaParams& params) {
  constexpr std::int64_t long_run = 128;
  std::int64_t period = 1;  // each is a product of the last sizes, so the longest is a multiple of the others
  params.row = params.count;
  for (const FormulaInput& input : Span<FormulaInput>::of(params.inputs.data(), params.input_count)) {
    if (input.period <= FormulaParams::longest_block) {
      period = std::max(period, input.period);
    } else if (input.run.size >= long_run) {
      params.row = std::min(params.row, input.run.size);
    }
  }
  while (period % simd::floats_per_line != 0 && 2 * period <= FormulaParams::longest_block) period *= 2;
  params.block = FormulaParams::longest_block / period * period;
}

/// The inputs broadcast to `result`, which is not empty, and the last step depends on them all. Nothing if one
/// takes more loops than a `LoopNest` holds.
inline std::optional<FormulaParams> plan_formula(simd::Target target, Span<FormulaStep> steps,
                                                 Span<Span<std::int64_t>> inputs, Span<std::int64_t> result) {
  FormulaParams params{.target = target, .input_count = inputs.size(), .step_count = steps.size()};
  std::copy(steps.begin(), steps.end(), params.steps.begin());
  for (std::int64_t k = 0; k < inputs.size(); ++k) {
    std::optional<LoopNest> nest = broadcast_loops(inputs[k], result);
    if (!nest) return std::nullopt;
    params.count = nest->iterations();
    const LoopNest::Axis outermost = nest->axes[nest->rank > 0 ? nest->rank - 1 : 0];
    const LoopNest::Axis run = nest->remove(0);
    params.inputs[to_size(k)] = {run, *nest, params.count / (outermost.first_stride == 0 ? outermost.size : 1)};
  }
  choose_formula_blocks(params);
  return params;
}

/// `scratch` has `params.scratch_size()` floats for each of the executor's workers.
inline void apply_formula(const FormulaParams& params, const float* const* inputs, float* y, float* scratch,
                          Executor& executor) {
  const auto compute = OPKIT_DISPATCH(params.target, compute_formula);
  for_ranges(executor, params.count, params.step_count, [&](std::int64_t begin, std::int64_t end, int worker) {
    compute(params, inputs, y, scratch + worker * params.scratch_size(), begin, end);
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
