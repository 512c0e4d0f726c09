// Rewrites a condition into the simplest one that means the same: `(seq + 1) // 2 >= 3` is `seq >= 5`.
//
// It uses no ranges and nothing learned, so a condition keeps its meaning after it has itself been learned.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>

#include "opkit/symbolic/condition.hpp"
#include "opkit/symbolic/polynomial.hpp"

namespace opkit::detail {

/// `p == 0`, `p != 0` or `p <= 0`.
struct Constraint {
  Polynomial p;
  Relation relation = Relation::equal;
};

inline Constraint constraint_of(const Condition& condition) {
  return {Polynomial(condition.left) - Polynomial(condition.right), condition.relation};
}

inline std::optional<Constraint> without_common_divisor(const Constraint& c) {
  const std::int64_t divisor = common_divisor(c.p.variable_terms());
  const std::int64_t constant = c.p.constant();
  if (divisor == 1 || (c.relation != Relation::at_most && constant % divisor != 0)) return std::nullopt;
  return Constraint{without_factor(c.p - constant, {divisor, {}}) + ceil_divide(Dim(constant), divisor).value(),
                    c.relation};
}

inline std::optional<Constraint> without_quotient(const Constraint& c) {
  const Term& term = c.p.terms().front();
  const Atom* atom = term.monomial.sole();
  if (c.relation != Relation::at_most || c.p.variable_terms().size() != 1 || atom == nullptr ||
      !atom->is_quotient_by_constant()) {
    return std::nullopt;
  }
  const Polynomial dividend(atom->operands[0]);
  const Polynomial divisor(atom->operands[1]);
  return Constraint{(term.coefficient > 0 ? dividend + 1 - divisor : -dividend) + divisor * c.p.constant(),
                    c.relation};
}

/// Solves `max(constant, other)`, or the `min`, in relation to 0.
inline std::optional<Constraint> solve_extremum(bool is_max, std::int64_t constant, const Polynomial& other,
                                                Relation relation) {
  if (relation == Relation::at_most) {
    return is_max == (constant <= 0) ? std::optional(Constraint{other, relation}) : std::nullopt;
  }
  if (constant != 0)
    return is_max == (constant < 0) ? std::optional(Constraint{other, relation}) : std::nullopt;
  const Polynomial excess = is_max ? other : -other;
  return Constraint{relation == Relation::equal ? excess : 1 - excess, Relation::at_most};
}

/// Removes a min or max of two if one of its cases is decided, as in `min(seq, 512) == seq`.
inline std::optional<Constraint> without_extremum(const Constraint& c) {
  for (const Term& term : c.p.variable_terms()) {
    const Atom* atom = term.monomial.sole();
    if (atom == nullptr || !atom->is_extremum() || atom->operands.size() != 2) continue;
    const auto with_operand = [&](std::int64_t k) {
      return c.p - Polynomial(term) + Polynomial(atom->operands[k]) * term.coefficient;
    };
    const bool is_max = (atom->kind == AtomKind::max) == (term.coefficient > 0);
    for (const std::int64_t k : {0, 1}) {
      const Polynomial decided = with_operand(k);
      if (!decided.is_constant()) continue;
      if (auto solved = solve_extremum(is_max, decided.constant(), with_operand(1 - k), c.relation))
        return solved;
    }
  }
  return std::nullopt;
}

/// A function of `symbol` that repeats after `length`.
struct Period {
  Atom* symbol;
  std::int64_t length;
};

/// Of terms that spell a remainder of one symbol, such as `(height // 2) % 4`.
inline std::optional<Period> period_of(Span<Term> terms) {
  if (terms.size() != 2) return std::nullopt;
  const bool is_finer_first = std::abs(terms[0].coefficient) == 1;
  const Term& fine = terms[is_finer_first ? 0 : 1];
  const Term& coarse = terms[is_finer_first ? 1 : 0];
  const Atom* inner = fine.monomial.sole();
  const Atom* outer = coarse.monomial.sole();
  if (inner == nullptr || outer == nullptr || !outer->is_quotient_by_constant()) return std::nullopt;

  Atom* symbol = sole_atom(terms_of(outer->operands[0]));
  if (symbol == nullptr || !symbol->is_symbol() || (inner != symbol && !divide_the_same(*inner, *outer)))
    return std::nullopt;
  const Dim step = inner == symbol ? 1 : inner->operands[1];
  const Dim length = outer->operands[1];
  if (length * fine.coefficient + step * coarse.coefficient != 0) return std::nullopt;
  return Period{symbol, length.value()};
}

inline Constraint solve(Constraint c) {
  while (!c.p.variable_terms().empty()) {
    std::optional<Constraint> simpler = without_common_divisor(c);
    if (!simpler) simpler = without_quotient(c);
    if (!simpler) simpler = without_extremum(c);
    if (!simpler || !simpler->p.is_valid()) break;
    c = *simpler;
  }
  return c;
}

}  // namespace opkit::detail
