// The primitives on bytes in AVX-512 with VNNI. bytes_portable.inl and the files that it includes state their
// contracts.

#include "opkit/simd/byte_types.inl"

OPKIT_ALWAYS_INLINE __mmask64 first_bytes(std::int64_t remaining) {
  return remaining >= vector_bytes ? ~__mmask64{} : (__mmask64{1} << remaining) - 1;
}

OPKIT_ALWAYS_INLINE Bytes load_bytes_up_to(const std::uint8_t* source, std::int64_t remaining) {
  return view_as<Bytes>(_mm512_maskz_loadu_epi8(first_bytes(remaining), source));
}

OPKIT_ALWAYS_INLINE void store_bytes_up_to(std::uint8_t* destination, Bytes x, std::int64_t remaining) {
  _mm512_mask_storeu_epi8(destination, first_bytes(remaining), view_as<__m512i>(x));
}

using DotOperand = Ints;
inline constexpr std::uint8_t dot_offset = 0;

OPKIT_ALWAYS_INLINE DotOperand unsigned_operand(Bytes x) { return view_as<Ints>(x); }
OPKIT_ALWAYS_INLINE DotOperand signed_operand(Bytes x) { return view_as<Ints>(x); }

OPKIT_ALWAYS_INLINE Ints dot(Ints sums, DotOperand a, DotOperand w) {
  asm("vpdpbusd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(a), "v"(w));
  return sums;
}

/// Packing and unpacking work within each quarter of a vector. This deals quads to the quarters, or collects
/// them.
OPKIT_ALWAYS_INLINE __m512i transpose_quads(__m512i x) {
  return view_as<__m512i>(
      __builtin_shufflevector(view_as<Ints>(x), Ints{}, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
}

OPKIT_ALWAYS_INLINE __m512i deal_quads(Bytes x) { return transpose_quads(view_as<__m512i>(x)); }

OPKIT_ALWAYS_INLINE WideBytes interleave(Bytes a, Bytes b, Bytes c, Bytes d) {
  const __m512i low_ab = _mm512_unpacklo_epi8(deal_quads(a), deal_quads(b));
  const __m512i high_ab = _mm512_unpackhi_epi8(deal_quads(a), deal_quads(b));
  const __m512i low_cd = _mm512_unpacklo_epi8(deal_quads(c), deal_quads(d));
  const __m512i high_cd = _mm512_unpackhi_epi8(deal_quads(c), deal_quads(d));
  return {view_as<Ints>(_mm512_unpacklo_epi16(low_ab, low_cd)),
          view_as<Ints>(_mm512_unpackhi_epi16(low_ab, low_cd)),
          view_as<Ints>(_mm512_unpacklo_epi16(high_ab, high_cd)),
          view_as<Ints>(_mm512_unpackhi_epi16(high_ab, high_cd))};
}

OPKIT_ALWAYS_INLINE __m512i nearest_shorts(Floats a, Floats b, std::int16_t zero_point) {
  const __m512i shorts =
      _mm512_packs_epi32(view_as<__m512i>(nearest_ints(a)), view_as<__m512i>(nearest_ints(b)));
  return _mm512_adds_epi16(shorts, _mm512_set1_epi16(zero_point));
}

OPKIT_ALWAYS_INLINE Bytes nearest_bytes(const Vectors<quad>& x, std::int16_t zero_point) {
  return view_as<Bytes>(transpose_quads(
      _mm512_packus_epi16(nearest_shorts(x[0], x[1], zero_point), nearest_shorts(x[2], x[3], zero_point))));
}

/// The entries, in low bytes, for the low bytes of `indices`. Only pairs of bytes can cross a vector without
/// VBMI.
OPKIT_ALWAYS_INLINE UnsignedShorts look_up_pairs(const std::uint8_t* table, UnsignedShorts indices) {
  std::array<Bytes, 2> halves;
#pragma GCC unroll 2
  for (Bytes& half : halves) {
    half = view_as<Bytes>(_mm512_permutex2var_epi16(view_as<__m512i>(load_bytes(table)),
                                                    view_as<__m512i>(indices >> 1),
                                                    view_as<__m512i>(load_bytes(table + vector_bytes))));
    table += 2 * vector_bytes;
  }
  const __mmask32 is_upper = _mm512_test_epi16_mask(view_as<__m512i>(indices), _mm512_set1_epi16(0x80));
  const __m512i pairs =
      _mm512_mask_blend_epi16(is_upper, view_as<__m512i>(halves[0]), view_as<__m512i>(halves[1]));
  return view_as<UnsignedShorts>(_mm512_srlv_epi16(pairs, view_as<__m512i>((indices & 1) << 3)));
}

OPKIT_ALWAYS_INLINE Bytes look_up(const std::uint8_t* table, Bytes x) {
  const auto both = view_as<UnsignedShorts>(x);
  return view_as<Bytes>((look_up_pairs(table, both) & 0xFF) | (look_up_pairs(table, both >> 8) << 8));
}

#include "opkit/simd/bytes_dot.inl"

using OptionalDot = StandardDot;
