// Reads dimension names that are expressions, as opkit, PyTorch and sympy write them.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <string_view>
#include <system_error>
#include <utility>

#include "opkit/core/ascii.hpp"
#include "opkit/core/function_ref.hpp"
#include "opkit/core/small_vector.hpp"
#include "opkit/symbolic/dim.hpp"

namespace opkit::detail {

constexpr bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::all_of(text.begin(), text.end(), is_word_character);
}

/// Tools that write expressions put spaces around a minus.
constexpr bool is_name(std::string_view text) {
  const auto is_name_character = [](char c) { return is_word_character(c) || c == '-'; };
  return is_identifier(text.substr(0, 1)) && std::all_of(text.begin(), text.end(), is_name_character);
}

/// Recursive descent with Python's precedence. Any fault makes the result invalid.
class ExpressionParser {
 public:
  ExpressionParser(std::string_view text, FunctionRef<Dim(std::string_view)> symbol)
      : rest_(text), symbol_(symbol) {}

  /// A size is whole, so `height/2` can only mean `height // 2`.
  Dim parse() {
    const Dim result = floor(sum());
    skip_spaces();
    return rest_.empty() && !failed_ ? result : Dim::invalid();
  }

 private:
  /// sympy spells `(h + 1) // 2` as `floor(h/2 + 1/2)`, so values are fractions until they are rounded.
  struct Ratio {
    Dim top;
    Dim bottom = 1;
  };

  static constexpr int max_depth = 200;
  static constexpr std::int64_t max_exponent = 62;

  static Dim floor(Ratio x) { return floor_divide(x.top, x.bottom); }
  static Dim ceiling(Ratio x) { return ceil_divide(x.top, x.bottom); }
  static Ratio times(Ratio a, Ratio b) { return {a.top * b.top, a.bottom * b.bottom}; }
  static Ratio negative(Ratio x) { return {-x.top, x.bottom}; }
  static Ratio over(Ratio a, Ratio b) {
    return b.bottom == 0 ? Ratio{Dim::invalid()} : times(a, {b.bottom, b.top});
  }
  static Dim whole(Ratio x) { return x.bottom == 1 ? x.top : Dim::invalid(); }
  static Dim remainder(Ratio a, Ratio b) { return modulo(whole(a), whole(b)); }

  static Ratio plus(Ratio a, Ratio b) {
    if (a.bottom == b.bottom) return {a.top + b.top, a.bottom};
    return {a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom};
  }

  Ratio fail() {
    failed_ = true;
    rest_ = {};
    return {Dim::invalid()};
  }

  void skip_spaces() {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Ratio sum() {
    for (Ratio value = term();;) {
      if (accept("+")) {
        value = plus(value, term());
      } else if (accept("-")) {
        value = plus(value, negative(term()));
      } else {
        return value;
      }
    }
  }

  Ratio term() {
    for (Ratio value = factor();;) {
      if (accept("*")) {
        value = times(value, factor());
      } else if (accept("//")) {
        value = {floor(over(value, factor()))};
      } else if (accept("/")) {
        value = over(value, factor());
      } else if (accept("%")) {
        value = {remainder(value, factor())};
      } else {
        return value;
      }
    }
  }

  /// Every cycle of the grammar passes through here.
  Ratio factor() {
    if (depth_ == max_depth) return fail();
    ++depth_;
    const Ratio value = accept("-") ? negative(factor()) : power();
    --depth_;
    return value;
  }

  Ratio power() {
    const Ratio base = primary();
    if (!accept("**")) return base;
    const std::int64_t exponent = whole(factor()).known().value_or(-1);
    if (exponent < 0 || exponent > max_exponent) return fail();
    Ratio value{1};
    for (std::int64_t k = 0; k < exponent; ++k) value = times(value, base);
    return value;
  }

  Ratio primary() {
    if (accept("(")) {
      const Ratio value = sum();
      return accept(")") ? value : fail();
    }
    const char* end = std::find_if_not(rest_.data(), rest_.data() + rest_.size(), is_word_character);
    const std::string_view word(rest_.data(), end);
    rest_.remove_prefix(word.size());
    if (is_identifier(word)) return accept("(") ? call(word) : Ratio{symbol_(word)};
    std::int64_t number = 0;
    const auto [stop, error] = std::from_chars(word.data(), end, number);
    return error == std::errc{} && stop == end ? Ratio{number} : fail();
  }

  Ratio call(std::string_view name) {
    SmallVector<Ratio, 2> arguments{sum()};
    while (accept(",")) arguments.push_back(sum());
    if (!accept(")")) return fail();

    const auto is = [&](Span<std::string_view> spellings) { return spellings.contains(name); };
    const Ratio first = arguments[0];
    if (arguments.size() == 1) {
      if (is({"floor", "FloorToInt"})) return {floor(first)};
      return is({"ceil", "ceiling", "CeilToInt"}) ? Ratio{ceiling(first)} : fail();
    }
    if (is({"min", "Min"})) return fold(min, arguments);
    if (is({"max", "Max"})) return fold(max, arguments);
    if (arguments.size() > 2) return fail();
    if (is({"broadcast"})) return fold(broadcast, arguments);
    if (is({"Mod", "PythonMod"})) return {remainder(first, arguments[1])};
    const Ratio quotient = over(first, arguments[1]);
    if (is({"FloorDiv", "CleanDiv"})) return {floor(quotient)};
    if (is({"CeilDiv"})) return {ceiling(quotient)};
    return is({"IntTrueDiv"}) ? quotient : fail();
  }

  static Ratio fold(Dim (*operation)(Dim, Dim), Span<Ratio> arguments) {
    Dim result = whole(arguments[0]);
    for (const Ratio argument : arguments.from(1)) result = operation(result, whole(argument));
    return {result};
  }

  std::string_view rest_;
  FunctionRef<Dim(std::string_view)> symbol_;
  int depth_ = 0;
  bool failed_ = false;
};

}  // namespace opkit::detail
