// The primitives in AVX2 with FMA. portable.inl and four_lanes.inl state their contracts.

inline constexpr Target this_target = Target::avx2;
#include "opkit/simd/types.inl"

using Mask = Ints;

OPKIT_ALWAYS_INLINE Mask less(Floats a, Floats b) { return as_ints(_mm256_cmp_ps(a, b, _CMP_LT_OQ)); }
OPKIT_ALWAYS_INLINE Mask equal(Floats a, Floats b) { return as_ints(_mm256_cmp_ps(a, b, _CMP_EQ_OQ)); }
OPKIT_ALWAYS_INLINE Mask is_nan(Floats x) { return as_ints(_mm256_cmp_ps(x, x, _CMP_UNORD_Q)); }
OPKIT_ALWAYS_INLINE Mask first_lanes(std::int64_t count) {
  return lane_indices() < static_cast<std::int32_t>(count);
}
OPKIT_ALWAYS_INLINE std::uint32_t mask_bits(Mask mask) {
  return static_cast<std::uint32_t>(_mm256_movemask_ps(as_floats(mask)));
}

OPKIT_ALWAYS_INLINE Floats select(Mask mask, Floats if_true, Floats if_false) {
  return _mm256_blendv_ps(if_false, if_true, as_floats(mask));
}

OPKIT_ALWAYS_INLINE Floats load_first(const float* source, std::int64_t count) {
  return _mm256_maskload_ps(source, __builtin_bit_cast(__m256i, first_lanes(count)));
}

/// In pieces, since a masked store takes about twenty cycles on Zen 3.
inline void store_first(float* destination, Floats x, std::int64_t count) {
  if (count == lanes) return store(destination, x);
  __m128 rest = _mm256_castps256_ps128(x);
  if ((count & 4) != 0) {
    __builtin_memcpy(destination, &rest, 4 * sizeof(float));
    rest = _mm256_extractf128_ps(x, 1);
  }
  if ((count & 2) != 0) {
    __builtin_memcpy(destination + (count & 4), &rest, 2 * sizeof(float));
    rest = _mm_movehl_ps(rest, rest);
  }
  if ((count & 1) != 0) __builtin_memcpy(destination + count - 1, &rest, sizeof(float));
}

OPKIT_ALWAYS_INLINE Floats permute(Floats x, Ints places) {
  return _mm256_permutevar8x32_ps(x, __builtin_bit_cast(__m256i, places));
}

OPKIT_ALWAYS_INLINE Floats in_register(Floats x) {
  asm("" : "+v"(x));
  return x;
}

OPKIT_ALWAYS_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
OPKIT_ALWAYS_INLINE Floats min(Floats a, Floats b) { return _mm256_min_ps(a, b); }
OPKIT_ALWAYS_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
OPKIT_ALWAYS_INLINE Floats sqrt(Floats x) { return _mm256_sqrt_ps(x); }
OPKIT_ALWAYS_INLINE Ints nearest_ints(Floats x) { return __builtin_bit_cast(Ints, _mm256_cvtps_epi32(x)); }
OPKIT_ALWAYS_INLINE Floats nearest(Floats x) {
  return _mm256_round_ps(x, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}
OPKIT_ALWAYS_INLINE Floats scale_by_power_of_two(Floats x, Floats n) {
  return x * power_of_two(nearest_ints(n));
}

template <int Distance>
OPKIT_ALWAYS_INLINE Floats swap_lanes(Floats x) {
  constexpr int d = Distance;
  return __builtin_shufflevector(x, x, 0 ^ d, 1 ^ d, 2 ^ d, 3 ^ d, 4 ^ d, 5 ^ d, 6 ^ d, 7 ^ d);
}

OPKIT_ALWAYS_INLINE void transpose(Tile& rows) {
  // Shuffles are cheap within a half of a vector, so transpose the four quarters and then swap two of them.
  Tile quarters;
#pragma GCC unroll 2
  for (std::size_t i = 0; i < lanes; i += 4) {
    const Floats top_left = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
    const Floats top_right = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
    const Floats bottom_left = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
    const Floats bottom_right = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
    quarters[i] = _mm256_shuffle_ps(top_left, bottom_left, _MM_SHUFFLE(1, 0, 1, 0));
    quarters[i + 1] = _mm256_shuffle_ps(top_left, bottom_left, _MM_SHUFFLE(3, 2, 3, 2));
    quarters[i + 2] = _mm256_shuffle_ps(top_right, bottom_right, _MM_SHUFFLE(1, 0, 1, 0));
    quarters[i + 3] = _mm256_shuffle_ps(top_right, bottom_right, _MM_SHUFFLE(3, 2, 3, 2));
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    rows[i] = __builtin_shufflevector(quarters[i], quarters[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    rows[i + 4] = __builtin_shufflevector(quarters[i], quarters[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

OPKIT_ALWAYS_INLINE Floats load_f16(const std::uint16_t* source) {
  return _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(source)));
}
OPKIT_ALWAYS_INLINE void store_f16(std::uint16_t* destination, Floats x) {
  _mm_storeu_si128(reinterpret_cast<__m128i*>(destination), _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}

#include "opkit/simd/derived.inl"
