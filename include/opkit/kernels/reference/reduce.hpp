// Folds the elements along any set of axes, or runs along one.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <type_traits>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/loop_nest.hpp"
#include "opkit/kernels/reference/functions.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

/// Floats are accumulated in f64.
template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;

// A fold has the result for no elements, and the step that takes in one more.

struct Summing {
  template <class T>
  static constexpr T start = 0;
  static constexpr const auto& step = fn::add;
};

struct Averaging : Summing {};

struct Multiplying {
  template <class T>
  static constexpr T start = 1;
  static constexpr const auto& step = fn::multiply;
};

struct Minimizing {
  template <class T, class Limits = std::numeric_limits<T>>
  static constexpr T start = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr const auto& step = fn::min;
};

struct Maximizing {
  template <class T, class Limits = std::numeric_limits<T>>
  static constexpr T start = Limits::has_infinity ? static_cast<T>(0 - Limits::infinity()) : Limits::lowest();
  static constexpr const auto& step = fn::max;
};

/// Each nest has the input's strides as its first.
struct FoldParams {
  LoopNest results;
  LoopNest rows;       ///< The outer loops over the elements of one result,
  LoopNest::Axis row;  ///< and the innermost.
};

/// Nothing if the axes take more loops than a nest holds.
inline std::optional<FoldParams> plan_fold(Span<std::int64_t> shape, Span<std::int64_t> axes) {
  FoldParams plan;
  std::int64_t stride = 1;
  for (std::int64_t axis = shape.size() - 1; axis >= 0; stride *= shape[axis--]) {
    if (!(axes.contains(axis) ? plan.rows : plan.results).wrap({shape[axis], stride})) return std::nullopt;
  }
  plan.row = plan.rows.remove(0);
  return plan;
}

template <class Fold, class T>
void fold_elements(const FoldParams& params, const Stored<T>* x, T* y) {
  const std::int64_t rows = params.rows.iterations();
  LoopCursor result(params.results, 0);
  for (T* const end = y + params.results.iterations(); y != end; result.advance()) {
    Total<T> total = Fold::template start<Total<T>>;
    LoopCursor row(params.rows, 0);
    for (std::int64_t r = 0; r < rows; ++r, row.advance()) {
      const std::int64_t first = result.first() + row.first();
      for (std::int64_t k = 0; k < params.row.size; ++k)
        total = Fold::step(total, static_cast<Total<T>>(x[first + k * params.row.first_stride]));
    }
    if constexpr (std::is_same_v<Fold, Averaging>) {
      const auto count = static_cast<Total<T>>(rows * params.row.size);
      if (std::is_floating_point_v<T> || count != 0) total /= count;
    }
    *y++ = static_cast<T>(total);
  }
}

struct RunningParams {
  AxisSplit split;
  bool exclusive = false;
  bool reverse = false;
};

/// Each step rounds to `T`, as in other runtimes: a phase that is summed up over a whole signal shows the
/// difference. The output may be the input.
template <class Fold, class T>
void fold_running(const RunningParams& params, const T* x, T* y) {
  const auto [outer, length, inner] = params.split;
  for (std::int64_t line = 0; line < outer * inner; ++line) {
    const std::int64_t first = params.split.line_start(line);
    T total = Fold::template start<T>;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t at = first + (params.reverse ? length - 1 - k : k) * inner;
      const T before = total;
      total = Fold::step(total, x[at]);
      y[at] = params.exclusive ? before : total;
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
