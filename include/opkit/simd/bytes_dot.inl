// The target's dot product as a type, for a kernel that is also compiled for `OptionalDot`.

struct StandardDot {
  using Operand = DotOperand;

  OPKIT_ALWAYS_INLINE static Operand inputs(Bytes x) { return unsigned_operand(x); }
  OPKIT_ALWAYS_INLINE static Operand weights(Bytes x) { return signed_operand(x); }
  OPKIT_ALWAYS_INLINE static Ints add(Ints sums, const Operand& a, const Operand& w) { return dot(sums, a, w); }
};
