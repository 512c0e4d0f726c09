// Writes expressions as a person would, in Python's syntax: products are factored again, `%` is recognised, and
// the order is alphabetical, so that the text does not depend on the order in which things were built.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/symbolic/parse.hpp"
#include "opkit/symbolic/solve.hpp"

namespace opkit::detail {

class Printer {
 public:
  static std::string print(const Polynomial& p) { return text_of(p).text; }

  static std::string print(const Condition& condition) {
    const auto [p, relation] = solve(constraint_of(condition));
    if (p.variable_terms().empty() || !(-p).is_valid()) {
      return compared(print(Polynomial(condition.left)), condition.relation,
                      print(Polynomial(condition.right)));
    }
    if (relation != Relation::at_most) {
      if (const auto text = print_congruence(p, relation)) return *text;
    }
    // `b * s == b * t` reads better than `b * (s - t) == 0`.
    const bool is_pair =
        p.terms().size() == 2 && p.constant() == 0 && !find_remainder(without_factor(p, common_factor(p)));
    const Sum sum = is_pair ? term_by_term(p) : sum_of(p);
    Sum left;
    Sum right;
    for (const Summand& summand : sum.summands)
      (summand.coefficient > 0 ? left : right).summands.push_back(summand);
    for (Summand& summand : right.summands) summand.coefficient = -summand.coefficient;
    if (relation != Relation::at_most && sum.constant > 0 && !left.summands.empty() &&
        !right.summands.empty()) {
      left.constant = sum.constant;
      return compared(text_of(right).text, relation, text_of(left).text);
    }
    if (!left.summands.empty()) {
      right.constant = -sum.constant;
      return compared(text_of(left).text, relation, text_of(right).text);
    }
    const std::string limit = std::to_string(sum.constant);
    return relation == Relation::at_most ? text_of(right).text + " >= " + limit
                                         : compared(text_of(right).text, relation, limit);
  }

 private:
  enum class Binding : std::uint8_t { sum, division, product, primary };

  struct Text {
    std::string text;
    Binding binding = Binding::primary;

    std::string at_least(Binding needed) const { return binding >= needed ? text : '(' + text + ')'; }
  };

  struct Summand {
    std::int64_t coefficient = 1;
    std::vector<Text> factors;
  };

  struct Sum {
    std::vector<Summand> summands;
    std::int64_t constant = 0;
  };

  /// A polynomial as `coefficient * (dividend % divisor) + rest`.
  struct Remainder {
    std::int64_t coefficient;
    Polynomial dividend;
    std::int64_t divisor;
    Polynomial rest;
  };

  /// A polynomial as `first * second + constant`.
  struct Factors {
    Polynomial first;
    Polynomial second;
    std::int64_t constant;
  };

  /// Names first, then other operands, then numbers.
  static void insert_in_order(std::vector<Text>& texts, const Text& text) {
    const auto key = [](const Text& t) {
      const bool is_number = t.text.find_first_not_of("-0123456789") == std::string::npos;
      return std::pair(is_number ? 2 : int{t.binding != Binding::primary}, std::string_view(t.text));
    };
    texts.insert(
        std::find_if(texts.begin(), texts.end(), [&](const Text& other) { return key(text) < key(other); }),
        text);
  }

  static Text divided(const Polynomial& dividend, const char* sign, const Polynomial& divisor) {
    return {text_of(dividend).at_least(Binding::primary) + sign + text_of(divisor).at_least(Binding::primary),
            Binding::division};
  }

  static Text text_of(const Atom& atom) {
    if (atom.is_symbol())
      return {std::string(atom.name), is_identifier(atom.name) ? Binding::primary : Binding::sum};
    if (!atom.is_choice()) {
      return divided(Polynomial(atom.operands[0]), atom.kind == AtomKind::quotient ? " // " : " % ",
                     Polynomial(atom.operands[1]));
    }
    std::vector<Text> operands;
    for (const Dim operand : atom.operands) insert_in_order(operands, text_of(Polynomial(operand)));
    const bool is_binary = atom.kind == AtomKind::broadcast;
    std::string list = operands[0].text;
    for (std::size_t k = 1; k < operands.size(); ++k) {
      if (is_binary && k > 1) list.insert(0, "broadcast(") += ')';
      list += ", " + operands[k].text;
    }
    const char* extremum = atom.kind == AtomKind::min ? "min(" : "max(";
    return {(is_binary ? "broadcast(" : extremum) + list + ')'};
  }

  /// Without its sign.
  static Text text_of(const Summand& summand) {
    const bool is_bare = std::abs(summand.coefficient) == 1;
    if (is_bare && summand.factors.size() == 1) return summand.factors[0];
    std::string text = is_bare ? "" : std::to_string(std::abs(summand.coefficient));
    for (const Text& factor : summand.factors)
      text += (text.empty() ? "" : " * ") + factor.at_least(Binding::primary);
    return {text, Binding::product};
  }

  static Text text_of(const Sum& sum) {
    const std::string constant = std::to_string(sum.constant);
    if (sum.summands.empty()) return {constant, sum.constant < 0 ? Binding::sum : Binding::primary};
    if (sum.summands.size() == 1 && sum.summands[0].coefficient > 0 && sum.constant == 0)
      return text_of(sum.summands[0]);

    std::vector<Text> added;
    std::vector<Text> subtracted;
    for (const Summand& summand : sum.summands)
      insert_in_order(summand.coefficient > 0 ? added : subtracted, text_of(summand));
    const bool constant_leads = added.empty() && sum.constant > 0;
    std::string text = constant_leads ? constant : "";
    for (const Text& part : added) text += (text.empty() ? "" : " + ") + part.at_least(Binding::division);
    for (const Text& part : subtracted) {
      text += text.empty() ? '-' + part.at_least(Binding::product) : " - " + part.at_least(Binding::division);
    }
    if (sum.constant != 0 && !constant_leads)
      text += sum.constant > 0 ? " + " + constant : " - " + constant.substr(1);
    return {text, Binding::sum};
  }

