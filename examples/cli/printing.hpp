// Text for terminals and JSON. A model may name things with any bytes, and here they stay mere text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/span.hpp"

namespace opkit::cli {

/// Spells out control characters, marks that reorder text, and bytes that are not UTF-8.
std::string printable(std::string_view text);

/// The same, but line ends stay.
std::string printable_lines(std::string_view text);

/// To four significant digits, or more if it is a larger whole number.
std::string rounded(double number);

/// Rows of printable cells, in aligned columns.
class Table {
 public:
  explicit Table(std::string_view indent = {}) : indent_(indent) {}

  void add(Span<std::string_view> cells);
  std::string text() const;

 private:
  std::string indent_;
  std::vector<std::vector<std::string>> rows_;
  std::vector<std::size_t> widths_;
};

/// After a blank line and its title; nothing if it has no rows.
std::string section(std::string_view title, const Table& table);

struct JsonMember;

/// A JSON value, already spelled: `Json::object({{"name", name}, {"sizes", Json::array(sizes)}})`.
class Json {
 public:
  Json() : text_("null") {}
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(std::int64_t number);
  Json(int number) : Json(std::int64_t{number}) {}
  Json(double number);  ///< Null unless finite.

  static Json array(Span<Json> items);
  static Json integers(Span<std::int64_t> numbers) {
    return array(std::vector<Json>(numbers.begin(), numbers.end()));
  }
  static Json object(Span<JsonMember> members);

  std::string line() const { return text_ + '\n'; }

 private:
  std::string text_;
};

struct JsonMember {
  std::string_view key;
  Json value;
};

}  // namespace opkit::cli
