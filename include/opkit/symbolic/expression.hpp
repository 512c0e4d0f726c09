// What a symbolic `Dim` points to: a sum of terms, each an integer times a product of atoms.
//
// An atom is whatever polynomial arithmetic cannot look into: a symbol, a quotient, a minimum. There is no atom
// for `x % 4`: it is `x - 4 * (x // 4)`, so that padding to a multiple and its like cancel by plain addition.
#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/symbolic/dim.hpp"

namespace opkit::detail {

enum class AtomKind : std::uint8_t { named, fresh, quotient, remainder, min, max, broadcast };

/// Something learned that no simpler field can express: `dim >= 0`, or `dim != 0`.
struct Fact {
  Dim dim;
  bool is_nonzero = false;
  const Fact* older = nullptr;
};

struct Atom {
  AtomKind kind = AtomKind::named;
  /// The order of creation, so an atom's is greater than that of any atom inside it.
  std::int64_t id = 0;
  std::int64_t size = 1;
  /// Dividend and divisor, or the sorted choices of a min, max or broadcast.
  Span<Dim> operands;
  std::string_view name;
  Dim self;

  // What is known of its value. This only ever grows more precise.
  Bounds range;
  std::optional<Dim> replacement;
  /// The facts whose newest atom this is.
  const Fact* facts = nullptr;
  /// If set, this atom is `parts * part + leftover`, and `part` points back with `whole` (see multiples.hpp).
  Atom* part = nullptr;
  Atom* whole = nullptr;
  std::int64_t parts = 1;
  std::int64_t leftover = 0;

  bool is_symbol() const { return kind == AtomKind::named || kind == AtomKind::fresh; }
  bool is_extremum() const { return kind == AtomKind::min || kind == AtomKind::max; }
  /// Whether its value is always that of one of its operands.
  bool is_choice() const { return is_extremum() || kind == AtomKind::broadcast; }
  bool is_quotient_by_constant() const { return kind == AtomKind::quotient && operands[1].is_known(); }
};

/// Whether both are quotients by constants, with dividends that differ by a constant at most.
inline bool divide_the_same(const Atom& a, const Atom& b) {
  return a.is_quotient_by_constant() && b.is_quotient_by_constant() &&
         a.operands[0].expression() == b.operands[0].expression();
}

/// A product of atoms, newest first. The empty product is 1.
class Monomial {
 public:
  static constexpr std::int64_t max_degree = 8;

  Monomial() = default;
  explicit Monomial(Atom* atom) : atoms_{atom}, degree_(1) {}

  std::int64_t degree() const { return degree_; }
  Atom* const* begin() const { return atoms_.data(); }
  Atom* const* end() const { return atoms_.data() + degree_; }
  bool contains(const Atom* atom) const { return std::find(begin(), end(), atom) != end(); }
  /// The atom, if there is exactly one.
  Atom* sole() const { return degree_ == 1 ? atoms_[0] : nullptr; }

  /// Nothing past `max_degree`.
  std::optional<Monomial> times(const Monomial& other) const {
    if (degree_ + other.degree_ > max_degree) return std::nullopt;
    Monomial result;
    result.end_at(std::merge(begin(), end(), other.begin(), other.end(), result.atoms_.data(), is_newer));
    return result;
  }

  /// Nothing unless `other` divides this.
  std::optional<Monomial> over(const Monomial& other) const {
    Monomial result;
    result.end_at(
        std::set_difference(begin(), end(), other.begin(), other.end(), result.atoms_.data(), is_newer));
    return result.degree_ + other.degree_ == degree_ ? std::optional(result) : std::nullopt;
  }

  Monomial shared_with(const Monomial& other) const {
    Monomial result;
    result.end_at(
        std::set_intersection(begin(), end(), other.begin(), other.end(), result.atoms_.data(), is_newer));
    return result;
  }

  /// Graded lexicographic order, which multiplication preserves, as long division requires.
  friend std::strong_ordering operator<=>(const Monomial& a, const Monomial& b) {
    if (a.degree_ != b.degree_) return a.degree_ <=> b.degree_;
    const auto [left, right] = std::mismatch(a.begin(), a.end(), b.begin());
    return left == a.end() ? std::strong_ordering::equal : (*left)->id <=> (*right)->id;
  }

  friend bool operator==(const Monomial& a, const Monomial& b) { return std::is_eq(a <=> b); }

 private:
  static bool is_newer(const Atom* a, const Atom* b) { return a->id > b->id; }
  void end_at(Atom* const* last) { degree_ = last - begin(); }

  std::array<Atom*, max_degree> atoms_{};
  std::int64_t degree_ = 0;
};

struct Term {
  std::int64_t coefficient = 0;
  Monomial monomial;

  friend bool operator==(const Term&, const Term&) = default;
};

/// Unique in its pool. The constant term is not here but in the `Dim`, so adding a number touches no memory.
struct Expression : ExpressionHead {
  Span<Term> terms;
  std::int64_t id = 0;
  /// How many terms and atoms it has when written out.
  std::int64_t size = 0;

  // Two caches, each stamped with the pool's epoch: the number of times that it has learned something.
  mutable Bounds range;
  mutable std::int64_t range_epoch = -1;
  mutable Dim simplified;
  mutable std::int64_t simplified_epoch = -1;
};

/// Requires a valid, symbolic dim.
inline const Expression& expression_of(Dim dim) { return *static_cast<const Expression*>(dim.expression()); }

/// The terms besides the constant.
inline Span<Term> terms_of(Dim dim) {
  return dim.is_known() || !dim.is_valid() ? Span<Term>() : expression_of(dim).terms;
}

/// The atom, if `terms` are just that.
inline Atom* sole_atom(Span<Term> terms) {
  return terms.size() == 1 && terms[0].coefficient == 1 ? terms[0].monomial.sole() : nullptr;
}

/// Whether `test` holds for an atom of `terms`, at any depth.
template <class Test>
bool any_atom(Span<Term> terms, const Test& test) {
  for (const Term& term : terms) {
    for (const Atom* atom : term.monomial) {
      if (test(*atom)) return true;
      for (const Dim operand : atom->operands) {
        if (any_atom(terms_of(operand), test)) return true;
      }
    }
  }
  return false;
}

inline bool has_fresh_atom(Span<Term> terms) {
  return any_atom(terms, [](const Atom& atom) { return atom.kind == AtomKind::fresh; });
}

/// The operation that an atom other than a symbol stands for.
inline Dim combine(AtomKind kind, Dim a, Dim b) {
  switch (kind) {
    case AtomKind::quotient: return floor_divide(a, b);
    case AtomKind::remainder: return modulo(a, b);
    case AtomKind::min: return min(a, b);
    case AtomKind::max: return max(a, b);
    default: return broadcast(a, b);
  }
}

}  // namespace opkit::detail
