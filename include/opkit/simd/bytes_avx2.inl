// The primitives on bytes in AVX2. bytes_portable.inl and bytes_four_lanes.inl state their contracts.

#include "opkit/simd/byte_types.inl"

#include "opkit/simd/bytes_in_pairs.inl"
#include "opkit/simd/bytes_unmasked.inl"

OPKIT_ALWAYS_INLINE Ints dot(Ints sums, const DotOperand& a, const DotOperand& w) {
  const __m256i even = _mm256_madd_epi16(view_as<__m256i>(a.even), view_as<__m256i>(w.even));
  const __m256i odd = _mm256_madd_epi16(view_as<__m256i>(a.odd), view_as<__m256i>(w.odd));
  return as_ints(in_register(as_floats(wrapping_add(sums, view_as<Ints>(even) + view_as<Ints>(odd)))));
}

// Packing and unpacking work within each half of a vector, so quads are dealt to the halves, and collected
// again.

OPKIT_ALWAYS_INLINE __m256i deal_quads(Bytes x) {
  return view_as<__m256i>(__builtin_shufflevector(view_as<Ints>(x), Ints{}, 0, 2, 4, 6, 1, 3, 5, 7));
}

OPKIT_ALWAYS_INLINE Bytes collect_quads(__m256i x) {
  return view_as<Bytes>(__builtin_shufflevector(view_as<Ints>(x), Ints{}, 0, 4, 1, 5, 2, 6, 3, 7));
}

OPKIT_ALWAYS_INLINE WideBytes interleave(Bytes a, Bytes b, Bytes c, Bytes d) {
  const __m256i low_ab = _mm256_unpacklo_epi8(deal_quads(a), deal_quads(b));
  const __m256i high_ab = _mm256_unpackhi_epi8(deal_quads(a), deal_quads(b));
  const __m256i low_cd = _mm256_unpacklo_epi8(deal_quads(c), deal_quads(d));
  const __m256i high_cd = _mm256_unpackhi_epi8(deal_quads(c), deal_quads(d));
  return {view_as<Ints>(_mm256_unpacklo_epi16(low_ab, low_cd)),
          view_as<Ints>(_mm256_unpackhi_epi16(low_ab, low_cd)),
          view_as<Ints>(_mm256_unpacklo_epi16(high_ab, high_cd)),
          view_as<Ints>(_mm256_unpackhi_epi16(high_ab, high_cd))};
}

OPKIT_ALWAYS_INLINE __m256i nearest_shorts(Floats a, Floats b, std::int16_t zero_point) {
  return _mm256_adds_epi16(_mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b)),
                           _mm256_set1_epi16(zero_point));
}

OPKIT_ALWAYS_INLINE Bytes nearest_bytes(const Vectors<quad>& x, std::int16_t zero_point) {
  return collect_quads(
      _mm256_packus_epi16(nearest_shorts(x[0], x[1], zero_point), nearest_shorts(x[2], x[3], zero_point)));
}

OPKIT_ALWAYS_INLINE Bytes look_up(const std::uint8_t* table, Bytes x) {
  // A shuffle reaches 16 entries, and gives zero where the top bit is set: as the addition does from 16 on.
  constexpr std::uint8_t reach = 16;
  const __m256i guard = _mm256_set1_epi8(0x80 - reach);
  __m256i entries{};
#pragma GCC unroll 16
  for (int part = 0; part < reach; ++part, table += reach, x -= reach) {
    const __m256i row = _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table)));
    entries |= _mm256_shuffle_epi8(row, _mm256_adds_epu8(view_as<__m256i>(x), guard));
  }
  return view_as<Bytes>(entries);
}

// Only AVX2 has what follows, which sums products of bytes in 16 bits.

/// The sum of each two neighbouring products of an unsigned and a signed byte, saturated.
OPKIT_ALWAYS_INLINE Shorts multiply_pairs(Bytes a, Bytes w) {
  return view_as<Shorts>(_mm256_maddubs_epi16(view_as<__m256i>(a), view_as<__m256i>(w)));
}

/// Adds to each lane its two halves of `x`, times `factor`.
OPKIT_ALWAYS_INLINE Ints add_pairs(Ints sums, Shorts x, std::int16_t factor) {
  const __m256i pairs = _mm256_madd_epi16(view_as<__m256i>(x), _mm256_set1_epi16(factor));
  return wrapping_add(sums, view_as<Ints>(pairs));
}

OPKIT_ALWAYS_INLINE UnsignedShorts max_shorts(UnsignedShorts a, UnsignedShorts b) { return a > b ? a : b; }

OPKIT_ALWAYS_INLINE UnsignedShorts saturating_add(UnsignedShorts a, UnsignedShorts b) {
  return view_as<UnsignedShorts>(_mm256_adds_epu16(view_as<__m256i>(a), view_as<__m256i>(b)));
}

/// The sum of each eight bytes, in the even lanes.
OPKIT_ALWAYS_INLINE Ints sum_octets(Bytes x) {
  return view_as<Ints>(_mm256_sad_epu8(view_as<__m256i>(x), _mm256_setzero_si256()));
}

/// A bit for each eight bytes, set where they differ.
OPKIT_ALWAYS_INLINE unsigned differing_octets(Bytes a, Bytes b) {
  const __m256i same = _mm256_cmpeq_epi64(view_as<__m256i>(a), view_as<__m256i>(b));
  return static_cast<unsigned>(_mm256_movemask_pd(view_as<__m256d>(same))) ^ 0xFU;
}

#include "opkit/simd/bytes_dot.inl"

struct OptionalDot {
  using Operand = Ints;

  OPKIT_ALWAYS_INLINE static Operand inputs(Bytes x) { return view_as<Ints>(x); }
  OPKIT_ALWAYS_INLINE static Operand weights(Bytes x) { return view_as<Ints>(x); }
  OPKIT_ALWAYS_INLINE static Ints add(Ints sums, Operand a, Operand w) {
    asm("%{vex%} vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+x"(sums) : "x"(a), "x"(w));
    return sums;
  }
};
