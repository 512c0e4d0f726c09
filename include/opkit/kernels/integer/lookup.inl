// The loop of lookup.hpp.

inline void look_up_row(const std::uint8_t* table, const std::uint8_t* x, std::uint8_t* y, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += vector_bytes)
    store_bytes_up_to(y + i, look_up(table, load_bytes_up_to(x + i, count - i)), count - i);
}
