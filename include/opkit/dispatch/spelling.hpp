// Spells numbers and parameter structs as C++ source, for firmware.
//
//   OPKIT_FIELDS(opkit::kernels::AxisSplit, outer, length, inner);  // at global scope
//   spell(split)                                                    // "{.outer = 2, .length = 10}"
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "opkit/core/dtype.hpp"
#include "opkit/core/text.hpp"

namespace opkit {

/// Empty for a type that standard C++ lacks, and for strings.
constexpr std::string_view cpp_type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return "float";
    case DType::f64: return "double";
    case DType::boolean: return "bool";
    case DType::i8: return "std::int8_t";
    case DType::u8: return "std::uint8_t";
    case DType::i16: return "std::int16_t";
    case DType::u16: return "std::uint16_t";
    case DType::i32: return "std::int32_t";
    case DType::u32: return "std::uint32_t";
    case DType::i64: return "std::int64_t";
    case DType::u64: return "std::uint64_t";
    default: return {};
  }
}

/// A struct's `type` name, the `names` of its fields, and their `values`. `OPKIT_FIELDS` specializes it.
template <class T>
struct Fields;

/// An enum's `type` name, and the `names` of its enumerators from 0 on. `OPKIT_ENUMERATORS` specializes it.
template <class T>
struct Enumerators;

inline std::string join(Span<std::string> items) {
  std::string list;
  for (const std::string& item : items) list += list.empty() ? item : ", " + item;
  return list;
}

namespace detail {

/// Of a list such as "a, b, c".
constexpr std::string_view name_at(std::string_view names, std::size_t index) {
  for (; index > 0; --index) names.remove_prefix(names.find(',') + 2);
  return names.substr(0, names.find(','));
}

inline std::string spell_struct(std::string_view names, Span<std::string> values, Span<std::string> defaults) {
  std::vector<std::string> given;
  for (std::int64_t k = 0; k < values.size(); ++k) {
    if (values[k] != defaults[k]) given.push_back(format(".{} = {}", name_at(names, to_size(k)), values[k]));
  }
  return "{" + join(given) + "}";
}

/// With the fewest digits that read back as the same number.
template <class Real>
std::string spell_real(Real number) {
  const std::string limits = format("std::numeric_limits<{}>", cpp_type_of(dtype_of<Real>));
  const std::string digits = format("{}", number);
  // The text tells, since -ffast-math makes std::isnan and std::isinf always say no.
  if (digits.ends_with("nan")) return limits + "::quiet_NaN()";
  if (digits.ends_with("inf")) return (digits.starts_with('-') ? "-" : "") + limits + "::infinity()";
  return with_point(digits) + (std::is_same_v<Real, float> ? "F" : "");
}

}  // namespace detail

/// Fields that have their default values are left out.
template <class T>
std::string spell(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    return detail::spell_real(value);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    return value == INT64_MIN ? "INT64_MIN" : format("{}", value);
  } else if constexpr (std::is_integral_v<T>) {
    return format(std::is_same_v<T, std::uint64_t> ? "{}U" : "{}", value);
  } else if constexpr (std::is_enum_v<T>) {
    return format("{}::{}", Enumerators<T>::type,
                  detail::name_at(Enumerators<T>::names, static_cast<std::size_t>(value)));
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::vector<std::string> items;
    items.reserve(value.size());
    for (const auto& item : value) items.push_back(spell(item));
    while (!items.empty() && items.back() == spell(typename T::value_type{})) items.pop_back();
    return "{{" + join(items) + "}}";
  } else {
    return detail::spell_struct(Fields<T>::names, Fields<T>::values(value), Fields<T>::values(T{}));
  }
}

template <class... Values>
std::array<std::string, sizeof...(Values)> spell_each(const Values&... values) {
  return {spell(values)...};
}

}  // namespace opkit

/// Lists every field of a struct, in order. If the struct gains one, this stops compiling.
#define OPKIT_FIELDS(Type, ...)                             \
  template <>                                               \
  struct opkit::Fields<Type> {                              \
    static constexpr std::string_view type = #Type;         \
    static constexpr std::string_view names = #__VA_ARGS__; \
    static auto values(const Type& whole) {                 \
      const auto& [__VA_ARGS__] = whole;                    \
      return spell_each(__VA_ARGS__);                       \
    }                                                       \
  }

#define OPKIT_ENUMERATORS(Type, ...)                        \
  template <>                                               \
  struct opkit::Enumerators<Type> {                         \
    static constexpr std::string_view type = #Type;         \
    static constexpr std::string_view names = #__VA_ARGS__; \
  }
