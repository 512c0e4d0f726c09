// The primitives on bytes without intrinsics. The contracts stated here hold for every target.

#include "opkit/simd/bytes_four_lanes.inl"

#include "opkit/simd/bytes_in_pairs.inl"

/// Adds to each lane the four products of `unsigned byte - dot_offset` and `signed byte`. Exact; sums wrap.
OPKIT_ALWAYS_INLINE Ints dot(Ints sums, const DotOperand& a, const DotOperand& w) {
  const auto add_pairs = [](Shorts x) {
    return (as_ints(view_as<Bits>(x) << 16) >> 16) + (view_as<Ints>(x) >> 16);
  };
  return wrapping_add(sums, add_pairs(a.even * w.even) + add_pairs(a.odd * w.odd));
}

/// The nearest integers, ties to even, plus `zero_point`, saturated to unsigned bytes. For |x| < 2^31.
OPKIT_ALWAYS_INLINE Bytes nearest_bytes(const Vectors<quad>& x, std::int16_t zero_point) {
  const auto zero = static_cast<float>(zero_point);
  const auto level = [&](Floats real) {
    return view_as<Bytes>(nearest_ints(clamp(real, broadcast(-zero), broadcast(UINT8_MAX - zero))) +
                          zero_point);
  };
  const auto even = [](Bytes a, Bytes b) {
    return __builtin_shufflevector(a, b, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
  };
  return even(even(level(x[0]), level(x[1])), even(level(x[2]), level(x[3])));
}

/// The entries of a table of 256 bytes.
OPKIT_ALWAYS_INLINE Bytes look_up(const std::uint8_t* table, Bytes x) {
  Bytes entries{};
#pragma GCC unroll 16
  for (int i = 0; i < vector_bytes; ++i) entries[i] = table[x[i]];
  return entries;
}

#include "opkit/simd/bytes_dot.inl"

/// A faster one with the same results, for where `has_optional_dot`.
using OptionalDot = StandardDot;
