// Owns the atoms and expressions of one pool, and keeps each unique, so that comparing two is comparing
// pointers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/arena.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/symbolic/multiples.hpp"
#include "opkit/symbolic/proof.hpp"

namespace opkit::detail {

constexpr std::uint64_t mix(std::uint64_t hash, std::int64_t value) {
  constexpr std::uint64_t odd_multiplier = 0x9E3779B97F4A7C15U;
  return ((hash ^ (hash >> 32)) + static_cast<std::uint64_t>(value)) * odd_multiplier;
}

/// Orders and hashes use this, not addresses, so that every run gives the same results.
inline std::int64_t id_of(Dim dim) { return dim.is_known() ? -1 : expression_of(dim).id; }

inline std::uint64_t mix_dim(std::uint64_t hash, Dim dim) { return mix(mix(hash, id_of(dim)), dim.offset()); }

class Store {
 public:
  /// A larger expression gives way to a fresh symbol, which bounds the time and stack that any operation takes.
  static constexpr std::int64_t max_size = 512;

  explicit Store(Algebra& algebra) : algebra_(&algebra) {}

  std::int64_t epoch() const { return epoch_; }
  /// To be called when something was learned: what was built before may now be simpler.
  void advance_epoch() { ++epoch_; }

  /// `range` counts only if the symbol is new.
  Dim named(std::string_view name, Bounds range) {
    if (Atom* holder = find_symbol(name)) {
      if (holder->kind == AtomKind::named) return holder->self;
      give_name(*holder, unused_name());
    }
    Atom& atom = add_atom(AtomKind::named, range);
    give_name(atom, name);
    return atom.self;
  }

  Dim fresh(Bounds range) {
    Atom& atom = add_atom(AtomKind::fresh, range);
    give_name(atom, unused_name());
    return atom.self;
  }

  /// The atom with these operands, which are in normal form.
  Dim compound(AtomKind kind, Span<Dim> operands, Bounds range) {
    if (is_point(range)) return range.low;
    std::uint64_t hash = mix(0, static_cast<std::int64_t>(kind));
    std::int64_t size = 1;
    for (const Dim operand : operands) {
      if (!operand.is_valid()) return operand;
      hash = mix_dim(hash, operand);
      size += operand.is_known() ? 1 : expression_of(operand).size;
    }
    if (size >= max_size) return fresh(range);

    const auto matches = [&](std::size_t k) {
      return atoms_[k]->kind == kind && atoms_[k]->operands == operands;
    };
    if (const auto found = compounds_.find(hash, matches)) {
      Atom& atom = *atoms_[*found];
      narrow(atom, range);
      return atom.replacement.value_or(atom.self);
    }
    compounds_.insert(hash, atoms_.size());
    Atom& atom = add_atom(kind, range, size);
    atom.operands = arena_.copy(operands);
    return atom.self;
  }

  Dim intern(const Polynomial& p) { return has_parts(p) ? intern_as_is(in_wholes(p)) : intern_as_is(p); }

  /// Makes no use of known divisibility, so it can spell a condition that has been learned.
  Dim intern_as_is(const Polynomial& p) {
    if (!p.is_valid()) return Dim::invalid();
    if (p.is_constant()) return p.constant();
    const Span<Term> terms = p.variable_terms();
    if (const Atom* atom = sole_atom(terms)) return atom->self + p.constant();
    if (!fits(p)) return fresh(rough_range(p));

    std::uint64_t hash = 0;
    for (const Term& term : terms) {
      hash = mix(hash, term.coefficient);
      for (const Atom* atom : term.monomial) hash = mix(hash, atom->id);
    }
    const auto found = sums_.find(hash, [&](std::size_t k) { return expressions_[k]->terms == terms; });
    if (!found) sums_.insert(hash, expressions_.size());
    return Dim::of(found ? expressions_[*found] : &add_expression(terms), p.constant());
  }

  /// The limit on terms leaves room for the sum of any two stored expressions.
  static bool fits(const Polynomial& p) {
    return p.is_valid() && p.variable_terms().size() < Polynomial::max_terms / 2 &&
           size_of(p.variable_terms()) <= max_size;
  }

  void add_fact(const Polynomial& p, bool is_nonzero) {
    if (!fits(p)) return;
    Atom* atom = newest_atom(p);
    atom->facts = &arena_.make<Fact>(Fact{intern_as_is(p), is_nonzero, atom->facts});
  }

  Bounds range_of(Dim dim) const {
    if (dim.is_known() || !dim.is_valid()) return bounds(dim);
    const Expression& expression = expression_of(dim);
    if (expression.range_epoch != epoch_) {
      const Atom* atom = sole_atom(expression.terms);
      const bool is_plain = atom != nullptr && atom->facts == nullptr;
      expression.range = is_plain ? atom->range : search_range(Polynomial(Dim::of(&expression, 0)));
      expression.range_epoch = epoch_;
    }
    // The expression's value fits in 64 bits, so here the ends are finite: `batch * seq + INT64_MIN` is
    // negative.
    return {saturating_add(expression.range.low, dim.offset()),
            saturating_add(expression.range.high, dim.offset())};
  }

 private:
  static std::int64_t size_of(Span<Term> terms) {
    std::int64_t size = terms.size();
    for (const Term& term : terms) {
      for (const Atom* atom : term.monomial) size += atom->size;
    }
    return size;
  }

  const Expression& add_expression(Span<Term> terms) {
    auto& expression = arena_.make<Expression>();
    expression.algebra = algebra_;
    expression.terms = arena_.copy(terms);
    expression.id = static_cast<std::int64_t>(expressions_.size());
    expression.size = size_of(terms);
    expression.simplified = Dim::of(&expression, 0);
    expression.simplified_epoch = epoch_;
    expressions_.push_back(&expression);
    return expression;
  }

  Atom& add_atom(AtomKind kind, Bounds range, std::int64_t size = 1) {
    auto& atom = arena_.make<Atom>();
    atom.kind = kind;
    atom.id = static_cast<std::int64_t>(atoms_.size());
    atom.size = size;
    atom.range = range;
    atom.self = Dim::of(&add_expression({Term{1, Monomial(&atom)}}), 0);
    atoms_.push_back(&atom);
    return atom;
  }

  Atom* find_symbol(std::string_view name) const {
    const auto found = names_.find(hash_of(name), [&](std::size_t k) { return atoms_[k]->name == name; });
    return found ? atoms_[*found] : nullptr;
  }

  void give_name(Atom& atom, std::string_view name) {
    atom.name = arena_.copy(name);
    names_.insert(hash_of(name), to_size(atom.id));
  }

  std::string unused_name() {
    for (;;) {
      std::string name = std::to_string(++fresh_count_);
      name.insert(name.begin(), '_');
      if (find_symbol(name) == nullptr) return name;
    }
  }

  Algebra* algebra_;
  Arena arena_;
  std::vector<Atom*> atoms_;
  std::vector<const Expression*> expressions_;
  HashIndex names_;
  HashIndex compounds_;
  HashIndex sums_;
  std::int64_t fresh_count_ = 0;
  std::int64_t epoch_ = 0;
};

}  // namespace opkit::detail
