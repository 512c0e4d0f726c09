// The primitives in AArch64 Advanced SIMD. portable.inl states their contracts.

inline constexpr Target this_target = Target::neon;
#include "opkit/simd/types.inl"

#include "opkit/simd/four_lanes.inl"

OPKIT_ALWAYS_INLINE Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
OPKIT_ALWAYS_INLINE Floats min(Floats a, Floats b) { return vminq_f32(a, b); }
OPKIT_ALWAYS_INLINE Floats max(Floats a, Floats b) { return vmaxq_f32(a, b); }
OPKIT_ALWAYS_INLINE Floats sqrt(Floats x) { return vsqrtq_f32(x); }
OPKIT_ALWAYS_INLINE Ints nearest_ints(Floats x) { return vcvtnq_s32_f32(x); }
OPKIT_ALWAYS_INLINE Floats nearest(Floats x) { return vrndnq_f32(x); }
OPKIT_ALWAYS_INLINE Floats scale_by_power_of_two(Floats x, Floats n) {
  return x * power_of_two(nearest_ints(n));
}

#include "opkit/simd/derived.inl"
