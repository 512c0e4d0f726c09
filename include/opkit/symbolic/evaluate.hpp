// Looks into dims: finds their symbols, and puts values or other dims in their place.
//
// All but `substitute` only read, so any number of threads may use them at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "opkit/core/function_ref.hpp"
#include "opkit/core/small_vector.hpp"
#include "opkit/symbolic/condition.hpp"
#include "opkit/symbolic/expression.hpp"

namespace opkit {

/// Whether `dim` is one symbol and nothing more. Its name is `to_string(dim)`.
inline bool is_symbol(Dim dim) {
  const detail::Atom* atom = detail::sole_atom(detail::terms_of(dim));
  return atom != nullptr && atom->is_symbol() && dim.offset() == 0;
}

inline bool depends_on_fresh(Dim dim) { return detail::has_fresh_atom(detail::terms_of(dim)); }

/// Whether `dim` is a symbol that has no name of the user's.
inline bool is_fresh(Dim dim) { return is_symbol(dim) && depends_on_fresh(dim); }

/// Whether `whole` is the result of broadcasting `part`, or all that `part` was broadcast from, with others.
inline bool is_broadcast_of(Dim whole, Dim part) {
  const auto sources = [](const Dim& dim) {
    const detail::Atom* atom = dim.offset() == 0 ? detail::sole_atom(detail::terms_of(dim)) : nullptr;
    return atom != nullptr && atom->kind == detail::AtomKind::broadcast ? atom->operands
                                                                        : Span<Dim>::of(&dim, 1);
  };
  const Span<Dim> wanted = sources(part);
  return std::all_of(wanted.begin(), wanted.end(), [&](Dim dim) { return sources(whole).contains(dim); });
}

/// Visits each symbol of `dim` once.
inline void for_each_symbol(Dim dim, FunctionRef<void(Dim symbol)> visit) {
  SmallVector<Dim> symbols;
  detail::any_atom(detail::terms_of(dim), [&](const detail::Atom& atom) {
    if (atom.is_symbol() && !symbols.contains(atom.self)) symbols.push_back(atom.self);
    return false;
  });
  for (const Dim symbol : symbols) visit(symbol);
}

/// `dim` with `replacement(symbol)` for each symbol. Replacements may belong to another pool, if all of them
/// do.
inline Dim substitute(Dim dim, FunctionRef<Dim(Dim symbol)> replacement) {
  if (dim.is_known() || !dim.is_valid()) return dim;
  const auto image = [&](const detail::Atom& atom) {
    if (atom.is_symbol()) return replacement(atom.self);
    Dim result = substitute(atom.operands[0], replacement);
    for (const Dim operand : atom.operands.from(1))
      result = detail::combine(atom.kind, result, substitute(operand, replacement));
    return result;
  };
  Dim sum = 0;
  for (const detail::Term& term : detail::terms_of(dim)) {
    Dim factors = term.coefficient;
    for (const detail::Atom* atom : term.monomial) factors *= image(*atom);
    sum += factors;
  }
  return sum + dim.offset();
}

using SymbolValues = FunctionRef<std::optional<std::int64_t>(Dim symbol)>;

/// Nothing if a symbol has no value, on overflow, and on division by zero.
inline std::optional<std::int64_t> evaluate(Dim dim, SymbolValues value_of) {
  const auto number = [&](Dim symbol) {
    const auto value = value_of(symbol);
    return value ? Dim(*value) : Dim::invalid();
  };
  return substitute(dim, number).known();
}

/// Goes by the values alone, so it can check a condition that the pool has learned.
inline std::optional<bool> evaluate(const Condition& condition, SymbolValues value_of) {
  const auto left = evaluate(condition.left, value_of);
  const auto right = evaluate(condition.right, value_of);
  if (!left || !right) return std::nullopt;
  return detail::holds(*left, condition.relation, *right);
}

}  // namespace opkit
