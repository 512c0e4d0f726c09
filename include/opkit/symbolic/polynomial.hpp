// Polynomials over atoms, as plain values: the form in which the simplifier works, before a result is stored.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <optional>

#include "opkit/core/small_vector.hpp"
#include "opkit/symbolic/expression.hpp"
#include "opkit/symbolic/interval.hpp"

namespace opkit::detail {

/// Terms are in descending order, so the constant is last. No coefficient is 0, and only the constant may be
/// INT64_MIN. A polynomial that overflows or grows too large turns invalid, and so does all that is made from
/// it.
class Polynomial {
 public:
  static constexpr std::int64_t max_terms = 128;

  Polynomial() = default;
  Polynomial(std::int64_t constant) { append_constant(constant); }
  explicit Polynomial(const Term& term) { add(term); }
  explicit Polynomial(Atom* atom) { terms_.push_back({1, Monomial(atom)}); }
  OPKIT_NOINLINE explicit Polynomial(Dim dim) : terms_(terms_of(dim)), valid_(dim.is_valid()) {
    append_constant(dim.offset());
  }

  bool is_valid() const { return valid_; }
  bool is_zero() const { return valid_ && terms_.empty(); }
  bool is_constant() const { return valid_ && variable_terms().empty(); }
  Span<Term> terms() const { return terms_; }
  Span<Term> variable_terms() const { return terms_.first(terms_.size() - (has_constant() ? 1 : 0)); }
  std::int64_t constant() const { return has_constant() ? terms_.back().coefficient : 0; }

  std::int64_t coefficient_of(const Monomial& monomial) const {
    for (const Term& term : terms_) {
      if (term.monomial == monomial) return term.coefficient;
    }
    return 0;
  }

  void add(const Term& term) { add(term.coefficient, term.monomial); }

  /// Adds `factor * other`, where `other` is not this polynomial.
  OPKIT_NOINLINE void add(const Term& factor, const Polynomial& other) {
    if (!other.valid_) invalidate();
    for (const Term& term : other.terms_) {
      const auto coefficient = checked_multiply(factor.coefficient, term.coefficient);
      if (!coefficient) return invalidate();
      if (factor.monomial.degree() == 0 || term.monomial.degree() == 0) {
        add(*coefficient, factor.monomial.degree() == 0 ? term.monomial : factor.monomial);
      } else if (const auto monomial = factor.monomial.times(term.monomial)) {
        add(*coefficient, *monomial);
      } else {
        return invalidate();
      }
    }
  }

  friend Polynomial operator+(const Polynomial& a, const Polynomial& b) { return a.plus(1, b); }
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a.plus(-1, b); }
  friend Polynomial operator-(const Polynomial& a) { return Polynomial() - a; }

  OPKIT_NOINLINE friend Polynomial operator*(const Polynomial& a, const Polynomial& b) {
    Polynomial result;
    if (!a.valid_ || !b.valid_) result.invalidate();
    for (const Term& term : a.terms_) result.add(term, b);
    return result;
  }

 private:
  bool has_constant() const { return !terms_.empty() && terms_.back().monomial.degree() == 0; }

  OPKIT_NOINLINE Polynomial plus(std::int64_t factor, const Polynomial& other) const {
    Polynomial sum = *this;
    sum.add({factor, {}}, other);
    return sum;
  }

  void append_constant(std::int64_t constant) {
    if (constant != 0) terms_.push_back({constant, {}});
  }

  OPKIT_NOINLINE void add(std::int64_t coefficient, const Monomial& monomial) {
    if (coefficient == 0 || !valid_) return;
    std::int64_t place = terms_.size();
    std::strong_ordering order = std::strong_ordering::greater;
    while (place > 0 && std::is_lt(order = terms_[place - 1].monomial <=> monomial)) --place;

    if (std::is_neq(order)) {
      terms_.insert(place, {coefficient, monomial});
    } else if (__builtin_add_overflow(terms_[--place].coefficient, coefficient, &coefficient)) {
      return invalidate();
    } else if (coefficient == 0) {
      terms_.erase(place);
    } else {
      terms_[place].coefficient = coefficient;
    }
    if ((coefficient == INT64_MIN && monomial.degree() > 0) || terms_.size() > max_terms) invalidate();
  }

  void invalidate() {
    terms_.clear();
    valid_ = false;
  }

  SmallVector<Term, 6> terms_;
  bool valid_ = true;
};

/// The greatest common divisor of `start` and the coefficients. If `start` is 0, the first term is not a
/// constant.
inline std::int64_t common_divisor(Span<Term> terms, std::int64_t start = 0) {
  std::int64_t divisor = std::abs(start);
  for (const Term& term : terms) {
    // Reducing first spares `std::gcd` a constant of INT64_MIN.
    divisor = std::gcd(divisor, divisor == 0 ? term.coefficient : term.coefficient % divisor);
  }
  return divisor;
}

/// The largest part of `start` that divides all of `terms`.
inline Term common_factor(Span<Term> terms, Term start) {
  for (const Term& term : terms) start.monomial = start.monomial.shared_with(term.monomial);
  return {common_divisor(terms, start.coefficient), start.monomial};
}

