// Computes with dims, and rebuilds old ones under what has been learned since.
#pragma once

#include "opkit/symbolic/choice.hpp"
#include "opkit/symbolic/division.hpp"

namespace opkit::detail {

class Simplifier {
 public:
  explicit Simplifier(Store& store) : store_(&store) {}

  Dim simplify(Dim dim) {
    if (dim.is_known() || !dim.is_valid()) return dim;
    const Expression& expression = expression_of(dim);
    if (expression.simplified_epoch != store_->epoch()) refresh(expression);
    const Dim simplified = expression.simplified + dim.offset();
    return simplified.is_valid() ? simplified : dim;
  }

  Polynomial simplify(const Polynomial& p) {
    return in_wholes(map_atoms(p, [&](const Atom* atom) { return Polynomial(simplify(atom->self)); }));
  }

  Dim apply(Operation operation, Dim a, Dim b) { return settle(compute(operation, simplify(a), simplify(b))); }

  bool proves(Dim a, Relation relation, Dim b) {
    a = simplify(a);
    b = simplify(b);
    if (relation == Relation::at_most) return is_at_most(*store_, a, b);
    return relation == Relation::equal ? is_equal(*store_, a, b) : is_different(a, b);
  }

 private:
  /// Symbols that replace each other can form chains of any length; what lies deeper stays as it is.
  static constexpr int max_depth = 64;

  Dim compute(Operation operation, Dim a, Dim b) {
    switch (operation) {
      case Operation::add: return store_->intern(join_halves(*store_, Polynomial(a) + Polynomial(b)));
      case Operation::subtract: return store_->intern(join_halves(*store_, Polynomial(a) - Polynomial(b)));
      case Operation::multiply: return multiply(a, b);
      case Operation::floor_divide: return floor_of(*store_, cancel(a, b));
      case Operation::ceil_divide: return ceiling_of(*store_, cancel(a, b));
      case Operation::modulo: return remainder_of(*store_, a, b);
      case Operation::min: return choose(*store_, AtomKind::min, a, b);
      case Operation::max: return choose(*store_, AtomKind::max, a, b);
      case Operation::broadcast: return choose(*store_, AtomKind::broadcast, a, b);
    }
    return Dim::invalid();
  }

  Dim multiply(Dim a, Dim b) {
    if (!a.is_known() && !b.is_known()) {
      const Span<Term> left = terms_of(a);
      const Span<Term> right = terms_of(b);
      if (left.front().monomial.degree() + right.front().monomial.degree() > Monomial::max_degree ||
          (left.size() + 1) * (right.size() + 1) > Polynomial::max_terms) {
        return store_->fresh(multiply_ranges(store_->range_of(a), store_->range_of(b)));
      }
    }
    return store_->intern(Polynomial(a) * Polynomial(b));
  }

  /// A dim that can have only one value is that number.
  Dim settle(Dim dim) const {
    const Bounds range = store_->range_of(Dim::of(dim.expression(), 0));
    return is_point(range) ? Dim(range.low) + dim.offset() : dim;
  }

  OPKIT_NOINLINE void refresh(const Expression& expression) {
    if (depth_ == max_depth) return;
    expression.simplified_epoch = store_->epoch();
    ++depth_;
    const Dim rebuilt = rebuild(expression);
    --depth_;
    expression.range_epoch = -1;  // rebuilding may have narrowed its atoms
    if (rebuilt.is_valid()) expression.simplified = settle(rebuilt);
  }

  /// Invalid if the result would overflow or be too large.
  Dim rebuild(const Expression& expression) {
    if (Atom* atom = sole_atom(expression.terms)) return rebuild(*atom);
    const Dim self = Dim::of(&expression, 0);
    if (is_untouched(self)) return self;
    const Polynomial p = simplify(Polynomial(self));
    return Store::fits(p) ? store_->intern(p) : Dim::invalid();
  }

  /// Whether nothing but the ranges of its atoms has changed, which is all that most conditions do.
  bool is_untouched(Dim dim) {
    for (const Term& term : terms_of(dim)) {
      for (const Atom* atom : term.monomial) {
        if (atom->part != nullptr || atom->whole != nullptr || simplify(atom->self) != atom->self) return false;
      }
    }
    return true;
  }

  Dim rebuild(Atom& atom) {
    if (is_point(atom.range)) return atom.range.low;
    if (atom.replacement) return simplify(*atom.replacement);
    if (atom.is_symbol()) return atom.self;
    Dim result = atom.operands[0];
    if (atom.is_quotient_by_constant() && is_untouched(result)) {
      narrow(atom, divide_ranges(store_->range_of(result), bounds(atom.operands[1])));
      return atom.self;
    }
    for (const Dim operand : atom.operands.from(1)) {
      if (result.is_valid()) result = combine(atom.kind, simplify(result), simplify(operand));
    }
    // An expression of the inputs is worth more than a simpler spelling that outgrew the cap.
    const bool lost = has_fresh_atom(terms_of(result)) && !has_fresh_atom(terms_of(atom.self));
    return lost ? atom.self : result;
  }

  Store* store_;
  int depth_ = 0;
};

}  // namespace opkit::detail
