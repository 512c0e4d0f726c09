// Reads and writes single elements of any real or boolean type, packed or not, at any alignment.
//
// One switch per element is slow, but it compiles once: right for constants, attributes and rare types.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "opkit/core/minifloat.hpp"
#include "opkit/core/tensor_view.hpp"

namespace opkit {

static_assert(std::endian::native == std::endian::little, "opkit views little-endian weights in place");

constexpr bool is_float(DType dtype) { return dtypes::all_floats.contains(dtype); }
constexpr bool is_signed_integer(DType dtype) {
  return (dtypes::signed_ints | DType::i4 | DType::i2).contains(dtype);
}

/// Integers of any width, and booleans.
constexpr bool is_integral(DType dtype) {
  using namespace dtypes;
  return (integers | i4 | u4 | i2 | u2 | boolean).contains(dtype);
}

inline std::uint64_t read_bits(DType dtype, const void* data, std::int64_t index) {
  const auto* bytes = static_cast<const std::uint8_t*>(data);
  const int width = bits_of(dtype);
  if (width < 8) return (std::uint64_t{bytes[index * width / 8]} >> (index * width % 8)) & ((1U << width) - 1);
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes + index * size_of(dtype), to_size(size_of(dtype)));
  return bits;
}

/// Packed elements are written in ascending order: the first in each byte clears the others.
inline void write_bits(DType dtype, void* data, std::int64_t index, std::uint64_t bits) {
  auto* bytes = static_cast<std::uint8_t*>(data);
  const int width = bits_of(dtype);
  if (width >= 8) {
    std::memcpy(bytes + index * size_of(dtype), &bits, to_size(size_of(dtype)));
    return;
  }
  std::uint8_t& byte = bytes[index * width / 8];
  const std::int64_t shift = index * width % 8;
  const std::uint64_t earlier = shift == 0 ? 0 : byte;
  byte = static_cast<std::uint8_t>(earlier | ((bits & ((1U << width) - 1)) << shift));
}

/// For an integral type. A u64 keeps its bits.
inline std::int64_t read_integer(const TensorView& tensor, std::int64_t index) {
  const std::uint64_t bits = read_bits(tensor.dtype, tensor.data, index);
  if (!is_signed_integer(tensor.dtype)) return static_cast<std::int64_t>(bits);
  const int unused = 64 - bits_of(tensor.dtype);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

// These handle floats, so a source file with -ffast-math must not supply them to the others.
inline namespace OPKIT_FLAGS {

/// In place of `std::isnan`, of which the linker may keep a copy from such a file, that always says no.
template <class T>
  requires std::is_arithmetic_v<T>
constexpr bool is_nan([[maybe_unused]] T x) {
  if constexpr (std::is_floating_point_v<T>) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    return std::bit_cast<Bits>(x) << 1 > std::bit_cast<Bits>(std::numeric_limits<T>::infinity()) << 1;
  }
  return false;
}

/// For a float or integral type.
inline double read_real(const TensorView& tensor, std::int64_t index) {
  const std::uint64_t bits = read_bits(tensor.dtype, tensor.data, index);
  switch (tensor.dtype) {
    case DType::f32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case DType::f64: return std::bit_cast<double>(bits);
    case DType::u64: return static_cast<double>(bits);
    case DType::f8e8m0:
      return bits == 255 ? std::numeric_limits<double>::quiet_NaN()
                         : Minifloat::power_of_two(static_cast<int>(bits) - 127);
    default:
      if (is_float(tensor.dtype)) return Minifloat::of(tensor.dtype).decode(static_cast<std::uint32_t>(bits));
      return static_cast<double>(read_integer(tensor, index));
  }
}

/// Rounds toward zero. Unlike a cast it is defined everywhere: NaN gives 0, and the rest saturates.
constexpr std::int64_t truncate_to_integer(double number) {
  constexpr double limit = 0x1p63;
  if (is_nan(number)) return 0;
  if (number >= limit) return std::numeric_limits<std::int64_t>::max();
  if (number <= -limit) return std::numeric_limits<std::int64_t>::min();
  return static_cast<std::int64_t>(number);
}

/// For a float type other than f8e8m0, or an integral one, which takes the number truncated and wrapped.
inline void write_real(DType dtype, void* data, std::int64_t index, double number) {
  const auto encode = [&]() -> std::uint64_t {
    if (dtype == DType::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
    if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(number);
    if (dtype == DType::boolean) return number != 0 || is_nan(number) ? 1 : 0;
    if (is_float(dtype)) return Minifloat::of(dtype).encode(number);
    return static_cast<std::uint64_t>(truncate_to_integer(number));
  };
  write_bits(dtype, data, index, encode());
}

}  // namespace OPKIT_FLAGS
}  // namespace opkit
