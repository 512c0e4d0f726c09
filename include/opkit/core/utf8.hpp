// Between code points and UTF-8, which is how ONNX holds text.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace opkit {
namespace detail::io {

inline constexpr int utf8_tail_bits = 6;
inline constexpr char32_t utf8_tail_mask = 0x3F;
inline constexpr char32_t utf8_tail_mark = 0x80;

/// How many bytes encode this code point; 0 for a surrogate, or past the last one.
constexpr int utf8_length(char32_t point) {
  if (point < 0x80) return 1;
  if (point < 0x800) return 2;
  if (point >= 0xD800 && point < 0xE000) return 0;
  if (point < 0x10000) return 3;
  return point < 0x110000 ? 4 : 0;
}

}  // namespace detail::io

/// False if `point` is not a character.
inline bool append_utf8(std::string& text, char32_t point) {
  using namespace detail::io;
  const int length = utf8_length(point);
  if (length == 0) return false;
  const char32_t length_mark = length == 1 ? 0 : 0xFF00U >> length;  // as many high ones as there are bytes
  int shift = utf8_tail_bits * (length - 1);
  text += static_cast<char>(length_mark | point >> shift);
  while (shift > 0) {
    shift -= utf8_tail_bits;
    text += static_cast<char>(utf8_tail_mark | (point >> shift & utf8_tail_mask));
  }
  return true;
}

/// Removes the first character of `text`, which is not empty. If that is malformed, removes nothing.
inline std::optional<char32_t> take_utf8(std::string_view& text) {
  using namespace detail::io;
  const auto head = static_cast<std::uint8_t>(text.front());
  const int ones = std::countl_one(head);
  const int length = ones == 0 ? 1 : ones;
  if (ones == 1 || length > std::ssize(text)) return std::nullopt;

  char32_t point = head & (0x7FU >> ones);
  for (const char byte : text.substr(1, static_cast<std::size_t>(length - 1))) {
    const char32_t tail = static_cast<std::uint8_t>(byte);
    if ((tail & ~utf8_tail_mask) != utf8_tail_mark) return std::nullopt;
    point = point << utf8_tail_bits | (tail & utf8_tail_mask);
  }
  if (utf8_length(point) != length) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(length));
  return point;
}

}  // namespace opkit