  static Text text_of(const Polynomial& p) {
    // `(height - 1) // 2` is stored as `(height + 1) // 2 - 1`.
    const Atom* atom = sole_atom(p.variable_terms());
    if (atom != nullptr && atom->is_quotient_by_constant() && atom->operands[0].offset() != 0 &&
        p.constant() < 0) {
      const Polynomial divisor(atom->operands[1]);
      const Polynomial dividend = Polynomial(atom->operands[0]) + divisor * p.constant();
      if (dividend.is_valid()) return divided(dividend, " // ", divisor);
    }
    return text_of(sum_of(p));
  }

  static Sum sum_of(const Polynomial& p) {
    if (const auto found = find_factors(p, true)) return {{product_of(p - found->constant)}, found->constant};
    return term_by_term(p);
  }

  static Sum term_by_term(Polynomial p) {
    Sum sum;
    while (const auto found = find_remainder(p)) {
      sum.summands.push_back({found->coefficient, {divided(found->dividend, " % ", found->divisor)}});
      p = found->rest;
    }
    for (const Term& term : p.variable_terms()) sum.summands.push_back(product_of(Polynomial(term)));
    sum.constant = p.constant();
    return sum;
  }

  /// Tries what multiplies each atom of the first term as a factor. That finds the products that shapes make.
  static std::optional<Factors> find_factors(const Polynomial& p, bool allow_constant) {
    if (p.variable_terms().size() < 2 || p.constant() == INT64_MIN) return std::nullopt;
    for (Atom* atom : p.terms().front().monomial) {
      const Polynomial slope = isolate(p, atom).quotient;
      if (slope.is_constant()) continue;
      const Polynomial factor = without_factor(slope, {common_factor(slope).coefficient, {}});
      const auto [other, rest] = long_divide(p, factor);
      if (!other.is_valid() || !rest.is_constant() || !(-rest).is_valid() || !(rest - p).is_valid()) continue;
      // Nobody would write `a * b + 8 * a + 40 * b` as `(a + 40) * (b + 8) - 320`.
      const std::int64_t largest = allow_constant ? std::max<std::int64_t>(std::abs(p.constant()), 1) : 0;
      if (std::abs(rest.constant()) <= largest) return Factors{factor, other, rest.constant()};
    }
    return std::nullopt;
  }

  static Summand product_of(const Polynomial& p) {
    Summand product;
    multiply(product, p);
    return product;
  }

  static void multiply(Summand& product, const Polynomial& p) {
    if (const auto factors = find_factors(p, false)) {
      multiply(product, factors->first);
      return multiply(product, factors->second);
    }
    Term shared = common_factor(p);
    // `height % 4` starts with a negative term, but `-(height % 4)` is no factor to show.
    if (const auto found = find_remainder(without_factor(p, shared)); found && found->coefficient < 0) {
      shared.coefficient = -shared.coefficient;
    }
    product.coefficient *= shared.coefficient;
    for (const Atom* atom : shared.monomial) insert_in_order(product.factors, text_of(*atom));
    if (p.terms().size() > 1) insert_in_order(product.factors, text_of(without_factor(p, shared)));
  }

  /// Tries to read `term`, a multiple of `dividend // divisor`, as part of `dividend % divisor`.
  static std::optional<Remainder> as_remainder(const Polynomial& p, const Term& term,
                                               const Polynomial& dividend, std::int64_t divisor) {
    if (term.coefficient % divisor != 0) return std::nullopt;
    const std::int64_t coefficient = -term.coefficient / divisor;
    const Polynomial rest = p - Polynomial(term) - dividend * coefficient;
    const bool all_cancel =
        rest.variable_terms().size() + dividend.variable_terms().size() + 1 == p.variable_terms().size();
    if (!rest.is_valid() || rest.constant() == INT64_MIN || !all_cancel) return std::nullopt;
    return Remainder{coefficient, dividend, divisor, rest};
  }

  static std::optional<Remainder> find_remainder(const Polynomial& p) {
    for (const Term& term : p.variable_terms()) {
      for (const auto [dividend, divisor] : readings_of(term, p)) {
        if (auto found = as_remainder(p, term, Polynomial(dividend), divisor)) return found;
      }
    }
    return std::nullopt;
  }

  /// `height % 2 == 0` for `(height + 1) % 2 == 1`.
  static std::optional<std::string> print_congruence(const Polynomial& p, Relation relation) {
    const auto found = find_remainder(p);
    if (!found || !found->rest.is_constant() || std::abs(found->coefficient) != 1) return std::nullopt;
    const std::int64_t value = -found->rest.constant() * found->coefficient;
    if (value < 0 || value >= found->divisor) return std::nullopt;
    const std::int64_t shift = found->dividend.constant();
    return compared(divided(found->dividend - shift, " % ", found->divisor).text, relation,
                    to_string(modulo(Dim(value) - shift, found->divisor)));
  }
};

}  // namespace opkit::detail
