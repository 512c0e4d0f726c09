#include "cli/printing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>

#include "opkit/core/text.hpp"
#include "opkit/core/utf8.hpp"

namespace opkit::cli {
namespace {

/// Whether a terminal would act on this character instead of showing it.
bool is_control(char32_t point) {
  const auto is_in = [&](char32_t first, char32_t last) { return point >= first && point <= last; };
  const bool reorders_text = is_in(0x2028, 0x202E) || is_in(0x2066, 0x2069);
  return point < U' ' || is_in(0x7F, 0x9F) || reorders_text;
}

std::string hexadecimal(char32_t number, int digits) {
  std::array<char, 16> text{};
  std::snprintf(text.data(), text.size(), "%0*x", digits, unsigned{number});
  return text.data();
}

/// Controls become `\u001b` and stray bytes `\xff`. Within JSON, the latter's backslash is itself escaped.
std::string escape(std::string_view text, bool is_json) {
  std::string out;
  while (!text.empty()) {
    const auto point = take_utf8(text);
    if (!point) {
      out += (is_json ? "\\\\x" : "\\x") + hexadecimal(static_cast<unsigned char>(text.front()), 2);
      text.remove_prefix(1);
    } else if (is_control(*point)) {
      out += "\\u" + hexadecimal(*point, 4);
    } else {
      if (is_json && (*point == U'"' || *point == U'\\')) out += '\\';
      append_utf8(out, *point);
    }
  }
  return out;
}

std::size_t count_characters(std::string_view valid_text) {
  std::size_t count = 0;
  while (!valid_text.empty() && take_utf8(valid_text)) ++count;
  return count;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, false); }

std::string printable_lines(std::string_view text) {
  std::string out;
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    out += printable(text.substr(0, end)) + '\n';
    text.remove_prefix(end + 1);
  }
  return out + printable(text);
}

std::string section(std::string_view title, const Table& table) {
  const std::string rows = table.text();
  return rows.empty() ? rows : format("\n{}\n{}", title, rows);
}

std::string rounded(double number) {
  const bool is_long_whole = std::abs(number) >= 1e3 && std::abs(number) < 1e15;
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), is_long_whole ? "%.0f" : "%.4g", number);
  return text.data();
}

void Table::add(Span<std::string_view> cells) {
  // One very long name must not push every other row apart.
  constexpr std::size_t widest_column = 64;
  std::vector<std::string>& row = rows_.emplace_back();
  for (const std::string_view cell : cells) {
    if (widths_.size() == row.size()) widths_.push_back(0);
    std::size_t& width = widths_[row.size()];
    width = std::clamp(count_characters(row.emplace_back(printable(cell))), width, widest_column);
  }
}

std::string Table::text() const {
  constexpr std::size_t gap = 2;
  std::string out;
  for (const std::vector<std::string>& row : rows_) {
    std::string line = indent_;
    for (std::size_t column = 0; column < row.size(); ++column) {
      line += row[column];
      line.append(widths_[column] - std::min(widths_[column], count_characters(row[column])) + gap, ' ');
    }
    out += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return out;
}

Json::Json(std::string_view text) : text_('"' + escape(text, true) + '"') {}
Json::Json(std::int64_t number) : text_(format("{}", number)) {}
Json::Json(double number) : text_(std::isfinite(number) ? format("{}", number) : "null") {}

Json Json::array(Span<Json> items) {
  Json json;
  json.text_ = '[';
  for (const Json& item : items) json.text_ += (&item == items.begin() ? "" : ", ") + item.text_;
  json.text_ += ']';
  return json;
}

Json Json::object(Span<JsonMember> members) {
  Json json;
  json.text_ = '{';
  for (const JsonMember& member : members) {
    json.text_ +=
        format("{}{}: {}", &member == members.begin() ? "" : ", ", Json(member.key).text_, member.value.text_);
  }
  json.text_ += '}';
  return json;
}

}  // namespace opkit::cli