/// The largest term that divides `p`, which is not constant. It has the sign of the first term.
inline Term common_factor(const Polynomial& p) {
  Term factor = common_factor(p.terms(), p.terms().front());
  if (p.terms().front().coefficient < 0) factor.coefficient = -factor.coefficient;
  return factor;
}

struct Division {
  Polynomial quotient;
  Polynomial remainder;
};

/// Splits `p` into the multiples of `divisor` and the other terms.
OPKIT_NOINLINE inline Division divide_terms(const Polynomial& p, const Term& divisor) {
  if (!p.is_valid()) return {p, p};
  Division result;
  for (const Term& term : p.terms()) {
    const auto monomial = term.monomial.over(divisor.monomial);
    if (monomial && can_divide(term.coefficient, divisor.coefficient) &&
        term.coefficient % divisor.coefficient == 0) {
      result.quotient.add({term.coefficient / divisor.coefficient, *monomial});
    } else {
      result.remainder.add(term);
    }
  }
  return result;
}

/// `p / divisor`, if `divisor` divides each term.
inline Polynomial without_factor(const Polynomial& p, const Term& divisor) {
  const Division division = divide_terms(p, divisor);
  return division.remainder.is_zero() ? division.quotient : Polynomial(Dim::invalid());
}

/// Long division by a polynomial that is not constant: `p == quotient * divisor + remainder`.
inline Division long_divide(const Polynomial& p, const Polynomial& divisor) {
  Division result{{}, p};
  for (std::int64_t step = 0; step < Polynomial::max_terms; ++step) {
    const Polynomial multiples = divide_terms(result.remainder, divisor.terms().front()).quotient;
    if (multiples.terms().empty()) break;
    const Polynomial next(multiples.terms().front());
    result = {result.quotient + next, result.remainder - next * divisor};
  }
  return result;
}

inline std::optional<Polynomial> divide_exactly(const Polynomial& p, const Polynomial& divisor) {
  const Division division = long_divide(p, divisor);
  if (!division.remainder.is_zero() || !division.quotient.is_valid()) return std::nullopt;
  return division.quotient;
}

/// `p` as `quotient * atom + remainder`.
inline Division isolate(const Polynomial& p, Atom* atom) { return divide_terms(p, {1, Monomial(atom)}); }

/// `p` with each factor of each term replaced by `image(atom)`, a polynomial.
template <class Image>
Polynomial map_atoms(const Polynomial& p, const Image& image) {
  if (!p.is_valid()) return p;
  Polynomial result;
  for (const Term& term : p.terms()) {
    if (term.monomial.degree() == 0) {
      result.add(term);
    } else if (Atom* sole = term.monomial.sole()) {
      result.add({term.coefficient, {}}, image(sole));
    } else {
      Polynomial factors = 1;
      for (Atom* atom : term.monomial) factors = factors * image(atom);
      result.add({term.coefficient, {}}, factors);
    }
  }
  return result;
}

/// Bounds by interval arithmetic, which takes no account of how the terms depend on each other.
OPKIT_NOINLINE inline Bounds rough_range(const Polynomial& p) {
  if (!p.is_valid()) return {};
  Bounds sum{0, 0};
  for (const Term& term : p.terms()) {
    Bounds range{term.coefficient, term.coefficient};
    for (const Atom* atom : term.monomial) range = multiply_ranges(range, atom->range);
    sum = add_ranges(sum, range);
  }
  return sum;
}

struct Reading {
  Dim dividend;
  std::int64_t divisor = 1;
};

/// The ways to read a term of `p` as a multiple of `dividend // divisor`. Quotients merge, so `height // 28` is
/// also `(height // 4) // 7`, which is offered if `p` has `height // 4`.
inline SmallVector<Reading, 4> readings_of(const Term& term, const Polynomial& p) {
  const Atom* outer = term.monomial.sole();
  if (outer == nullptr || !outer->is_quotient_by_constant()) return {};
  const Reading plain{outer->operands[0], outer->operands[1].value()};
  SmallVector<Reading, 4> readings{plain};
  for (const Term& other : p.variable_terms()) {
    const Atom* inner = other.monomial.sole();
    if (inner == nullptr || !divide_the_same(*inner, *outer)) continue;
    const std::int64_t step = inner->operands[1].value();
    const std::int64_t shift = plain.dividend.offset() - inner->operands[0].offset();
    if (step < plain.divisor && plain.divisor % step == 0 && shift % step == 0) {
      readings.push_back({inner->self + shift / step, plain.divisor / step});
    }
  }
  return readings;
}

/// Requires that `p` is not constant.
inline Atom* newest_atom(const Polynomial& p) {
  Atom* newest = *p.terms().front().monomial.begin();
  for (const Term& term : p.variable_terms()) {
    if (Atom* atom = *term.monomial.begin(); atom->id > newest->id) newest = atom;
  }
  return newest;
}

}  // namespace opkit::detail
