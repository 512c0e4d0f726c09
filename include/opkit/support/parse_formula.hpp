// Reads the test of a rule, by precedence climbing over the table of forms.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

#include "opkit/support/formula.hpp"
#include "opkit/support/profile_tokens.hpp"

namespace opkit::detail::support {

class FormulaParser {
 public:
  explicit FormulaParser(Tokens& tokens) : tokens_(tokens) {}

  Result<Formula> parse(Level level = Level::guard) {
    const int outer_depth = depth_;
    OPKIT_TRY(deepen());
    OPKIT_TRY_ASSIGN(Formula left, parse_prefixed());
    for (std::optional<Form> form; (form = infix_at(level));) {
      if (*form != Form::conjunction && *form != Form::disjunction) OPKIT_TRY(deepen());
      if (tokens_.take() == "not") OPKIT_TRY(tokens_.expect("in"));
      OPKIT_TRY_ASSIGN(Formula right, parse(tighter(facts_of(*form).level)));
      left = combined(*form, std::move(left), std::move(right));
    }
    depth_ = outer_depth;
    return left;
  }

 private:
  static constexpr int max_depth = 48;

  Status deepen() {
    if (++depth_ <= max_depth) return {};
    return tokens_.located(error(ErrorCode::limit, "the test nests more than {} deep", max_depth),
                           tokens_.offset());
  }

  static std::optional<Form> form_named(std::string_view name) {
    for (std::size_t k = 0; k < forms.size() && !name.empty(); ++k) {
      if (forms[k].name == name) return static_cast<Form>(k);
    }
    return std::nullopt;
  }

  std::optional<Form> infix_at(Level level) const {
    const std::optional<Form> form = tokens_.peek() == "not" ? Form::not_in : form_named(tokens_.peek());
    return form && facts_of(*form).level >= level && facts_of(*form).level != Level::atom ? form : std::nullopt;
  }

  Result<Formula> parse_prefixed() {
    const std::size_t offset = tokens_.offset();
    if (tokens_.take_if("not")) {
      OPKIT_TRY_ASSIGN(Formula test, parse(Level::negation));
      return combined(Form::negation, std::move(test));
    }
    if (tokens_.take_if("-")) {
      OPKIT_TRY_ASSIGN(Formula number, parse(Level::atom));
      if (number.form != Form::integer && number.form != Form::real)
        return combined(Form::subtract, {.offset = offset}, std::move(number));
      number.integer = -number.integer;
      number.real = -number.real;
      return number;
    }
    OPKIT_TRY_ASSIGN(Formula atom, parse_atom());
    atom.offset = offset;
    if (!tokens_.take_if("[")) return atom;
    OPKIT_TRY_ASSIGN(Formula index, parse());
    OPKIT_TRY(tokens_.expect("]"));
    return combined(Form::element, std::move(atom), std::move(index));
  }

  Result<Formula> parse_atom() {
    if (tokens_.take_if("[")) return parse_arguments(Form::list, "]");
    if (tokens_.take_if("@")) return parse_attribute(Form::attribute);
    if (tokens_.take_if("(")) return closed(parse());
    if (std::optional<Formula> simple = literal(tokens_.peek())) {
      tokens_.take();
      return *std::move(simple);
    }
    const std::optional<Form> form = form_named(tokens_.peek());
    if (!form || facts_of(*form).level != Level::atom)
      return tokens_.unexpected(
          "a number, a \"string\", an element type, an operand, an @attribute or a function");
    tokens_.take();
    if (facts_of(*form).parameters[0] == Sort::none && !names_attribute(*form)) return Formula{*form};
    OPKIT_TRY(tokens_.expect("("));
    return names_attribute(*form) ? closed(parse_attribute(*form)) : parse_arguments(*form, ")");
  }

  Result<Formula> closed(Result<Formula> inner) {
    if (inner) OPKIT_TRY(tokens_.expect(")"));
    return inner;
  }

  Result<Formula> parse_attribute(Form form) {
    OPKIT_TRY_ASSIGN(const std::string_view name, tokens_.take_word("the name of an attribute"));
    return Formula{.form = form, .text = std::string(name)};
  }

  Result<Formula> parse_arguments(Form form, std::string_view closer) {
    Formula whole{form};
    while (!tokens_.take_if(closer)) {
      if (!whole.arguments.empty() && !tokens_.take_if(","))
        return tokens_.unexpected(format("\",\" or \"{}\"", closer));
      OPKIT_TRY_ASSIGN(Formula argument, parse());
      whole.arguments.push_back(std::move(argument));
    }
    return whole;
  }

  template <class Number>
  static std::optional<Number> number_after(std::string_view prefix, std::string_view word) {
    if (!word.starts_with(prefix) || word.size() == prefix.size() || !is_digit(word[prefix.size()]))
      return std::nullopt;
    Number number = 0;
    const auto [end, fault] = std::from_chars(word.data() + prefix.size(), word.data() + word.size(), number);
    return fault == std::errc() && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
  }

  static std::optional<Formula> literal(std::string_view word) {
    if (word.size() >= 2 && word[0] == '"')
      return Formula{.form = Form::text, .text = std::string(word.substr(1, word.size() - 2))};
    if (const auto k = number_after<std::int64_t>("", word)) return Formula{.integer = *k};
    if (const auto x = number_after<float>("", word)) return Formula{.form = Form::real, .real = *x};
    if (const auto k = number_after<std::int64_t>("in", word))
      return Formula{.form = Form::input, .integer = *k};
    if (const auto k = number_after<std::int64_t>("out", word))
      return Formula{.form = Form::output, .integer = *k};
    for (int number = 1; number < dtype_count; ++number) {
      if (opkit::to_string(static_cast<DType>(number)) == word)
        return Formula{.form = Form::element_type, .integer = number};
    }
    return std::nullopt;
  }

  Tokens& tokens_;
  int depth_ = 0;
};

}  // namespace opkit::detail::support
