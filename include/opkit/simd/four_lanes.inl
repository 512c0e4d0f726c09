// The primitives that the two targets of four lanes, portable and NEON, have in common.

/// One truth value per lane. Its representation differs between targets; it has `&` and `|`.
using Mask = Ints;

/// Both are false for NaN.
OPKIT_ALWAYS_INLINE Mask less(Floats a, Floats b) { return a < b; }
OPKIT_ALWAYS_INLINE Mask equal(Floats a, Floats b) { return a == b; }

OPKIT_ALWAYS_INLINE Mask is_nan(Floats x) {
  return as_ints(as_bits(x) & ~sign_bit) > as_ints(broadcast(infinity));
}

/// True in the first `count` lanes. Here and below, `count` is in [0, lanes].
OPKIT_ALWAYS_INLINE Mask first_lanes(std::int64_t count) {
  return lane_indices() < static_cast<std::int32_t>(count);
}

/// Bit `i` is the truth of lane `i`.
OPKIT_ALWAYS_INLINE std::uint32_t mask_bits(Mask mask) {
  const Bits bits = as_bits(mask) & Bits{1, 2, 4, 8};
  return bits[0] | bits[1] | bits[2] | bits[3];
}

OPKIT_ALWAYS_INLINE Floats select(Mask mask, Floats if_true, Floats if_false) {
  return as_floats((mask & as_ints(if_true)) | (~mask & as_ints(if_false)));
}

/// Touches only `count` floats, at any alignment. The other lanes are zero.
inline Floats load_first(const float* source, std::int64_t count) {
  if (count == lanes) return load(source);
  return Floats{count > 0 ? load_one(source) : 0, count > 1 ? load_one(source + 1) : 0,
                count > 2 ? load_one(source + 2) : 0, 0};
}

inline void store_first(float* destination, Floats x, std::int64_t count) {
  if (count > 0) destination[0] = x[0];
  if (count > 1) destination[1] = x[1];
  if (count > 2) destination[2] = x[2];
  if (count > 3) destination[3] = x[3];
}

/// `x`. On x86 it keeps GCC from repeating the load of `x` in every instruction that uses it.
OPKIT_ALWAYS_INLINE Floats in_register(Floats x) { return x; }

/// Lane `i` of the result is lane `places[i] % lanes` of `x`. Fast only on the wider targets.
OPKIT_ALWAYS_INLINE Floats permute(Floats x, Ints places) {
  places &= lanes - 1;
  return Floats{x[places[0]], x[places[1]], x[places[2]], x[places[3]]};
}

/// Lane `i` of the result is lane `i ^ Distance` of `x`; the distance is a power of two.
template <int Distance>
OPKIT_ALWAYS_INLINE Floats swap_lanes(Floats x) {
  return __builtin_shufflevector(x, x, 0 ^ Distance, 1 ^ Distance, 2 ^ Distance, 3 ^ Distance);
}

OPKIT_ALWAYS_INLINE void transpose(Tile& rows) {
  const Floats top_left = __builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5);
  const Floats top_right = __builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7);
  const Floats bottom_left = __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5);
  const Floats bottom_right = __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7);
  rows[0] = __builtin_shufflevector(top_left, bottom_left, 0, 1, 4, 5);
  rows[1] = __builtin_shufflevector(top_left, bottom_left, 2, 3, 6, 7);
  rows[2] = __builtin_shufflevector(top_right, bottom_right, 0, 1, 4, 5);
  rows[3] = __builtin_shufflevector(top_right, bottom_right, 2, 3, 6, 7);
}
