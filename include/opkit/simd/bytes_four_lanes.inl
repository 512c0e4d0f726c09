// The primitives on bytes that portable and NEON have in common.

#include "opkit/simd/byte_types.inl"

#include "opkit/simd/bytes_unmasked.inl"

/// Integer `i` of the result holds byte `i` of each operand, in their order.
OPKIT_ALWAYS_INLINE WideBytes interleave(Bytes a, Bytes b, Bytes c, Bytes d) {
  const auto low = [](Bytes x, Bytes y) {
    return __builtin_shufflevector(x, y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  };
  const auto high = [](Bytes x, Bytes y) {
    return __builtin_shufflevector(x, y, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  };
  return {view_as<Ints>(low(low(a, c), low(b, d))), view_as<Ints>(high(low(a, c), low(b, d))),
          view_as<Ints>(low(high(a, c), high(b, d))), view_as<Ints>(high(high(a, c), high(b, d)))};
}
