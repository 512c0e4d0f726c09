// Proves relations between two dims that are already simplified.
#pragma once

#include "opkit/symbolic/store.hpp"

namespace opkit::detail {

inline Polynomial difference(Dim a, Dim b) {
  Polynomial result(a);
  result.add({-1, {}}, Polynomial(b));
  if (has_parts(result)) result = in_wholes(result);
  return result;
}

inline bool is_at_most(const Store& store, Dim a, Dim b) {
  if (a.expression() == b.expression()) return a.offset() <= b.offset();
  const Bounds left = store.range_of(a);
  const Bounds right = store.range_of(b);
  if (left.high <= right.low) return true;
  // Against a number, the range is all that a search could find.
  if (left.low > right.high || a.is_known() || b.is_known()) return false;
  return is_never_negative(difference(b, a));
}

inline bool is_equal(const Store& store, Dim a, Dim b) {
  return is_at_most(store, a, b) && is_at_most(store, b, a);
}

/// Whether `p` is nonzero for a reason other than its sign: it is odd, say, or that was learned.
inline bool skips_zero(const Polynomial& p) {
  const Polynomial parts = in_parts(p);
  if (parts.variable_terms().empty() || p.is_constant()) return parts.constant() != 0;
  if (parts.constant() % common_divisor(parts.variable_terms()) != 0) return true;
  const Polynomial primitive = without_factor(p, {common_factor(p).coefficient, {}});
  for (const Fact* fact = newest_atom(p)->facts; fact != nullptr; fact = fact->older) {
    if (fact->is_nonzero && Polynomial(fact->dim).terms() == primitive.terms()) return true;
  }
  return false;
}

inline bool is_different(Dim a, Dim b) {
  return provably_less(a, b) || provably_less(b, a) || skips_zero(difference(a, b));
}

}  // namespace opkit::detail
