// Partial vectors of bytes, for the targets that cannot mask them.

/// Copies fewer bytes than a vector holds, as two pieces that may overlap.
template <std::int64_t Piece = vector_bytes / 2>
OPKIT_ALWAYS_INLINE void copy_few(std::uint8_t* to, const std::uint8_t* from, std::int64_t count) {
  if (count >= Piece) {
    __builtin_memcpy(to, from, Piece);
    __builtin_memcpy(to + count - Piece, from + count - Piece, Piece);
  } else if constexpr (Piece > 1) {
    copy_few<Piece / 2>(to, from, count);
  }
}

/// Touches at most `remaining` bytes. The others are zero.
OPKIT_ALWAYS_INLINE Bytes load_bytes_up_to(const std::uint8_t* source, std::int64_t remaining) {
  if (remaining >= vector_bytes) [[likely]]
    return load_bytes(source);
  // A vector that is pieced together in memory stalls its load.
  if (remaining % quad == 0)
    return view_as<Bytes>(load_first(reinterpret_cast<const float*>(source), remaining / quad));
  std::array<std::uint8_t, vector_bytes> bytes{};
  copy_few(bytes.data(), source, remaining);
  return load_bytes(bytes.data());
}

OPKIT_ALWAYS_INLINE void store_bytes_up_to(std::uint8_t* destination, Bytes x, std::int64_t remaining) {
  if (remaining >= vector_bytes) [[likely]] {
    store_bytes(destination, x);
  } else {
    const auto bytes = view_as<std::array<std::uint8_t, vector_bytes>>(x);
    copy_few(destination, bytes.data(), remaining);
  }
}
