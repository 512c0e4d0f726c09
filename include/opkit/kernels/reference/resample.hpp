// Interpolation along one axis, from a table of taps. Resampling several axes is one such pass after another.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/parallel.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels {

/// The weight of a sample at this distance, in linear interpolation.
constexpr double tent_weight(double distance) {
  const double x = distance < 0 ? -distance : distance;
  return x < 1 ? 1 - x : 0;
}

/// The same in cubic convolution (Keys, 1981), whose slope at a distance of 1 is `a`.
constexpr double cubic_weight(double distance, double a) {
  const double x = distance < 0 ? -distance : distance;
  if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
  return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

/// Output place `k` is the sum of `weights[k * taps + t]` times input place `places[k * taps + t]`.
template <class T>
struct TapTable {
  std::int64_t length = 0;  ///< Of the output.
  std::int64_t taps = 0;
  const std::int64_t* places = nullptr;
  const T* weights = nullptr;
};

namespace resampling {

/// `Width` neighbouring columns of output place `k`. A fixed width lets compilers use vectors.
template <std::size_t Width, class T>
inline void blend(const TapTable<T>& table, std::int64_t taps, std::int64_t k, const T* x, std::int64_t inner,
                  T* y) {
  const std::int64_t* places = table.places + k * taps;
  const T* weights = table.weights + k * taps;
  std::array<T, Width> sums;
  const T* row = x + places[0] * inner;
  for (std::size_t c = 0; c < Width; ++c) sums[c] = weights[0] * row[c];
  for (std::int64_t t = 1; t < taps; ++t) {
    row = x + places[t] * inner;
    for (std::size_t c = 0; c < Width; ++c) sums[c] += weights[t] * row[c];
  }
  for (std::size_t c = 0; c < Width; ++c) y[c] = sums[c];
}

/// Output places from `begin` to `end` of one outer index.
template <class T>
inline void blend_places(const TapTable<T>& table, std::int64_t taps, std::int64_t begin, std::int64_t end,
                         const T* x, std::int64_t inner, T* y) {
  constexpr std::int64_t width = 4;
  if (inner == 1) {
    for (std::int64_t k = begin; k < end; ++k) blend<1>(table, taps, k, x, 1, y + k);
    return;
  }
  for (std::int64_t k = begin; k < end; ++k) {
    std::int64_t c = 0;
    for (; c + width <= inner; c += width) blend<width>(table, taps, k, x + c, inner, y + k * inner + c);
    for (; c < inner; ++c) blend<1>(table, taps, k, x + c, inner, y + k * inner + c);
  }
}

}  // namespace resampling

/// `split` describes the input.
template <class T>
void apply_resample(const AxisSplit& split, const TapTable<T>& table, const T* x, T* y, Executor& executor) {
  for_ranges(executor, split.outer * table.length, table.taps * split.inner,
             [&](std::int64_t begin, std::int64_t end, int) {
               for (std::int64_t outer = begin / table.length, first = begin % table.length;
                    outer * table.length < end; ++outer, first = 0) {
                 const std::int64_t left = end - outer * table.length;
                 const std::int64_t last = left < table.length ? left : table.length;
                 const T* source = x + outer * split.length * split.inner;
                 T* target = y + outer * table.length * split.inner;
                 if (table.taps == 2) {  // linear interpolation, whose loop over taps then unrolls
                   resampling::blend_places(table, 2, first, last, source, split.inner, target);
                 } else {
                   resampling::blend_places(table, table.taps, first, last, source, split.inner, target);
                 }
               }
             });
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels
