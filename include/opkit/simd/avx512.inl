// The primitives in AVX-512. portable.inl and four_lanes.inl state their contracts.

inline constexpr Target this_target = Target::avx512;
#include "opkit/simd/types.inl"

using Mask = __mmask16;

// GCC 12 wrongly warns of an uninitialized value inside many unmasked intrinsics. This mask costs nothing.
inline constexpr Mask all_lanes = 0xFFFF;

OPKIT_ALWAYS_INLINE Mask less(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ); }
OPKIT_ALWAYS_INLINE Mask equal(Floats a, Floats b) { return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ); }
OPKIT_ALWAYS_INLINE Mask is_nan(Floats x) { return _mm512_cmp_ps_mask(x, x, _CMP_UNORD_Q); }
OPKIT_ALWAYS_INLINE Mask first_lanes(std::int64_t count) { return static_cast<Mask>((1U << count) - 1); }
OPKIT_ALWAYS_INLINE std::uint32_t mask_bits(Mask mask) { return mask; }

OPKIT_ALWAYS_INLINE Floats select(Mask mask, Floats if_true, Floats if_false) {
  return _mm512_mask_blend_ps(mask, if_false, if_true);
}

OPKIT_ALWAYS_INLINE Floats load_first(const float* source, std::int64_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), source);
}

OPKIT_ALWAYS_INLINE void store_first(float* destination, Floats x, std::int64_t count) {
  _mm512_mask_storeu_ps(destination, first_lanes(count), x);
}

OPKIT_ALWAYS_INLINE Floats permute(Floats x, Ints places) {
  return _mm512_maskz_permutexvar_ps(all_lanes, __builtin_bit_cast(__m512i, places), x);
}

OPKIT_ALWAYS_INLINE Floats in_register(Floats x) {
  asm("" : "+v"(x));
  return x;
}

OPKIT_ALWAYS_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
OPKIT_ALWAYS_INLINE Floats min(Floats a, Floats b) { return _mm512_maskz_min_ps(all_lanes, a, b); }
OPKIT_ALWAYS_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(all_lanes, a, b); }
OPKIT_ALWAYS_INLINE Floats sqrt(Floats x) { return _mm512_maskz_sqrt_ps(all_lanes, x); }
OPKIT_ALWAYS_INLINE Ints nearest_ints(Floats x) {
  return __builtin_bit_cast(Ints, _mm512_maskz_cvtps_epi32(all_lanes, x));
}
OPKIT_ALWAYS_INLINE Floats nearest(Floats x) {
  return _mm512_maskz_roundscale_ps(all_lanes, x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
OPKIT_ALWAYS_INLINE Floats scale_by_power_of_two(Floats x, Floats n) {
  return _mm512_maskz_scalef_ps(all_lanes, x, n);
}

template <int Distance>
OPKIT_ALWAYS_INLINE Floats swap_lanes(Floats x) {
  constexpr int d = Distance;
  return __builtin_shufflevector(x, x, 0 ^ d, 1 ^ d, 2 ^ d, 3 ^ d, 4 ^ d, 5 ^ d, 6 ^ d, 7 ^ d, 8 ^ d, 9 ^ d,
                                 10 ^ d, 11 ^ d, 12 ^ d, 13 ^ d, 14 ^ d, 15 ^ d);
}

OPKIT_ALWAYS_INLINE void transpose(Tile& rows) {
  // A perfect shuffle rotates the eight bits of an element's index by one, so four swap its row and column.
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {
    Tile shuffled;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      const Floats a = rows[i];
      const Floats b = rows[i + lanes / 2];
      shuffled[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      shuffled[2 * i + 1] =
          __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < lanes; ++i) rows[i] = shuffled[i];
  }
}

OPKIT_ALWAYS_INLINE Floats load_f16(const std::uint16_t* source) {
  return _mm512_maskz_cvtph_ps(all_lanes, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(source)));
}
OPKIT_ALWAYS_INLINE void store_f16(std::uint16_t* destination, Floats x) {
  _mm256_storeu_si256(reinterpret_cast<__m256i*>(destination),
                      _mm512_maskz_cvtps_ph(all_lanes, x, _MM_FROUND_TO_NEAREST_INT));
}

#include "opkit/simd/derived.inl"
