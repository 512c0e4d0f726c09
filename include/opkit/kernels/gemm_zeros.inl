// The scans of gemm_zeros.hpp.

struct ExponentOnly {
  OPKIT_ALWAYS_INLINE Floats operator()(Floats x) const {
    return as_floats(as_bits(x) & as_bits(broadcast(infinity)));
  }
};

inline bool are_finite(const float* x, std::int64_t count) {
  // By bits, which no compiler option takes for finite.
  return __builtin_bit_cast(std::int32_t, fold_row<max>(x, count, 0, ExponentOnly{})) !=
         __builtin_bit_cast(std::int32_t, infinity);
}

/// Sets the bit of each float of the segment that is not zero in some row.
inline void mark_live(const float* const* rows, std::int64_t count, Segment segment, std::uint64_t* words,
                      std::int64_t step) {
  constexpr std::size_t height = tallest_tile(this_target, widest_tile(this_target));
  constexpr std::uint32_t whole_vector = (1U << lanes) - 1;
  std::array<const float*, height> tile;
#pragma GCC unroll 8
  for (std::size_t r = 0; r < height; ++r) tile[r] = rows[std::min(r, to_size(count - 1))];
  for (std::int64_t k = segment.begin; k < segment.end; words += step) {
    std::uint64_t word = 0;
    for (int bit = 0; bit < LiveBits::word_bits && k < segment.end; bit += lanes, k += lanes) {
      Bits any{};
#pragma GCC unroll 8
      for (const float* row : tile) any |= as_bits(load_up_to(row + k, segment.end - k));
      // The mixed bits may spell a NaN, so they are compared as an integer, without the sign.
      word |= std::uint64_t{mask_bits(equal(to_floats(as_ints(any << 1)), Floats{})) ^ whole_vector} << bit;
    }
    *words |= word;
  }
}
