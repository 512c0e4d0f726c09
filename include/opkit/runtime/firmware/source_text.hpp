// Writes C++ that people can read. A model may name things with any bytes, and here they stay mere text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>

#include "opkit/core/elements.hpp"
#include "opkit/dispatch/spelling.hpp"

namespace opkit::detail {

/// Printable ASCII with no backslash, so that nothing can end a comment or join the next line to it.
inline std::string comment(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string line = "// ";
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_trigraph = character == '?' && line.back() == '?';
    if (byte >= ' ' && byte <= '~' && byte != '\\' && !is_trigraph) {
      line += character;
    } else {
      line += {'%', digits[byte / digits.size()], digits[byte % digits.size()]};
    }
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line;
}

/// One line of a list in a message.
inline std::string list_item(std::string text) {
  std::replace(text.begin(), text.end(), '\n', ' ');
  return "\n  " + text;
}

/// The letters and digits of `name`, with single underscores between their runs.
inline std::string words_of(std::string_view name) {
  constexpr std::size_t longest = 48;
  std::string words;
  bool has_gap = false;
  for (const char c : name.substr(name.size() - std::min(name.size(), longest))) {
    const bool is_kept = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
    if (is_kept && has_gap && !words.empty()) words += '_';
    if (is_kept) words += c;
    has_gap = !is_kept;
  }
  return words;
}

/// Hands out identifiers, each once. The prefix keeps them apart from keywords and macros.
class Identifiers {
 public:
  std::string make(std::string_view prefix, std::string_view name) {
    const std::string words = words_of(name);
    std::string identifier = format(words.empty() ? "{}" : "{}_{}", prefix, words);
    while (!taken_.insert(identifier).second) identifier += format("_{}", taken_.size());
    return identifier;
  }

 private:
  std::unordered_set<std::string> taken_;
};

/// Just after the next comma that is not among a template's arguments, or the end.
inline std::size_t next_break(std::string_view code, std::size_t start) {
  for (int depth = 0; start < code.size(); ++start) {
    depth += code[start] == '<' ? 1 : code[start] == '>' ? -1 : 0;
    if (depth == 0 && code.substr(start).starts_with(", ")) return start + 1;
  }
  return code.size();
}

/// Breaks code after commas, into lines that start `indent` spaces in and go on four further.
inline std::string wrapped(std::string_view code, std::size_t indent) {
  constexpr std::size_t width = 112;
  std::string text(indent, ' ');
  std::size_t line_start = 0;
  for (std::size_t start = 0; start < code.size();) {
    const std::size_t stop = next_break(code, start);
    const std::string_view piece = code.substr(start, stop - start);
    if (start > 0 && text.size() - line_start + piece.size() >= width) {
      line_start = text.size() + 1;
      text.append("\n").append(indent + 4, ' ');
    } else if (start > 0) {
      text += ' ';
    }
    text += piece;
    start = stop + 1;
  }
  return text + '\n';
}

/// The tensor's type has a `cpp_type_of`.
inline std::string spell_elements(const TensorView& tensor) {
  std::string list;
  for (std::int64_t k = 0, size = tensor.size(); k < size; ++k) {
    if (k > 0) list += ", ";
    switch (tensor.dtype) {
      case DType::f32: list += spell(tensor.at<float>(k)); break;
      case DType::f64: list += spell(tensor.at<double>(k)); break;
      case DType::u64: list += spell(tensor.at<std::uint64_t>(k)); break;
      case DType::boolean: list += spell(read_integer(tensor, k) != 0); break;
      default: list += spell(read_integer(tensor, k));
    }
  }
  return "{" + list + "}";
}

}  // namespace opkit::detail
