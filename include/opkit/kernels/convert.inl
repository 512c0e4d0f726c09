// The loops of kernels/convert.hpp, once per target. Most are plain loops over blocks, which compilers
// vectorise. Each converts the first elements and returns how many; the reference kernel does the rest.

inline constexpr std::int64_t conversion_block = 64;

template <class From, auto Convert>
std::int64_t convert_blocks(const std::byte* x, std::byte* y, std::int64_t count) {
  using To = decltype(Convert(From{}));
  const auto* sources = reinterpret_cast<const From*>(x);
  std::int64_t first = 0;
  for (; first + conversion_block <= count; first += conversion_block) {
    std::array<To, conversion_block> results;
    for (std::int64_t k = 0; k < conversion_block; ++k) results[to_size(k)] = Convert(sources[first + k]);
    std::memcpy(y + to_size(first) * sizeof(To), results.data(), sizeof results);
  }
  return first;
}

template <class From, class To>
OPKIT_ALWAYS_INLINE To number_to(From x) {
  return static_cast<To>(x);
}

/// From a flag, or to one. Flags are handled as bytes, of which any but 0 is true.
template <class From, class To>
OPKIT_ALWAYS_INLINE To truth_to(From x) {
  return static_cast<To>(x != 0 ? 1 : 0);
}

OPKIT_ALWAYS_INLINE std::uint8_t float_to_flag(float x) {
  return truth_to<std::uint32_t, std::uint8_t>(__builtin_bit_cast(std::uint32_t, x) & ~sign_bit);
}
OPKIT_ALWAYS_INLINE std::uint16_t float_to_f16(float x) {
  return reference::halves::to_f16(__builtin_bit_cast(std::uint32_t, x));
}
OPKIT_ALWAYS_INLINE std::uint16_t float_to_bf16(float x) {
  return reference::halves::to_bf16(__builtin_bit_cast(std::uint32_t, x));
}

template <class To>
OPKIT_ALWAYS_INLINE To float_to_integer(float x) {
  return static_cast<To>(static_cast<std::int32_t>(x));
}

/// Stops at a block with an element that 32 bits do not hold.
template <class To>
std::int64_t truncate_blocks(const std::byte* x, std::byte* y, std::int64_t count) {
  std::int64_t first = 0;
  for (; first + conversion_block <= count; first += conversion_block) {
    const std::byte* block = x + to_size(first) * sizeof(float);
    Floats largest{};
    for (std::int64_t k = 0; k < conversion_block; k += lanes)
      largest = max_or_nan(largest, abs(load(reinterpret_cast<const float*>(block) + k)));
    if (max_of_lanes(select(is_nan(largest), broadcast(infinity), largest)) >= 0x1p31F) break;
    convert_blocks<float, float_to_integer<To>>(block, y + to_size(first) * sizeof(To), conversion_block);
  }
  return first;
}

inline std::int64_t widen_f16(const std::byte* x, std::byte* y, std::int64_t count) {
  if constexpr (this_target == simd::Target::portable) {
    return convert_blocks<std::uint16_t, reference::halves::from_f16>(x, y, count);
  } else {
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes)
      store(reinterpret_cast<float*>(y) + i, load_f16(reinterpret_cast<const std::uint16_t*>(x) + i));
    return i;
  }
}

inline std::int64_t narrow_to_f16(const std::byte* x, std::byte* y, std::int64_t count) {
  if constexpr (this_target == simd::Target::portable) {
    return convert_blocks<float, float_to_f16>(x, y, count);
  } else {
    const Floats plain_nan = broadcast(std::numeric_limits<float>::quiet_NaN());  // payloads are dropped
    std::int64_t i = 0;
    for (; i + lanes <= count; i += lanes) {
      const Floats numbers = load(reinterpret_cast<const float*>(x) + i);
      store_f16(reinterpret_cast<std::uint16_t*>(y) + i,
                select(is_nan(numbers), with_sign_of(numbers, plain_nan), numbers));
    }
    return i;
  }
}

using Conversion = std::int64_t (*)(const std::byte*, std::byte*, std::int64_t);

inline Conversion conversion_from_floats(DType to) {
  if (to == DType::f16) return narrow_to_f16;
  if (to == DType::bf16) return convert_blocks<float, float_to_bf16>;
  if (to == DType::i64) return truncate_blocks<std::int64_t>;
  if (to == DType::i32) return truncate_blocks<std::int32_t>;
  if (to == DType::u8) return truncate_blocks<std::uint8_t>;
  return convert_blocks<float, float_to_flag>;
}

inline Conversion conversion_to_floats(DType from) {
  if (from == DType::f16) return widen_f16;
  if (from == DType::bf16) return convert_blocks<std::uint16_t, reference::halves::from_bf16>;
  if (from == DType::i64) return convert_blocks<std::int64_t, number_to<std::int64_t, float>>;
  if (from == DType::i32) return convert_blocks<std::int32_t, number_to<std::int32_t, float>>;
  if (from == DType::i8) return convert_blocks<std::int8_t, number_to<std::int8_t, float>>;
  if (from == DType::u8) return convert_blocks<std::uint8_t, number_to<std::uint8_t, float>>;
  return convert_blocks<std::uint8_t, truth_to<std::uint8_t, float>>;
}

inline Conversion conversion_of(DType from, DType to) {
  if (from == DType::f32) return conversion_from_floats(to);
  if (to == DType::f32) return conversion_to_floats(from);
  if (to == DType::i32) return convert_blocks<std::int64_t, number_to<std::int64_t, std::int32_t>>;
  if (to == DType::boolean) return convert_blocks<std::int64_t, truth_to<std::int64_t, std::uint8_t>>;
  if (from == DType::i32) return convert_blocks<std::int32_t, number_to<std::int32_t, std::int64_t>>;
  return convert_blocks<std::uint8_t, truth_to<std::uint8_t, std::int64_t>>;
}
