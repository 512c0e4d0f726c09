// The primitives on bytes in AArch64 with its dot product. bytes_portable.inl states their contracts.

#include "opkit/simd/bytes_four_lanes.inl"

// The instruction takes two signed operands.
using DotOperand = Bytes;
inline constexpr std::uint8_t dot_offset = 128;

OPKIT_ALWAYS_INLINE DotOperand unsigned_operand(Bytes x) { return x ^ dot_offset; }
OPKIT_ALWAYS_INLINE DotOperand signed_operand(Bytes x) { return x; }

OPKIT_ALWAYS_INLINE Ints dot(Ints sums, DotOperand a, DotOperand w) {
  asm(".arch_extension dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(w));
  return sums;
}

OPKIT_ALWAYS_INLINE Bytes nearest_bytes(const Vectors<quad>& x, std::int16_t zero_point) {
  const auto levels = [&](Floats low, Floats high) {
    return vqaddq_s16(vqmovn_high_s32(vqmovn_s32(nearest_ints(low)), nearest_ints(high)),
                      vdupq_n_s16(zero_point));
  };
  return vqmovun_high_s16(vqmovun_s16(levels(x[0], x[1])), levels(x[2], x[3]));
}
