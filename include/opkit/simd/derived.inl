// The part of the vocabulary that is written once, in terms of a target's primitives.

OPKIT_ALWAYS_INLINE Floats abs(Floats x) { return as_floats(as_bits(x) & ~sign_bit); }

/// `magnitude`, which is not negative, with the sign of `x`.
OPKIT_ALWAYS_INLINE Floats with_sign_of(Floats x, Floats magnitude) {
  return as_floats(as_bits(magnitude) | (as_bits(x) & sign_bit));
}

/// NaN stays NaN. If the bounds cross, the result is `high`.
OPKIT_ALWAYS_INLINE Floats clamp(Floats x, Floats low, Floats high) { return min(high, max(low, x)); }

/// NaN if either operand is.
OPKIT_ALWAYS_INLINE Floats min_or_nan(Floats a, Floats b) { return select(is_nan(a), a, min(a, b)); }
OPKIT_ALWAYS_INLINE Floats max_or_nan(Floats a, Floats b) { return select(is_nan(a), a, max(a, b)); }

OPKIT_ALWAYS_INLINE Floats add(Floats a, Floats b) { return a + b; }

/// As `load_first`, with `rest` in the other lanes.
OPKIT_ALWAYS_INLINE Floats load_first_or(const float* source, std::int64_t count, Floats rest) {
  return select(first_lanes(count), load_first(source, count), rest);
}

/// How many lanes a vector fills when `remaining` elements, at least one, are left.
OPKIT_ALWAYS_INLINE std::int64_t lanes_for(std::int64_t remaining) {
  return remaining < lanes ? remaining : lanes;
}

/// `load_first` and `store_first` for loops in which most vectors are whole, and `remaining` may exceed
/// `lanes`.
OPKIT_ALWAYS_INLINE Floats load_up_to(const float* source, std::int64_t remaining) {
  if (remaining >= lanes) [[likely]]
    return load(source);
  return load_first(source, remaining);
}

OPKIT_ALWAYS_INLINE void store_up_to(float* destination, Floats x, std::int64_t remaining) {
  if (remaining >= lanes) [[likely]] {
    store(destination, x);
  } else {
    store_first(destination, x, remaining);
  }
}

/// Combines all lanes, as a tree.
template <Floats (*Combine)(Floats, Floats), int Distance = lanes / 2>
OPKIT_ALWAYS_INLINE float reduce_lanes(Floats x) {
  if constexpr (Distance == 0) {
    return x[0];
  } else {
    return reduce_lanes<Combine, Distance / 2>(Combine(x, swap_lanes<Distance>(x)));
  }
}

/// With a NaN among the lanes, the minimum and maximum are unspecified.
OPKIT_ALWAYS_INLINE float sum_of_lanes(Floats x) { return reduce_lanes<add>(x); }
OPKIT_ALWAYS_INLINE float min_of_lanes(Floats x) { return reduce_lanes<min>(x); }
OPKIT_ALWAYS_INLINE float max_of_lanes(Floats x) { return reduce_lanes<max>(x); }

#include "opkit/simd/fold.inl"

#include "opkit/simd/math.inl"

#include "opkit/simd/activation.inl"
