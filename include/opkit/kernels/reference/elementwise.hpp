// Applies a function to each element of a tensor, or of several that broadcast.
//
// The output may be an input that has as many elements, of the same size.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>

#include "opkit/core/function_ref.hpp"
#include "opkit/core/tensor_view.hpp"
#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/reference/functions.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

/// GCC vectorises at -O2 only loops of a known length that store to local memory. Only the loops that make
/// masks, of which a vector holds many, and the sums of integers pay for the extra code.
inline constexpr std::int64_t block_length = 32;

/// Fills whole blocks of `y` with `element(block's start, place in it)`, and returns where they end.
template <class Result, class Element>
std::int64_t fill_blocks(std::int64_t count, Result* y, const Element& element) {
  std::int64_t first = 0;
  for (; first + block_length <= count; first += block_length) {
    std::array<std::conditional_t<std::is_same_v<Result, bool>, std::uint8_t, Result>, block_length> block;
    for (std::int64_t k = 0; k < block_length; ++k) block[to_size(k)] = element(first, k);
    std::memcpy(y + first, block.data(), sizeof block);
  }
  return first;
}

struct MapParams {
  std::int64_t count = 0;
  Coefficients coefficients;
};

template <const auto& Function, class T>
constexpr auto call(T x, [[maybe_unused]] Coefficients coefficients) {
  if constexpr (requires { Function(x, coefficients); }) {
    return Function(x, coefficients);
  } else {
    return Function(x);
  }
}

template <const auto& Function, class T, class Result>
void map_elements(const MapParams& params, const T* x, Result* y) {
  const std::int64_t count = params.count;
  const Coefficients coefficients = params.coefficients;
  std::int64_t k = 0;
  if constexpr (std::is_same_v<Result, bool>) {
    k = fill_blocks(count, y, [=](std::int64_t first, std::int64_t place) {
      return call<Function>(x[first + place], coefficients);
    });
  }
  for (; k < count; ++k) y[k] = call<Function>(x[k], coefficients);
}

/// The output as rows, along each of which an operand either stays at one element or steps through its own.
struct BroadcastParams {
  static constexpr std::size_t max_operands = 3;
  using Offsets = std::array<std::int64_t, max_operands>;

  std::int64_t rows = 1;
  std::int64_t length = 1;
  Offsets steps{};                            ///< 0 or 1
  std::array<LoopNest, max_operands> starts;  ///< Of each operand's rows, in the first stride.
};

/// The operands broadcast to `result`, which is not empty. Nothing if one takes more loops than a nest holds.
inline std::optional<BroadcastParams> plan_broadcast(Span<Span<std::int64_t>> operands,
                                                     Span<std::int64_t> result) {
  BroadcastParams plan;
  plan.length = element_count(result);
  for (std::int64_t k = 0; k < operands.size(); ++k) {
    const std::optional<LoopNest> nest = broadcast_loops(operands[k], result);
    if (!nest) return std::nullopt;
    plan.starts[to_size(k)] = *nest;
    if (nest->axes[0].size < plan.length) plan.length = nest->axes[0].size;
  }
  // Each innermost loop covers some of the last axes, so the shortest divides the others.
  plan.rows = element_count(result) / plan.length;
  for (std::size_t k = 0; k < to_size(operands.size()); ++k) {
    LoopNest::Axis& innermost = plan.starts[k].axes[0];
    plan.steps[k] = innermost.first_stride;
    innermost = {innermost.size / plan.length, innermost.first_stride * plan.length};
  }
  return plan;
}

/// Calls `row` with the offsets at which each row starts, in the operands and in the output.
inline void for_each_row(const BroadcastParams& params,
                         FunctionRef<void(BroadcastParams::Offsets, std::int64_t)> row) {
  std::array cursors{LoopCursor(params.starts[0], 0), LoopCursor(params.starts[1], 0),
                     LoopCursor(params.starts[2], 0)};
  for (std::int64_t k = 0; k < params.rows; ++k) {
    row({cursors[0].first(), cursors[1].first(), cursors[2].first()}, k * params.length);
    for (LoopCursor& cursor : cursors) cursor.advance();
  }
}

/// An operand that stays at one element is read from a block of copies of it.
template <const auto& Function, class T, class Result>
std::int64_t zip_blocks(const BroadcastParams& params, const T* left, const T* right, Result* y) {
  if (params.length < block_length) return 0;
  const BroadcastParams::Offsets steps = params.steps;
  std::array<std::array<T, block_length>, 2> copies;
  copies[0].fill(*left);
  copies[1].fill(*right);
  if (steps[0] == 0) left = copies[0].data();
  if (steps[1] == 0) right = copies[1].data();
  return fill_blocks(params.length, y, [=](std::int64_t first, std::int64_t place) {
    return Function((left + first * steps[0])[place], (right + first * steps[1])[place]);
  });
}

template <const auto& Function, class A, class B, class Result>
void zip_elements(const BroadcastParams& params, const A* a, const B* b, Result* y) {
  for_each_row(params, [&](BroadcastParams::Offsets from, std::int64_t to) {
    const BroadcastParams::Offsets steps = params.steps;
    const A* left = a + from[0];
    const B* right = b + from[1];
    Result* results = y + to;
    std::int64_t k = 0;
    constexpr bool sums_integers =
        std::is_integral_v<Result> && std::is_same_v<decltype(&Function), decltype(&fn::add)>;
    if constexpr (sums_integers || (std::is_same_v<Result, bool> && std::is_trivial_v<A>))
      k = zip_blocks<Function>(params, left, right, results);
    for (const std::int64_t length = params.length; k < length; ++k)
      results[k] = Function(left[k * steps[0]], right[k * steps[1]]);
  });
}

template <class T>
void select_elements(const BroadcastParams& params, const Flag* condition, const T* a, const T* b, T* y) {
  for_each_row(params, [&](BroadcastParams::Offsets from, std::int64_t to) {
    const BroadcastParams::Offsets steps = params.steps;
    const Flag* flags = condition + from[0];
    const std::array<const T*, 2> rows{b + from[2], a + from[1]};
    const std::array row_steps{steps[2], steps[1]};
    T* results = y + to;
    for (std::int64_t k = 0, length = params.length; k < length; ++k) {
      const std::size_t chosen = flags[k * steps[0]] ? 1 : 0;  // an index, since a branch would be mispredicted
      results[k] = rows[chosen][k * row_steps[chosen]];
    }
  });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
