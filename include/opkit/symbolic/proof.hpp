// Finds lower bounds of polynomials, to which every proof comes down.
//
// Interval arithmetic cannot see that `seq - min(seq, 512)` is never negative. So atoms are eliminated one at a
// time, newest first, each in favour of something that bounds it from the right side: an operand, a dividend, a
// learned fact, an end of its range. What was inside an atom can then cancel against the rest.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "opkit/symbolic/solve.hpp"

namespace opkit::detail {

class LowerBoundSearch {
 public:
  /// A lower bound of `p`, or INT64_MIN. The search stops early once it has reached `goal`.
  std::int64_t lowest(const Polynomial& p, std::int64_t goal) {
    std::int64_t best = rough_range(p).low;
    if (best >= goal || is_rough_range_exact(p) || --steps_left_ < 0) return best;

    Atom* atom = next_to_eliminate(p);
    best = std::max(best, by_facts(p, *atom, goal));
    if (best >= goal) return best;

    const Division split = isolate(p, atom);
    const Bounds slope = rough_range(split.quotient);
    const Pivot pivot{*atom, split, slope.low >= 0, slope.high <= 0};
    best = std::max(best, atom->is_choice() ? by_choices(pivot, goal) : by_division(pivot, goal));
    // The dividend has cancelled out of a remainder, so no range can add to that bound.
    if (best >= goal || period_of(p.variable_terms())) return best;
    return std::max(best, by_range(pivot, goal));
  }

 private:
  /// The polynomial as a function of one atom.
  struct Pivot {
    const Atom& atom;
    const Division& split;
    bool rises;
    bool falls;

    Polynomial at(const Polynomial& value) const {
      Polynomial result = split.quotient * value;
      result.add({1, {}}, split.remainder);
      return result;
    }
  };

  static constexpr std::int64_t unknown = INT64_MIN;
  static constexpr int max_steps = 48;

  /// True of a sum of unrelated symbols, and of a single term.
  static bool is_rough_range_exact(const Polynomial& p) {
    const Span<Term> terms = p.variable_terms();
    return std::all_of(terms.begin(), terms.end(), [&](const Term& term) {
      const Atom* atom = *term.monomial.begin();
      return atom->facts == nullptr &&
             (terms.size() == 1 || (term.monomial.degree() == 1 && atom->is_symbol()));
    });
  }

  /// From below or from above. Where nothing is 0, a broadcast is a maximum.
  static bool is_bounded_by_each_operand(const Atom& choice, bool from_below) {
    if (choice.kind == AtomKind::min) return !from_below;
    return from_below && (choice.kind == AtomKind::max || choice.range.low >= 1);
  }

  /// Splitting into cases loses nothing, so it comes before any estimate.
  static Atom* next_to_eliminate(const Polynomial& p) {
    Atom* newest = newest_atom(p);
    if (!newest->is_choice() || newest->facts != nullptr) return newest;
    for (const Term& term : p.variable_terms()) {
      Atom* atom = term.monomial.sole();
      if (atom != nullptr && atom->is_choice() && !is_bounded_by_each_operand(*atom, term.coefficient > 0))
        return atom;
    }
    return newest;
  }

  /// A lower bound of an integer that is at least `p / scale`.
  std::int64_t lowest_fraction(const Polynomial& p, std::int64_t scale, std::int64_t goal) {
    const std::int64_t low = lowest(p, saturating_add(multiply_ends(saturating_add(goal, -1), scale), 1));
    return low == unknown ? unknown : ceil_divide(Dim(low), scale).value();
  }

  /// Subtracts a multiple of something that is never negative, chosen to cancel a term.
  std::int64_t by_facts(const Polynomial& p, const Atom& atom, std::int64_t goal) {
    std::int64_t best = unknown;
    for (const Fact* fact = atom.facts; fact != nullptr && best < goal && steps_left_ > 0; fact = fact->older) {
      const Span<Term> terms = terms_of(fact->dim);
      const Term& term = *std::find_if(terms.begin(), terms.end(), [&](const Term& candidate) {
        return candidate.monomial.contains(&atom);
      });
      const std::int64_t ours = p.coefficient_of(term.monomial);
      if (fact->is_nonzero || ours == 0 || (ours < 0) != (term.coefficient < 0)) continue;
      const std::int64_t scale = std::abs(term.coefficient);
      best = std::max(best, lowest_fraction(p * scale - Polynomial(fact->dim) * std::abs(ours), scale, goal));
    }
    return best;
  }

  std::int64_t by_choices(const Pivot& pivot, std::int64_t goal) {
    const Atom& atom = pivot.atom;
    // Where any operand is an estimate from the right side the best one counts, and otherwise the worst case.
    const bool any_will_do = (pivot.rises || pivot.falls) && is_bounded_by_each_operand(atom, pivot.rises);
    std::int64_t result = any_will_do ? unknown : INT64_MAX;
    for (const Dim operand : atom.operands) {
      const std::int64_t low = lowest(pivot.at(Polynomial(operand)), goal);
      result = any_will_do ? std::max(result, low) : std::min(result, low);
      if (any_will_do && result >= goal) break;
    }
    return result;
  }

  std::int64_t by_division(const Pivot& pivot, std::int64_t goal) {
    const Atom& atom = pivot.atom;
    if (atom.is_symbol() || (!pivot.rises && !pivot.falls)) return unknown;
    if (atom.is_quotient_by_constant()) {  // x - (d - 1) <= d * (x // d) <= x
      const std::int64_t divisor = atom.operands[1].value();
      Polynomial scaled = pivot.split.quotient * Polynomial(atom.operands[0] - (pivot.rises ? divisor - 1 : 0));
      scaled.add({divisor, {}}, pivot.split.remainder);
      return lowest_fraction(scaled, divisor, goal);
    }
    const Polynomial dividend(atom.operands[0]);
    const Polynomial divisor(atom.operands[1]);
    if (!pivot.falls || rough_range(divisor).low < 0) return unknown;
    const std::int64_t by_dividend =
        rough_range(dividend).low >= 0 ? lowest(pivot.at(dividend), goal) : unknown;
    if (atom.kind == AtomKind::quotient) return by_dividend;
    return std::max(by_dividend, lowest(pivot.at(divisor - 1), goal));
  }

  std::int64_t by_range(const Pivot& pivot, std::int64_t goal) {
    const std::int64_t end = pivot.rises ? pivot.atom.range.low : pivot.atom.range.high;
    return (pivot.rises || pivot.falls) && !is_infinite(end) ? lowest(pivot.at(end), goal) : unknown;
  }

  int steps_left_ = max_steps;
};

inline bool is_never_negative(const Polynomial& p) { return LowerBoundSearch().lowest(p, 0) >= 0; }

inline Bounds search_range(const Polynomial& p) {
  const std::int64_t low = LowerBoundSearch().lowest(p, INT64_MAX);
  const std::int64_t negated_high = LowerBoundSearch().lowest(-p, INT64_MAX);
  return {low, negated_high == INT64_MIN ? INT64_MAX : -negated_high};
}

}  // namespace opkit::detail
