// The primitives without intrinsics. The compiler maps them to the baseline's vectors, or to scalars.
// The contracts stated here and in four_lanes.inl hold for every target.

inline constexpr Target this_target = Target::portable;
#include "opkit/simd/types.inl"

#include "opkit/simd/four_lanes.inl"

/// a * b + c, rounded once where the target has such an instruction.
OPKIT_ALWAYS_INLINE Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }

/// A NaN in `b` comes through; one in `a` may not.
OPKIT_ALWAYS_INLINE Floats min(Floats a, Floats b) { return a < b ? a : b; }
OPKIT_ALWAYS_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }

inline Floats sqrt(Floats x) {
  return Floats{__builtin_sqrtf(x[0]), __builtin_sqrtf(x[1]), __builtin_sqrtf(x[2]), __builtin_sqrtf(x[3])};
}

/// The nearest integers, ties to even, for |x| < 2^22; otherwise unspecified.
OPKIT_ALWAYS_INLINE Ints nearest_ints(Floats x) {
  // The sum has no bits left for a fraction. Subtracting as integers keeps -ffast-math from cancelling the two.
  const Floats shifter = broadcast(0x1.8p23F);
  return as_ints(as_bits(x + shifter) - as_bits(shifter));
}

/// `nearest_ints`, as floats.
OPKIT_ALWAYS_INLINE Floats nearest(Floats x) { return to_floats(nearest_ints(x)); }

/// x * 2^n for whole n in [-126, 127]; for n = 128 it may overflow early.
OPKIT_ALWAYS_INLINE Floats scale_by_power_of_two(Floats x, Floats n) {
  return x * power_of_two(nearest_ints(n));
}

/// `lanes` half floats, rounded to even when stored. Only the other targets define these two.
Floats load_f16(const std::uint16_t* source);
void store_f16(std::uint16_t* destination, Floats x);

#include "opkit/simd/derived.inl"
