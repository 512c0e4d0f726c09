// Element types, sets of them, and their link to C++ types.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "opkit/core/integer.hpp"

namespace opkit {

/// Numbered as in ONNX's `TensorProto.DataType`. Types narrower than a byte are packed, lowest bits first.
/// A `string` element is a `std::string_view`.
enum class DType : std::uint8_t {
  undefined,
  f32,
  u8,
  i8,
  u16,
  i16,
  i32,
  i64,
  string,
  boolean,
  f16,
  f64,
  u32,
  u64,
  c64,
  c128,
  bf16,
  f8e4m3fn,
  f8e4m3fnuz,
  f8e5m2,
  f8e5m2fnuz,
  u4,
  i4,
  f4e2m1,
  f8e8m0,
  u2,
  i2,
};

inline constexpr int dtype_count = static_cast<int>(DType::i2) + 1;

namespace detail {

struct DTypeFacts {
  std::string_view name;
  int bits;
};

inline constexpr std::array<DTypeFacts, dtype_count> dtype_facts{{
    {"?", 0},          {"f32", 32},   {"u8", 8},
    {"i8", 8},         {"u16", 16},   {"i16", 16},
    {"i32", 32},       {"i64", 64},   {"string", 8 * sizeof(std::string_view)},
    {"bool", 8},       {"f16", 16},   {"f64", 64},
    {"u32", 32},       {"u64", 64},   {"c64", 64},
    {"c128", 128},     {"bf16", 16},  {"f8e4m3fn", 8},
    {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8},
    {"u4", 4},         {"i4", 4},     {"f4e2m1", 4},
    {"f8e8m0", 8},     {"u2", 2},     {"i2", 2},
}};

}  // namespace detail

constexpr std::string_view to_string(DType dtype) {
  return detail::dtype_facts[static_cast<std::size_t>(dtype)].name;
}
constexpr int bits_of(DType dtype) { return detail::dtype_facts[static_cast<std::size_t>(dtype)].bits; }

/// Bytes in one element; 0 for the packed types.
constexpr int size_of(DType dtype) { return bits_of(dtype) / 8; }
constexpr std::int64_t byte_size(DType dtype, std::int64_t count) {
  return ceil_divide(count * bits_of(dtype), 8);
}

/// The type that ONNX gives this number, if any.
constexpr std::optional<DType> dtype_from_onnx(std::int64_t number) {
  if (number < 0 || number >= dtype_count) return std::nullopt;
  return static_cast<DType>(number);
}

/// Written as `f32 | f64`, or `numbers - bf16`.
class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(DType dtype) : bits_(std::uint32_t{1} << static_cast<int>(dtype)) {}

  static constexpr DTypeSet every() { return DTypeSet(((std::uint32_t{1} << dtype_count) - 1) & ~1U); }

  constexpr bool contains(DType dtype) const { return (bits_ & DTypeSet(dtype).bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool operator==(const DTypeSet&) const = default;

  /// The member of a set of one.
  constexpr std::optional<DType> only() const {
    if (!std::has_single_bit(bits_)) return std::nullopt;
    return static_cast<DType>(std::countr_zero(bits_));
  }

  friend constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) { return DTypeSet(a.bits_ | b.bits_); }
  friend constexpr DTypeSet operator-(DTypeSet a, DTypeSet b) { return DTypeSet(a.bits_ & ~b.bits_); }

 private:
  constexpr explicit DTypeSet(std::uint32_t bits) : bits_(bits) {}

  std::uint32_t bits_ = 0;
};

constexpr DTypeSet operator|(DType a, DType b) { return DTypeSet(a) | DTypeSet(b); }

/// `using namespace opkit::dtypes;` lets you write `f32` and `floats`.
namespace dtypes {

using enum DType;

inline constexpr DTypeSet floats = f16 | f32 | f64;  ///< The IEEE ones; ONNX admits `bf16` op by op.
inline constexpr DTypeSet float8s = f8e4m3fn | f8e4m3fnuz | f8e5m2 | f8e5m2fnuz;
inline constexpr DTypeSet all_floats = floats | bf16 | float8s | f8e8m0 | f4e2m1;
inline constexpr DTypeSet signed_ints = i8 | i16 | i32 | i64;
inline constexpr DTypeSet unsigned_ints = u8 | u16 | u32 | u64;
inline constexpr DTypeSet integers = signed_ints | unsigned_ints;
inline constexpr DTypeSet wide_ints = i32 | i64 | u32 | u64;
inline constexpr DTypeSet indices = i32 | i64;
inline constexpr DTypeSet numbers = floats | integers;
inline constexpr DTypeSet packed = u4 | i4 | f4e2m1 | u2 | i2;
inline constexpr DTypeSet classic = numbers | boolean | string | c64 | c128;  ///< All that opset 1 had.

}  // namespace dtypes

/// The element type that holds a C++ `T`.
template <class T>
inline constexpr DType dtype_of = [] {
  using enum DType;
  if (std::is_same_v<T, bool>) return boolean;
  if (std::is_same_v<T, float>) return f32;
  if (std::is_same_v<T, double>) return f64;
  if (std::is_same_v<T, std::string_view>) return string;
  if (!std::is_integral_v<T>) return undefined;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? i8 : u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? i16 : u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? i32 : u32;
  return std::is_signed_v<T> ? i64 : u64;
}();

template <class T>
concept Element = dtype_of<T> != DType::undefined;

/// C++ element types that a piece of code is instantiated for.
///
///   Elements<float, double>::select(dtype, [&]<class T>() { relu<T>(...); });
template <Element... Ts>
struct Elements {
  static constexpr DTypeSet set = (DTypeSet() | ... | dtype_of<Ts>);

  /// Calls `body.operator()<T>()` for the `T` that is `dtype`, which must be in `set`, and returns its result.
  template <class Body>
  static constexpr decltype(auto) select(DType dtype, const Body& body) {
    return select_among<Body, Ts...>(dtype, body);
  }

 private:
  template <class Body, class First, class... Rest>
  static constexpr decltype(auto) select_among([[maybe_unused]] DType dtype, const Body& body) {
    if constexpr (sizeof...(Rest) > 0) {
      if (dtype != dtype_of<First>) return select_among<Body, Rest...>(dtype, body);
    }
    return body.template operator()<First>();
  }
};

}  // namespace opkit
