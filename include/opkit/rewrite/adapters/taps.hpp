// What the adapters that interpolate share: a sample is a weighted sum of the pixels around it, its taps.
#pragma once

#include <cstdint>

#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

/// One of the taps of every sample. Its members broadcast against each other, and any may be absent.
struct Tap {
  Term place{};
  Term weight{};
  Term is_inside{};  ///< Where it is not, the pixel counts as zero.

  /// For a whole `place` on an axis of `size`, both floats.
  static Tap at(Term place, Term weight, Term size) {
    const Term nearest = clamped(place, 0, size - 1);
    return {cast(nearest, i64), weight, is_equal(place, nearest)};
  }

  Term weigh(Term pixels) const {
    if (is_inside) pixels = where(is_inside, pixels, 0);
    return weight ? pixels * weight : pixels;
  }
};

/// Every pair of a tap of the earlier axes and a tap of the next one, with its place in those axes flattened.
inline SmallVector<Tap> combined(Span<Tap> outer_taps, Span<Tap> inner_taps, Term inner_size) {
  SmallVector<Tap> taps;
  for (const Tap& outer : outer_taps) {
    const Term start = outer.place ? outer.place * inner_size : Term();
    for (const Tap& inner : inner_taps) {
      taps.push_back({sum_of(start, inner.place), outer.weight ? outer.weight * inner.weight : inner.weight,
                      both(outer.is_inside, inner.is_inside)});
    }
  }
  return taps;
}

// Keys's cubic kernel with the coefficient `a`, at distances up to 1 and from 1 to 2.

inline Term inner_cubic(Term t, double a) { return (t * (a + 2) - (a + 3)) * t * t + 1; }
inline Term outer_cubic(Term t, double a) { return (((t - 5) * t + 8) * t - 4) * a; }

}  // namespace opkit::adapters
