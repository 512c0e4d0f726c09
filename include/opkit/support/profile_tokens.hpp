// Splits the text of a profile into tokens, and says where in it a fault lies.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "opkit/core/ascii.hpp"
#include "opkit/support/profile.hpp"

namespace opkit::detail::support {

/// A statement ends with its line, unless that ends in a comma or within brackets.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) {
    if (text_.starts_with(byte_order_mark)) text_.remove_prefix(byte_order_mark.size());
    take();
  }

  /// A word, a number, a quoted string, a sign, "\n", or nothing at the end.
  std::string_view peek() const { return token_; }
  std::size_t offset() const { return start_; }
  bool at_end() const { return token_.empty(); }
  bool at_word() const { return !at_end() && is_word_letter(token_[0]); }

  std::string_view take() {
    const std::string_view taken = token_;
    if (taken == "(" || taken == "[") ++open_brackets_;
    if (taken == ")" || taken == "]") --open_brackets_;
    start_ += taken.size();
    skip_blanks(taken == "," || open_brackets_ > 0);
    token_ = text_.substr(start_, token_length(text_.substr(start_)));
    return taken;
  }

  bool take_if(std::string_view wanted) {
    if (token_ != wanted) return false;
    take();
    return true;
  }

  Status expect(std::string_view wanted) {
    return take_if(wanted) ? Status() : unexpected(format("\"{}\"", wanted));
  }

  Result<std::string_view> take_word(std::string_view expected) {
    if (!at_word()) return unexpected(expected);
    return take();
  }

  Status unexpected(std::string_view expected) const {
    const std::string found = at_end() || token_ == "\n" ? "the end of the line" : format("\"{}\"", token_);
    return located(invalid("found {}, expected {}", found, expected), start_);
  }

  /// Columns count characters, from 1.
  Status located(const Status& outcome, std::size_t offset) const {
    if (outcome) return {};
    const std::string_view before = text_.substr(0, offset);
    const std::string_view line = before.substr(before.rfind('\n') + 1);
    const auto column = std::ssize(line) - std::count_if(line.begin(), line.end(), continues_character) + 1;
    return outcome.within(
        format("line {}, column {}", std::count(before.begin(), before.end(), '\n') + 1, column));
  }

 private:
  static constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

  static bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }
  static bool is_word_letter(char c) { return is_word_character(c) || c == '.'; }

  void skip_blanks(bool and_line_ends) {
    while (start_ < text_.size()) {
      const char next = text_[start_];
      if (next == '#') {
        start_ = std::min(text_.find('\n', start_), text_.size());
      } else if (next == ' ' || next == '\t' || next == '\r' || (next == '\n' && and_line_ends)) {
        ++start_;
      } else {
        return;
      }
    }
  }

  static std::size_t token_length(std::string_view rest) {
    if (rest.empty()) return 0;
    if (rest[0] == '"') {
      const std::size_t end = rest.find_first_of("\"\n", 1);
      return end != std::string_view::npos && rest[end] == '"' ? end + 1 : 1;
    }
    if (rest.size() > 1 && rest[1] == '=' && std::string_view("=!<>").find(rest[0]) != std::string_view::npos)
      return 2;
    const auto continues = [&](std::size_t k) {
      if (!is_word_letter(rest[0])) return continues_character(rest[k]);
      const bool signs_exponent = is_digit(rest[0]) && rest[k - 1] == 'e' && (rest[k] == '-' || rest[k] == '+');
      return is_word_letter(rest[k]) || signs_exponent;
    };
    std::size_t length = 1;
    while (length < rest.size() && continues(length)) ++length;
    return length;
  }

  std::string_view text_;
  std::string_view token_;
  std::size_t start_ = 0;
  std::int64_t open_brackets_ = 0;
};

}  // namespace opkit::detail::support
