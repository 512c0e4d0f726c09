// The three answers to a test, how they combine, and the comparison of two facts.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "opkit/core/function_ref.hpp"
#include "opkit/support/fact.hpp"
#include "opkit/support/formula.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit {

/// From the best to the worst.
enum class Verdict : std::uint8_t {
  supported,
  conditional,  ///< For some values of the symbolic dimensions.
  unsupported,
};

constexpr std::string_view to_string(Verdict verdict) {
  constexpr std::array names{"supported", "conditional", "unsupported"};
  return names[static_cast<std::size_t>(verdict)];
}

namespace detail::support {

struct Finding {
  Verdict verdict = Verdict::supported;
  std::string text{};  ///< The condition, or what was found and what is needed.
};

/// All of the findings must pass, or else one. Unless it is `thorough`, the first failure ends the former.
inline Finding combine(bool needs_all, std::int64_t count, bool thorough,
                       FunctionRef<Finding(std::int64_t)> find) {
  Finding whole{needs_all ? Verdict::supported : Verdict::unsupported};
  bool has_alternatives = false;
  for (std::int64_t k = 0; k < count; ++k) {
    Finding next = find(k);
    if (next.verdict != whole.verdict) {
      if ((next.verdict > whole.verdict) == needs_all) whole = std::move(next);
    } else if (whole.text.empty()) {
      whole.text = std::move(next.text);
    } else if (next.text != whole.text) {
      const bool is_condition = whole.verdict == Verdict::conditional;
      whole.text += is_condition ? (needs_all ? " and " : " or ") : (needs_all ? "; " : "; or ");
      whole.text += next.text;
      has_alternatives = is_condition && !needs_all;
    }
    if (needs_all ? whole.verdict == Verdict::unsupported && !thorough : whole.verdict == Verdict::supported)
      break;
  }
  if (has_alternatives && whole.verdict == Verdict::conditional) whole.text = '(' + whole.text + ')';
  return whole;
}

constexpr Form opposite(Form comparison) {
  switch (comparison) {
    case Form::equal: return Form::not_equal;
    case Form::not_equal: return Form::equal;
    case Form::less: return Form::at_least;
    case Form::at_most: return Form::greater;
    case Form::greater: return Form::at_most;
    case Form::at_least: return Form::less;
    case Form::in: return Form::not_in;
    default: return Form::in;
  }
}

inline Finding passes_if(bool holds) { return {holds ? Verdict::supported : Verdict::unsupported}; }

inline Finding compare_integers(Dim a, Form form, Dim b, bool explains) {
  Condition condition = form == Form::equal || form == Form::not_equal   ? equals(a, b)
                        : form == Form::at_most || form == Form::greater ? at_most(a, b)
                                                                         : at_least(a, b);
  const bool is_negated = form == Form::not_equal || form == Form::greater || form == Form::less;
  if (const std::optional<bool> holds = decide(condition)) return passes_if(*holds != is_negated);
  if (!explains) return {Verdict::conditional};
  if (is_negated) condition = negation(condition);
  return {Verdict::conditional, opkit::to_string(condition)};
}

inline bool compare_reals(float a, Form form, float b) {
  switch (form) {
    case Form::equal: return a == b;
    case Form::not_equal: return a != b;
    case Form::less: return a < b;
    case Form::at_most: return a <= b;
    case Form::greater: return a > b;
    default: return a >= b;
  }
}

/// It passes if either is unknown, or if they cannot be compared. Only a condition has a text, if it
/// `explains`.
inline Finding compare(const Fact& a, Form form, const Fact& b, bool explains) {
  using Kind = Fact::Kind;
  if (form == Form::in || form == Form::not_in) {
    if (!b.is(Kind::list) || a.is(Kind::unknown)) return {};
    const Form each = form == Form::in ? Form::equal : Form::not_equal;
    return combine(form == Form::not_in, std::ssize(b.elements), false,
                   [&](std::int64_t k) { return compare(a, each, b.elements[to_size(k)], explains); });
  }
  if (a.is(Kind::integer) && b.is(Kind::integer)) return compare_integers(a.integer, form, b.integer, explains);
  if (a.known_real() && b.known_real()) return passes_if(compare_reals(*a.known_real(), form, *b.known_real()));
  if (a.kind != b.kind || a.is(Kind::unknown) || (form != Form::equal && form != Form::not_equal)) return {};

  const bool wants_equal = form == Form::equal;
  if (!a.is(Kind::list))
    return passes_if((a.text == b.text && a.dtype == b.dtype && a.operand == b.operand && a.node == b.node) ==
                     wants_equal);
  if (a.elements.size() != b.elements.size()) return passes_if(!wants_equal);
  return combine(wants_equal, std::ssize(a.elements), false, [&](std::int64_t k) {
    return compare(a.elements[to_size(k)], form, b.elements[to_size(k)], explains);
  });
}

}  // namespace detail::support
}  // namespace opkit
