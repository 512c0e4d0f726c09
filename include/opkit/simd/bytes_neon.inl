// The primitives on bytes in AArch64 with its dot product. bytes_portable.inl states their contracts.

#include "opkit/simd/bytes_four_lanes.inl"

// The instruction takes two signed operands.
using DotOperand = Bytes;
inline constexpr std::uint8_t dot_offset = 128;

OPKIT_ALWAYS_INLINE DotOperand unsigned_operand(Bytes x) { return x ^ dot_offset; }
OPKIT_ALWAYS_INLINE DotOperand signed_operand(Bytes x) { return x; }

/// SDOT, by its encoding: to accept the mnemonic, the GNU assembler would need a new `.arch` for the whole
/// file.
OPKIT_ALWAYS_INLINE Ints dot(Ints sums, DotOperand a, DotOperand w) {
  asm(".ifndef .Lopkit_v0\n"
      ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
      ".set .Lopkit_v\\n, \\n\n"
      ".endr\n"
      ".endif\n"
      ".inst 0x4e809400 | .Lopkit_%0 | (.Lopkit_%1 << 5) | (.Lopkit_%2 << 16)"
      : "+w"(sums)
      : "w"(a), "w"(w));
  return sums;
}

OPKIT_ALWAYS_INLINE Bytes nearest_bytes(const Vectors<quad>& x, std::int16_t zero_point) {
  const auto levels = [&](Floats low, Floats high) {
    return vqaddq_s16(vqmovn_high_s32(vqmovn_s32(nearest_ints(low)), nearest_ints(high)),
                      vdupq_n_s16(zero_point));
  };
  return vqmovun_high_s16(vqmovun_s16(levels(x[0], x[1])), levels(x[2], x[3]));
}

OPKIT_ALWAYS_INLINE Bytes look_up(const std::uint8_t* table, Bytes x) {
  // An index beyond the 64 entries that one instruction reaches leaves its lane as it was.
  constexpr std::uint8_t reach = 64;
  Bytes entries{};
#pragma GCC unroll 4
  for (int part = 0; part < 4; ++part, table += reach, x -= reach)
    entries = vqtbx4q_u8(entries, vld1q_u8_x4(table), x);
  return entries;
}

#include "opkit/simd/bytes_dot.inl"

using OptionalDot = StandardDot;
