// Finds the largest or the smallest elements along an axis.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "opkit/kernels/axis_split.hpp"
#include "opkit/kernels/reference/functions.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

struct ExtremeParams {
  AxisSplit split;  ///< Its length is not 0.
  bool largest = true;
  bool prefers_last = false;
};

template <class T>
std::int64_t extreme_of_line(const ExtremeParams& params, const T* line) {
  std::int64_t best = 0;
  T record = *line;
  for (std::int64_t k = 1; k < params.split.length; ++k) {
    const T x = line[k * params.split.inner];
    if ((params.largest ? x > record : x < record) || (params.prefers_last && x == record)) {
      best = k;
      record = x;
    }
  }
  return best;
}

template <class T>
void find_extremes(const ExtremeParams& params, const T* x, std::int64_t* indices) {
  for (std::int64_t line = 0; line < params.split.outer * params.split.inner; ++line)
    indices[line] = extreme_of_line(params, x + params.split.line_start(line));
}

/// Marks the extreme of each line with 1, and the rest with 0.
template <class T>
void mark_extremes(const ExtremeParams& params, const T* x, T* y) {
  const auto [outer, length, inner] = params.split;
  for (std::int64_t line = 0; line < outer * inner; ++line) {
    const std::int64_t first = params.split.line_start(line);
    const std::int64_t best = extreme_of_line(params, x + first);
    for (std::int64_t k = 0; k < length; ++k) y[first + k * inner] = k == best ? 1 : 0;
  }
}

/// Integers that are ordered as the elements are, with NaN on top. One sort then serves every type.
template <class T>
std::uint64_t order_key(T x) {
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (fn::is_nan(x)) return UINT64_MAX;
    const std::uint64_t magnitude = std::bit_cast<std::uint64_t>(static_cast<double>(x)) & ~top_bit;
    return x < 0 ? top_bit - magnitude : top_bit + magnitude;
  } else {
    return static_cast<std::uint64_t>(x) ^ (std::is_signed_v<T> ? top_bit : 0);
  }
}

struct Ranked {
  std::uint64_t key;
  std::int64_t index;

  friend bool operator<(Ranked a, Ranked b) { return a.key != b.key ? a.key < b.key : a.index < b.index; }
};

struct TopParams {
  AxisSplit split;
  std::int64_t k = 0;
  bool largest = true;
};

/// Leaves the first k of a line in `ranked`, in order. Candidates are thinned out to k now and then, after
/// which one comparison with the last of those turns most elements away.
template <class T>
void rank_top(const TopParams& params, const T* line, Ranked* ranked) {
  const auto [split, wanted, largest] = params;
  const std::int64_t room = 2 * wanted + 32;
  std::int64_t count = 0;
  bool has_bar = false;
  T bar{};
  for (std::int64_t k = 0; k < split.length; ++k) {
    const T x = line[k * split.inner];
    if (has_bar && (largest ? x <= bar : x >= bar)) continue;
    ranked[count++] = {largest ? ~order_key(x) : order_key(x), k};
    if (count < room) continue;
    std::nth_element(ranked, ranked + wanted, ranked + count);
    count = wanted;
    has_bar = true;
    bar = line[ranked[wanted].index * split.inner];
  }
  std::sort(ranked, ranked + count);
}

/// The same for a k of a few, by insertion.
template <class T>
void rank_few(const TopParams& params, const T* line, Ranked* ranked) {
  const auto [split, wanted, largest] = params;
  T bar{};
  for (std::int64_t k = 0; k < split.length; ++k) {
    const T x = line[k * split.inner];
    if (k >= wanted && (largest ? x <= bar : x >= bar)) continue;
    const Ranked candidate{largest ? ~order_key(x) : order_key(x), k};
    std::int64_t place = std::min(k, wanted);
    for (; place > 0 && candidate.key < ranked[place - 1].key; --place) ranked[place] = ranked[place - 1];
    ranked[place] = candidate;
    bar = line[ranked[std::min(k, wanted - 1)].index * split.inner];
  }
}

/// `scratch` has room for one line.
template <class T>
void find_top(const TopParams& params, const T* x, T* values, std::int64_t* indices, Ranked* scratch) {
  const auto [outer, length, inner] = params.split;
  constexpr std::int64_t few = 16;
  const AxisSplit results{outer, params.k, inner};
  for (std::int64_t line = 0; line < outer * inner; ++line) {
    const T* source = x + params.split.line_start(line);
    (params.k > 0 && params.k <= few ? rank_few<T> : rank_top<T>)(params, source, scratch);
    for (std::int64_t k = 0, at = results.line_start(line); k < params.k; ++k, at += inner) {
      indices[at] = scratch[k].index;
      values[at] = source[scratch[k].index * inner];
    }
  }
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
