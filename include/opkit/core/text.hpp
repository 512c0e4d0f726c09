// Builds messages: `format("input {} has shape {}", 1, shape)`.
//
// A type becomes printable by a `to_string` function beside it. Lists of printable things print as `[a, b]`.
#pragma once

#include <array>
#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

#include "opkit/core/span.hpp"

namespace opkit {
namespace detail {

template <class T>
void append_text(std::string& out, const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    out += value;
  } else if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_arithmetic_v<T>) {
    std::array<char, 32> digits{};
    out.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  } else if constexpr (requires { value.begin(); }) {
    std::string_view separator;
    out += '[';
    for (const auto& element : value) {
      out += separator;
      append_text(out, element);
      separator = ", ";
    }
    out += ']';
  } else {
    out += to_string(value);
  }
}

/// One argument of a message, with its type erased so that the formatting compiles once.
class FormatArgument {
 public:
  template <class T>
  explicit FormatArgument(const T& value) : value_(&value), append_(&append_as<T>) {}

  void append_to(std::string& out) const { append_(out, value_); }

 private:
  template <class T>
  static void append_as(std::string& out, const void* value) {
    append_text(out, *static_cast<const T*>(value));
  }

  const void* value_;
  void (*append_)(std::string&, const void*);
};

OPKIT_NOINLINE inline std::string format_erased(std::string_view pattern, Span<FormatArgument> arguments) {
  std::string out;
  for (const FormatArgument& argument : arguments) {
    const std::size_t gap = pattern.find("{}");
    if (gap == std::string_view::npos) break;
    out += pattern.substr(0, gap);
    argument.append_to(out);
    pattern.remove_prefix(gap + 2);
  }
  return out += pattern;
}

struct Formatter {
  template <class... Args>
  std::string operator()(std::string_view pattern, const Args&... arguments) const {
    return format_erased(pattern, {FormatArgument(arguments)...});
  }
};

}  // namespace detail

/// Replaces each `{}` of `pattern` with the next argument. It is an object, so that an argument of a standard
/// type cannot bring `std::format` into the call and make it ambiguous.
inline constexpr detail::Formatter format{};

/// The digits of a real number, in a form that is not read back as an integer.
inline std::string with_point(const std::string& digits) {
  return digits.find_first_not_of("-0123456789") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace opkit
