// Puts known divisibility to use.
//
// Once `height % 4 == 0` is learned, `height` is twice `height // 2`, which is twice `height // 4`. Arithmetic
// is done on the smallest such parts, where everything cancels as in any polynomial, and the result is stored
// with the parts put together again. So a value has one spelling, in whatever order it was computed.
#pragma once

#include <algorithm>
#include <cstdint>

#include "opkit/symbolic/polynomial.hpp"

namespace opkit::detail {

inline bool has_parts(const Polynomial& p) {
  for (const Term& term : p.terms()) {
    for (const Atom* atom : term.monomial) {
      if (atom->part != nullptr || atom->whole != nullptr) return true;
    }
  }
  return false;
}

inline Polynomial smallest_parts_of(Atom* atom) {
  return atom->part == nullptr ? Polynomial(atom)
                               : smallest_parts_of(atom->part) * atom->parts + atom->leftover;
}

inline Polynomial in_parts(const Polynomial& p) {
  if (!has_parts(p)) return p;
  const Polynomial parts = map_atoms(p, smallest_parts_of);
  return parts.is_valid() ? parts : p;
}

/// Each atom takes one step towards its whole, if the coefficient can pay for it. Taking turns keeps
/// `(height // 2) * (width // 2)` from becoming `height * (width // 4)`.
inline Polynomial join_once(const Term& term) {
  std::int64_t coefficient = term.coefficient;
  Polynomial factors = 1;
  for (Atom* atom : term.monomial) {
    Atom* whole = atom->whole;
    const bool joins = whole != nullptr && coefficient % whole->parts == 0;
    if (joins) coefficient /= whole->parts;
    factors = factors * (joins ? Polynomial(whole) - whole->leftover : Polynomial(atom));
  }
  return factors * coefficient;
}

inline bool can_join(const Term& term) {
  return std::any_of(term.monomial.begin(), term.monomial.end(), [&](const Atom* atom) {
    return atom->whole != nullptr && term.coefficient % atom->whole->parts == 0;
  });
}

inline Polynomial in_wholes(const Polynomial& p) {
  if (!has_parts(p)) return p;
  Polynomial current = in_parts(p);
  while (std::any_of(current.terms().begin(), current.terms().end(), can_join)) {
    Polynomial joined;
    for (const Term& term : current.terms())
      joined.add({1, {}}, can_join(term) ? join_once(term) : Polynomial(term));
    if (!joined.is_valid()) return p;
    if (joined.terms() == current.terms()) break;
    current = joined;
  }
  return current;
}

/// Narrows the range of an atom, and those of its part and its whole. Returns whether that changed anything.
/// A range that contradicts the known one is ignored.
inline bool narrow(Atom& atom, Bounds range) {
  range = intersection(atom.range, range);
  if (range == atom.range || range.low > range.high) return false;
  atom.range = range;
  if (atom.whole != nullptr)
    narrow(*atom.whole, rough_range(Polynomial(&atom) * atom.whole->parts + atom.whole->leftover));
  if (atom.part != nullptr) {
    const Dim low = ceil_divide(Dim(range.low) - atom.leftover, atom.parts);
    const Dim high = floor_divide(Dim(range.high) - atom.leftover, atom.parts);
    narrow(*atom.part, {bounds(low).low, bounds(high).high});
  }
  return true;
}

}  // namespace opkit::detail
