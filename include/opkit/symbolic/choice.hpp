// Normal forms of `min`, `max` and `broadcast`, each of which picks one of its operands.
//
// Nested ones are flattened, operands that provably never decide the result are dropped, and the rest is
// sorted.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "opkit/symbolic/comparison.hpp"

namespace opkit::detail {

/// Whether `b` is 1 wherever `a` is, because `min(a, 1) <= b <= a`.
inline bool is_one_along_with(const Store& store, Dim a, Dim b) {
  if (!is_at_most(store, b, a)) return false;
  const auto stays_up = [&](Dim x) { return is_at_most(store, 1, x) || is_at_most(store, a, x); };
  if (stays_up(b)) return true;
  const Atom* atom = b.offset() == 0 ? sole_atom(terms_of(b)) : nullptr;
  return atom != nullptr && atom->kind == AtomKind::min &&
         std::all_of(atom->operands.begin(), atom->operands.end(), stays_up);
}

/// Whether the result is the same without `b`, as long as `a` is there.
inline bool overrules(const Store& store, AtomKind kind, Dim a, Dim b) {
  if (kind == AtomKind::min) return is_at_most(store, a, b);
  if (kind == AtomKind::max) return is_at_most(store, b, a);
  if (a == b || b == 1) return true;
  // Of two sides that cannot be 1, and so are equal, a number is the better spelling.
  return !b.is_known() && (is_different(a, 1) || is_one_along_with(store, a, b));
}

/// What `dim` chooses among: itself, unless it is a choice of this kind.
inline SmallVector<Dim> choices_of(AtomKind kind, Dim dim) {
  const Atom* atom = sole_atom(terms_of(dim));
  if (atom == nullptr || atom->kind != kind || (kind == AtomKind::broadcast && dim.offset() != 0)) return {dim};
  SmallVector<Dim> choices(atom->operands);
  for (Dim& choice : choices) choice += dim.offset();
  return choices.contains(Dim::invalid()) ? SmallVector<Dim>{dim} : choices;
}

inline Bounds range_of_choice(AtomKind kind, Bounds a, Bounds b) {
  if (kind == AtomKind::min) return {std::min(a.low, b.low), std::min(a.high, b.high)};
  if (kind == AtomKind::max) return {std::max(a.low, b.low), std::max(a.high, b.high)};
  return hull(a, b);
}

inline Dim choose(Store& store, AtomKind kind, Dim a, Dim b) {
  constexpr std::int64_t max_choices = 16;
  if (overrules(store, kind, a, b)) return a;
  if (overrules(store, kind, b, a)) return b;

  SmallVector<Dim> kept = choices_of(kind, a);
  for (const Dim choice : choices_of(kind, b)) {
    const auto beats_it = [&](Dim other) { return overrules(store, kind, other, choice); };
    const auto loses_to_it = [&](Dim other) { return overrules(store, kind, choice, other); };
    if (std::any_of(kept.begin(), kept.end(), beats_it)) continue;
    kept.resize(std::remove_if(kept.begin(), kept.end(), loses_to_it) - kept.begin());
    const auto comes_later = [&](Dim other) { return id_of(other) > id_of(choice); };
    kept.insert(std::find_if(kept.begin(), kept.end(), comes_later) - kept.begin(), choice);
  }
  if (kept.size() == 1) return kept[0];
  const Bounds range = range_of_choice(kind, store.range_of(a), store.range_of(b));
  return kept.size() > max_choices ? store.fresh(range) : store.compound(kind, kept, range);
}

}  // namespace opkit::detail
