// The vector types of `this_target`, and what the compiler's vector extension does well on every target.

inline constexpr int lanes = lanes_of(this_target);
inline constexpr int registers = registers_of(this_target);

/// These have `+ - * /` (a scalar operand is broadcast) and `v[lane]`; the integers also `& | ^ << >>`.
/// `Floats{}` is zero. Compare with `less` and `equal`, not with operators.
using Floats [[gnu::vector_size(lanes * sizeof(float))]] = float;
using Ints [[gnu::vector_size(lanes * sizeof(float))]] = std::int32_t;
using Bits [[gnu::vector_size(lanes * sizeof(float))]] = std::uint32_t;

/// `Count` vectors that are meant to stay in registers.
template <int Count>
using Vectors = std::array<Floats, static_cast<std::size_t>(Count)>;

/// A square of floats, a row to a vector.
using Tile = Vectors<lanes>;

/// A vector at any address, over memory of any type.
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Floats floats;
};

OPKIT_ALWAYS_INLINE Floats load(const float* source) {
  return reinterpret_cast<const Unaligned*>(source)->floats;
}
OPKIT_ALWAYS_INLINE void store(float* destination, Floats x) {
  reinterpret_cast<Unaligned*>(destination)->floats = x;
}

/// One float at any address.
OPKIT_ALWAYS_INLINE float load_one(const void* source) {
  float value = 0;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}

// Subtracting zero, unlike adding it, keeps the sign of -0, so the compiler drops the subtraction.
OPKIT_ALWAYS_INLINE Floats broadcast(float value) { return value - Floats{}; }
OPKIT_ALWAYS_INLINE Ints broadcast_int(std::int32_t value) { return value - Ints{}; }

/// The same bits as another type.
OPKIT_ALWAYS_INLINE Bits as_bits(Floats x) { return __builtin_bit_cast(Bits, x); }
OPKIT_ALWAYS_INLINE Bits as_bits(Ints x) { return __builtin_bit_cast(Bits, x); }
OPKIT_ALWAYS_INLINE Ints as_ints(Floats x) { return __builtin_bit_cast(Ints, x); }
OPKIT_ALWAYS_INLINE Ints as_ints(Bits x) { return __builtin_bit_cast(Ints, x); }
OPKIT_ALWAYS_INLINE Floats as_floats(Bits x) { return __builtin_bit_cast(Floats, x); }
OPKIT_ALWAYS_INLINE Floats as_floats(Ints x) { return __builtin_bit_cast(Floats, x); }

/// The same values as floats.
OPKIT_ALWAYS_INLINE Floats to_floats(Ints x) { return __builtin_convertvector(x, Floats); }

OPKIT_ALWAYS_INLINE Ints load(const std::int32_t* source) {
  return as_ints(load(reinterpret_cast<const float*>(source)));
}
OPKIT_ALWAYS_INLINE void store(std::int32_t* destination, Ints x) {
  store(reinterpret_cast<float*>(destination), as_floats(x));
}

/// 0, 1, 2...
OPKIT_ALWAYS_INLINE Ints lane_indices() {
  static constexpr std::array<std::int32_t, 16> indices{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(indices.data());
}

/// Asks for the cache line of an address, which need not be valid, in the nearest cache or in the second.
OPKIT_ALWAYS_INLINE void prefetch(const void* address) { __builtin_prefetch(address, 0, 3); }
OPKIT_ALWAYS_INLINE void prefetch_to_l2(const void* address) { __builtin_prefetch(address, 0, 2); }

/// Hides how an integer or a pointer was computed. In unrolled code GCC otherwise precomputes every address and
/// test that derives from it, runs out of registers, and reloads them all from the stack.
template <class T>
OPKIT_ALWAYS_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

// The format of a float.
inline constexpr int mantissa_bits = 23;
inline constexpr int exponent_bias = 127;
inline constexpr std::uint32_t sign_bit = 0x8000'0000;
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// 2^n for n in [-126, 127].
OPKIT_ALWAYS_INLINE Floats power_of_two(Ints n) {
  return as_floats((as_bits(n) + exponent_bias) << mantissa_bits);
}
