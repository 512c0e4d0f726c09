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

OPKIT_ALWAYS_INLINE Floats load_f16(const std::uint16_t* source) {
  return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(source)));
}
OPKIT_ALWAYS_INLINE void store_f16(std::uint16_t* destination, Floats x) {
  vst1_u16(destination, vreinterpret_u16_f16(vcvt_f16_f32(x)));
}

#include "opkit/simd/derived.inl"
