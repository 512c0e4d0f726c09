// A comparison of two dims: what a model asks of its inputs, or what a user promises of them.
#pragma once

#include <optional>
#include <string>

#include "opkit/symbolic/dim.hpp"

namespace opkit {

struct Condition {
  Dim left;
  Relation relation = Relation::equal;
  Dim right;

  friend constexpr bool operator==(const Condition&, const Condition&) = default;
};

constexpr Condition equals(Dim a, Dim b) { return {a, Relation::equal, b}; }
constexpr Condition differs(Dim a, Dim b) { return {a, Relation::not_equal, b}; }
constexpr Condition at_most(Dim a, Dim b) { return {a, Relation::at_most, b}; }
constexpr Condition at_least(Dim a, Dim b) { return at_most(b, a); }

/// The condition that holds exactly where this one does not.
inline Condition negation(const Condition& condition) {
  const auto [left, relation, right] = condition;
  if (relation == Relation::at_most) return at_most(right + 1, left);
  return relation == Relation::equal ? differs(left, right) : equals(left, right);
}

/// True if it provably holds, false if it provably does not, and otherwise nothing.
inline std::optional<bool> decide(const Condition& condition) {
  const auto [left, relation, right] = condition;
  if (detail::both_known(left, right)) return detail::holds(left.value(), relation, right.value());
  if (detail::proves(left, relation, right)) return true;
  const bool refuted = relation == Relation::at_most
                           ? provably_less(right, left)
                           : detail::proves(left, negation(condition).relation, right);
  return refuted ? std::optional(false) : std::nullopt;
}

namespace detail {

inline std::string compared(const std::string& left, Relation relation, const std::string& right) {
  if (relation == Relation::at_most) return left + " <= " + right;
  return left + (relation == Relation::equal ? " == " : " != ") + right;
}

}  // namespace detail

/// In solved form: `seq <= 512`, `height % 4 == 0`. Learning a condition does not change how it prints.
inline std::string to_string(const Condition& condition) {
  const auto [left, relation, right] = condition;
  if (const detail::Algebra* algebra = detail::algebra_of(left, right)) {
    return algebra->text_of(left, relation, right);
  }
  return detail::compared(to_string(left), relation, to_string(right));
}

}  // namespace opkit
