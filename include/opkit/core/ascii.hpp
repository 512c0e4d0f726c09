// Classes of characters, whatever the locale.
#pragma once

namespace opkit::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_ascii_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_word_character(char c) { return is_digit(c) || is_ascii_letter(c) || c == '_'; }

}  // namespace opkit::detail
