// Normal forms of `//` and `%`.
//
// In a quotient by a constant `d`, `d` is above 1, no coefficient of the dividend is a multiple of it, they
// have no factor in common with it, the first is positive, and the constant lies in [0, d). Nested quotients
// merge.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <optional>

#include "opkit/core/tensor_view.hpp"
#include "opkit/symbolic/comparison.hpp"

namespace opkit::detail {

struct Fraction {
  Polynomial dividend;
  Polynomial divisor;
};

/// `p` as `dividend // divisor`, if it has one quotient by a constant, added or subtracted once.
inline std::optional<Fraction> as_one_quotient(const Polynomial& p) {
  const Term* found = nullptr;
  for (const Term& term : p.variable_terms()) {
    const Atom* atom = term.monomial.sole();
    if (atom == nullptr || !atom->is_quotient_by_constant()) continue;
    if (found != nullptr || std::abs(term.coefficient) != 1) return std::nullopt;
    found = &term;
  }
  if (found == nullptr) return std::nullopt;
  const Span<Dim> operands = found->monomial.sole()->operands;
  const Polynomial inner(operands[0]);
  const Polynomial divisor(operands[1]);
  return Fraction{(p - Polynomial(*found)) * divisor + (found->coefficient > 0 ? inner : divisor - 1 - inner),
                  divisor};
}

/// Moves all that `divisor` divides out of `p // divisor`: the result is `quotient + remainder // divisor`,
/// where `divisor` may have become smaller.
inline Division reduce(const Polynomial& p, std::int64_t& divisor) {
  Division split = divide_terms(p - p.constant(), {divisor, {}});
  const std::int64_t shared = common_divisor(split.remainder.terms(), divisor);
  const std::int64_t constant = modulo(p.constant(), divisor).value() / shared;
  split = {split.quotient + floor_divide(p.constant(), divisor),
           without_factor(split.remainder, {shared, {}}) + constant};
  divisor /= shared;
  return split;
}

/// `p // divisor` for a positive divisor.
inline Polynomial divide_by_constant(Store& store, const Polynomial& p, std::int64_t divisor,
                                     bool merged = false) {
  // A dividend that came out of a quotient is not split into parts, since that quotient may be its part.
  const auto [whole, reduced] = reduce(merged ? p : in_parts(p), divisor);
  if (reduced.variable_terms().empty()) return whole + reduced;
  const Polynomial rest = merged ? reduced : in_wholes(reduced);

  if (const auto inner = as_one_quotient(rest)) {
    const Polynomial both = inner->divisor * divisor;
    if (both.is_valid() && inner->dividend.is_valid()) {
      return whole + divide_by_constant(store, inner->dividend, both.constant(), true);
    }
  }
  if (rest.is_constant() || rest.terms().front().coefficient < 0) {
    return whole - divide_by_constant(store, divisor - 1 - rest, divisor, true);
  }
  const Dim dividend = store.intern(rest - rest.constant() + modulo(rest.constant(), divisor).value());
  const Bounds range = divide_ranges(store.range_of(dividend), {divisor, divisor});
  return whole + floor_divide(rest.constant(), divisor) +
         Polynomial(store.compound(AtomKind::quotient, {dividend, divisor}, range));
}

/// Uses `x // 2 + (x + 1) // 2 == x` where it shortens a sum, as in padding to an even size with `x + x % 2`.
inline Polynomial join_halves(Store& store, const Polynomial& p) {
  if (p.variable_terms().size() < 2) return p;
  for (const Term& term : p.variable_terms()) {
    for (const auto [whole, divisor] : readings_of(term, p)) {
      if (divisor != 2) continue;
      const Polynomial half = Polynomial(whole) - divide_by_constant(store, Polynomial(whole) + 1, 2);
      const Polynomial other = p - Polynomial(term) + half * term.coefficient;
      if (other.is_valid() && other.variable_terms().size() < p.variable_terms().size()) return other;
    }
  }
  return p;
}

/// Cancels what the two sides share: a term, and a polynomial if it is all that is left of one side.
/// Afterwards the divisor's first coefficient is positive.
inline Fraction cancel(Dim a, Dim b) {
  Fraction f{in_parts(Polynomial(a)), in_parts(Polynomial(b))};
  for (const Polynomial* side : {&f.divisor, &f.dividend}) {
    if (f.divisor.variable_terms().empty() || side->variable_terms().empty()) continue;
    const Polynomial factor = without_factor(*side, common_factor(*side));
    if (factor.variable_terms().empty()) continue;
    const auto dividend = divide_exactly(f.dividend, factor);
    const auto divisor = divide_exactly(f.divisor, factor);
    if (dividend && divisor) f = {*dividend, *divisor};
  }
  if (!f.divisor.variable_terms().empty()) {
    const Term shared = common_factor(f.dividend.terms(), common_factor(f.divisor));
    f = {without_factor(f.dividend, shared), without_factor(f.divisor, shared)};
  }
  const bool is_negative = !f.divisor.terms().empty() && f.divisor.terms().front().coefficient < 0;
  return is_negative ? Fraction{-f.dividend, -f.divisor} : f;
}

/// The quotient, if it is a polynomial. The divisor is not constant.
inline std::optional<Polynomial> polynomial_quotient(const Fraction& f) {
  const auto [quotient, remainder] = long_divide(f.dividend, f.divisor);
  const bool fits = remainder.is_zero() || (is_never_negative(in_wholes(remainder)) &&
                                            is_never_negative(in_wholes(f.divisor - 1 - remainder)));
  return fits ? std::optional(quotient) : std::nullopt;
}

inline Dim floor_of(Store& store, const Fraction& f) {
  if (f.divisor.terms().empty() || !f.dividend.is_valid()) return Dim::invalid();
  if (f.divisor.is_constant()) return store.intern(divide_by_constant(store, f.dividend, f.divisor.constant()));
  if (const auto quotient = polynomial_quotient(f)) return store.intern(*quotient);
  const Dim a = store.intern(f.dividend);
  const Dim b = store.intern(f.divisor);
  return store.compound(AtomKind::quotient, {a, b}, divide_ranges(store.range_of(a), store.range_of(b)));
}

inline Dim ceiling_of(Store& store, const Fraction& f) {
  // `(a + b - 1) // b` reads best, but would overflow for the huge steps that Slice allows.
  const Bounds divisor = rough_range(f.divisor);
  if (divisor.low >= 0 && divisor.low <= max_element_count)
    return floor_of(store, {f.dividend + f.divisor - 1, f.divisor});
  if (f.divisor.is_constant()) return floor_of(store, {f.dividend - 1, f.divisor}) + 1;
  return store.intern(-Polynomial(floor_of(store, {-f.dividend, f.divisor})));
}

inline Dim remainder_of(Store& store, Dim a, Dim b) {
  const Fraction f = cancel(a, b);
  if (f.divisor.variable_terms().empty() || polynomial_quotient(f)) {
    const Dim rest = store.intern(Polynomial(a) - Polynomial(b) * Polynomial(floor_of(store, f)));
    if (rest.is_valid() || b.is_known()) return rest;
  }
  return store.compound(AtomKind::remainder, {a, b}, modulo_ranges(store.range_of(a), store.range_of(b)));
}

}  // namespace opkit::detail
