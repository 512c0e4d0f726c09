// The operands of `dot` for the targets that multiply 16-bit integers, in which no product saturates.

struct DotOperand {
  Shorts even;
  Shorts odd;
};

/// Bytes in the form that `dot` takes. Convert them once for several products.
OPKIT_ALWAYS_INLINE DotOperand unsigned_operand(Bytes x) {
  const auto pairs = view_as<UnsignedShorts>(x);
  return {view_as<Shorts>(pairs & 0xFF), view_as<Shorts>(pairs >> 8)};
}

OPKIT_ALWAYS_INLINE DotOperand signed_operand(Bytes x) {
  return {view_as<Shorts>(view_as<UnsignedShorts>(x) << 8) >> 8, view_as<Shorts>(x) >> 8};
}

/// What `dot` subtracts from each unsigned byte.
inline constexpr std::uint8_t dot_offset = 0;
