// Converts between any two real or boolean element types. The output may be the input.
//
// Elements pass through a short buffer of f64, i64 or u64, whichever holds them exactly. So each type needs a
// loop or two of its own, and only the halves have loops for a pair.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "opkit/core/elements.hpp"
#include "opkit/kernels/reference/functions.hpp"
#include "opkit/kernels/reference/halves.hpp"

namespace opkit::inline OPKIT_FLAGS::kernels::reference {

enum class PowerRounding : std::uint8_t { up, down, nearest };

struct CastParams {
  std::int64_t count = 0;
  DType from = DType::undefined;
  DType to = DType::undefined;
  bool saturate = true;                        ///< For the 8-bit floats.
  PowerRounding rounding = PowerRounding::up;  ///< For `f8e8m0`.
};

/// `f8e8m0` holds the powers of two from 2^-127 to 2^127, and NaN. The sign is dropped.
inline std::uint8_t encode_power_of_two(double number, PowerRounding rounding, bool saturate) {
  constexpr int bias = 127;
  constexpr std::uint8_t nan = 255;
  if (fn::is_nan(number)) return nan;
  const double magnitude = std::fabs(number);
  const double held = std::clamp(magnitude, Minifloat::power_of_two(-bias), Minifloat::power_of_two(bias));
  if (held != magnitude && !saturate) return nan;

  int exponent = 0;
  const double mantissa = 2 * std::frexp(held, &exponent);
  const bool rounds_up =
      rounding == PowerRounding::up ? mantissa > 1 : rounding == PowerRounding::nearest && mantissa >= 1.5;
  return static_cast<std::uint8_t>(exponent - 1 + bias + (rounds_up ? 1 : 0));
}

/// Wraps to a narrower integer. A float is truncated first.
template <class To, class From>
To convert_element(From x) {
  if constexpr (std::is_same_v<To, bool>) {
    return x != 0 || is_nan(x);
  } else if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    const bool needs_all_bits = std::is_same_v<To, std::uint64_t> && x >= 0x1p63 && x < 0x1p64;
    return needs_all_bits ? static_cast<To>(x) : static_cast<To>(truncate_to_integer(x));
  } else {
    return static_cast<To>(x);
  }
}

/// One run of elements on its way from one type to another.
template <class Wide>
class CastBuffer {
 public:
  static constexpr std::int64_t capacity = 128;

  CastBuffer(std::int64_t first, std::int64_t count) : first_(first), count_(count) {}

  void load(DType dtype, const void* x) {
    if constexpr (std::is_floating_point_v<Wide>) {
      if (dtype == DType::f32) return load_from<float>(x);
      if (dtype == DType::f64) return load_from<double>(x);
    } else {
      if (NativeIntegers::set.contains(dtype))
        return NativeIntegers::select(dtype, [&]<class T>() { load_from<Stored<T>>(x); });
    }
    const TensorView tensor(dtype, {}, x);
    for (std::int64_t k = 0; k < count_; ++k) {
      if constexpr (std::is_floating_point_v<Wide>) {
        data()[k] = read_real(tensor, first_ + k);
      } else {
        data()[k] = static_cast<Wide>(read_integer(tensor, first_ + k));
      }
    }
  }

  void store(const CastParams& params, void* y) {
    if (params.to == DType::f32) return store_as<float>(y);
    if (params.to == DType::f64) return store_as<double>(y);
    if (NativeIntegers::set.contains(params.to))
      return NativeIntegers::select(params.to, [&]<class T>() { store_as<T>(y); });
    for (std::int64_t k = 0; k < count_; ++k) write_bits(params.to, y, first_ + k, encode(params, data()[k]));
  }

  Wide* data() { return elements_.data(); }

 private:
  using NativeIntegers = Elements<std::int64_t, std::int32_t, bool, std::uint8_t, std::int8_t, std::uint16_t,
                                  std::int16_t, std::uint32_t>;

  template <class T>
  void load_from(const void* x) {
    const T* source = static_cast<const T*>(x) + first_;
    for (std::int64_t k = 0, count = count_; k < count; ++k) data()[k] = static_cast<Wide>(source[k]);
  }

  template <class T>
  void store_as(void* y) {
    T* target = static_cast<T*>(y) + first_;
    for (std::int64_t k = 0, count = count_; k < count; ++k) target[k] = convert_element<T>(data()[k]);
  }

  static std::uint64_t encode(const CastParams& params, Wide x) {
    if (!is_float(params.to)) return convert_element<std::uint64_t>(x);
    const auto real = static_cast<double>(x);
    if (params.to == DType::f8e8m0) return encode_power_of_two(real, params.rounding, params.saturate);
    return Minifloat::of(params.to).encode(real, params.saturate && dtypes::float8s.contains(params.to));
  }

  std::int64_t first_;
  std::int64_t count_;
  std::array<Wide, capacity> elements_;
};

template <class Wide>
void cast_through(const CastParams& params, const void* x, void* y) {
  constexpr std::int64_t capacity = CastBuffer<Wide>::capacity;
  for (std::int64_t first = 0; first < params.count; first += capacity) {
    CastBuffer<Wide> buffer(first, std::min(capacity, params.count - first));
    buffer.load(params.from, x);
    buffer.store(params, y);
  }
}

inline void cast_elements(const CastParams& params, const void* x, void* y) {
  using enum DType;
  const auto is = [&](DType from, DType to) { return params.from == from && params.to == to; };
  if (is(f16, f32)) return convert_bits<std::uint16_t, halves::from_f16>(params.count, x, y);
  if (is(f32, f16)) return convert_bits<std::uint32_t, halves::to_f16>(params.count, x, y);
  if (is(bf16, f32)) return convert_bits<std::uint16_t, halves::from_bf16>(params.count, x, y);
  if (is(f32, bf16)) return convert_bits<std::uint32_t, halves::to_bf16>(params.count, x, y);
  if (is_float(params.from)) return cast_through<double>(params, x, y);
  if (params.from == DType::u64) return cast_through<std::uint64_t>(params, x, y);
  cast_through<std::int64_t>(params, x, y);
}

}  // namespace opkit::inline OPKIT_FLAGS::kernels::reference
