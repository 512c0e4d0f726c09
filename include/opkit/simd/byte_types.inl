// Vectors of bytes, and what the compiler's vector extension does well with them on every target.

using simd::quad;
inline constexpr std::int64_t vector_bytes = lanes * quad;

using Bytes [[gnu::vector_size(vector_bytes)]] = std::uint8_t;
using Shorts [[gnu::vector_size(vector_bytes)]] = std::int16_t;
using UnsignedShorts [[gnu::vector_size(vector_bytes)]] = std::uint16_t;

/// One integer for each byte of a vector, in order.
using WideBytes = std::array<Ints, quad>;

/// The same bits as another vector type.
template <class To, class From>
OPKIT_ALWAYS_INLINE To view_as(From x) {
  return __builtin_bit_cast(To, x);
}

OPKIT_ALWAYS_INLINE Bytes load_bytes(const void* source) {
  return view_as<Bytes>(load(static_cast<const float*>(source)));
}

OPKIT_ALWAYS_INLINE void store_bytes(void* destination, Bytes x) {
  store(static_cast<float*>(destination), view_as<Floats>(x));
}

OPKIT_ALWAYS_INLINE Bytes broadcast_byte(std::uint8_t value) { return value - Bytes{}; }

/// The four bytes at any address, in every lane.
OPKIT_ALWAYS_INLINE Bytes broadcast_quad(const std::uint8_t* source) {
  std::int32_t bytes = 0;
  __builtin_memcpy(&bytes, source, sizeof bytes);
  return view_as<Bytes>(broadcast_int(bytes));
}

OPKIT_ALWAYS_INLINE Bytes clamp_bytes(Bytes x, Bytes low, Bytes high) {
  const Bytes raised = x > low ? x : low;
  return raised < high ? raised : high;
}

OPKIT_ALWAYS_INLINE Bytes max_bytes(Bytes a, Bytes b) { return a > b ? a : b; }

/// Wraps around.
OPKIT_ALWAYS_INLINE Ints wrapping_add(Ints a, Ints b) { return as_ints(as_bits(a) + as_bits(b)); }
