// Turns a condition into what the simplifier and the proofs can use. In order of preference, that is a
// replacement for an atom, its divisibility, a narrower range, or a fact kept as it is.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

#include "opkit/symbolic/simplifier.hpp"
#include "opkit/symbolic/solve.hpp"

namespace opkit::detail {

class Learner {
 public:
  Learner(Store& store, Simplifier& simplifier) : store_(&store), simplifier_(&simplifier) {}

  void learn(const Condition& condition) {
    pending_.assign(1, constraint_of(condition));
    for (std::size_t k = 0; k < std::min(pending_.size(), max_consequences); ++k) {
      const Constraint c = solve({simplifier_->simplify(pending_[k].p), pending_[k].relation});
      if (c.p.variable_terms().empty()) continue;
      if (newest_atom(c.p)->kind != AtomKind::named) watch(c);
      switch (c.relation) {
        case Relation::equal: learn_zero(c.p); break;
        case Relation::not_equal: learn_nonzero(c.p); break;
        case Relation::at_most: learn_never_negative(-c.p); break;
      }
    }
  }

 private:
  static constexpr std::size_t max_consequences = 64;
  static constexpr std::size_t max_watched = 16;
  static constexpr std::int64_t max_modulus = 1 << 16;
  static constexpr int max_facts_per_atom = 16;

  void imply(const Polynomial& p, Relation relation) { pending_.push_back({p, relation}); }
  void imply_never_negative(const Polynomial& p) { imply(-p, Relation::at_most); }

  /// What is known of `w // 4` is stored with that atom, and would be lost when it is respelled as `h // 4`.
  void watch(const Constraint& c) {
    if (has_fresh_atom(c.p.variable_terms())) return;
    if (watched_.size() == max_watched) watched_.erase(watched_.begin());
    watched_.push_back(c);
  }

  void learn_respelled_again() {
    std::erase_if(watched_, [&](const Constraint& c) {
      const bool respelled = any_atom(
          c.p.terms(), [&](const Atom& atom) { return simplifier_->simplify(atom.self) != atom.self; });
      if (respelled) pending_.push_back(c);
      return respelled;
    });
  }

  void keep(const Polynomial& p, bool is_nonzero) {
    if (p.variable_terms().empty()) return;
    int count = 0;
    for (const Fact* fact = newest_atom(p)->facts; fact != nullptr; fact = fact->older) ++count;
    if (count == max_facts_per_atom) return;
    store_->add_fact(p, is_nonzero);
    store_->advance_epoch();
  }

  void learn_never_negative(const Polynomial& p) {
    if (p.variable_terms().empty() || is_never_negative(p) || is_never_negative(-1 - p)) return;
    for (const Term& term : p.variable_terms()) {
      const Polynomial rest = p - Polynomial(term);
      const std::int64_t slack = rough_range(rest).high;
      if (term.coefficient > 0 && slack < 0) imply_nonzero_factors(term.monomial);
      if (Atom* atom = term.monomial.sole()) learn_of_atom(*atom, term.coefficient, rest, slack);
    }
    if (!is_never_negative(p)) keep(p, false);
  }

  /// Given `coefficient * atom + rest >= 0`, where `rest <= slack`.
  void learn_of_atom(Atom& atom, std::int64_t coefficient, const Polynomial& rest, std::int64_t slack) {
    if (atom.kind == (coefficient > 0 ? AtomKind::min : AtomKind::max)) {
      for (const Dim operand : atom.operands) imply_never_negative(Polynomial(operand) * coefficient + rest);
    }
    if (is_infinite(slack)) return;
    const std::int64_t limit = floor_divide(slack, std::abs(coefficient));
    if (!atom.is_symbol() && !rest.is_constant()) imply_never_negative(Polynomial(&atom) * coefficient + slack);
    const Bounds range = coefficient > 0 ? Bounds{-limit, INT64_MAX} : Bounds{INT64_MIN, limit};
    if (narrow(atom, range)) store_->advance_epoch();
  }

  void imply_nonzero_factors(const Monomial& monomial) {
    if (monomial.degree() < 2) return;
    for (Atom* atom : monomial) imply(Polynomial(atom), Relation::not_equal);
  }

  void learn_nonzero(const Polynomial& p) {
    if (skips_zero(p)) return;
    if (is_never_negative(p)) return imply_never_negative(p - 1);
    if (is_never_negative(-p)) return imply_never_negative(-1 - p);
    keep(without_factor(p, {common_factor(p).coefficient, {}}), true);
  }

  /// `a % b == 0` is also `a == b * (a // b)`.
  void imply_exact_division(const Atom* zero) {
    if (zero == nullptr || zero->kind != AtomKind::remainder) return;
    const Dim a = zero->operands[0];
    const Dim b = zero->operands[1];
    imply(Polynomial(a) - Polynomial(b) * Polynomial(floor_divide(a, b)), Relation::equal);
  }

  void learn_zero(const Polynomial& p) {
    if (skips_zero(p) || is_never_negative(p - 1) || is_never_negative(-1 - p)) return;
    for (Atom* atom : common_factor(p).monomial) {
      if (is_different(atom->self, 0)) return imply(isolate(p, atom).quotient, Relation::equal);
    }
    if (p.terms().size() == 1) imply_exact_division(p.terms()[0].monomial.sole());
    if (replace_an_atom(p)) return;
    if (learn_divisibility(solve({in_parts(p), Relation::equal}).p)) return imply(p, Relation::equal);
    imply_never_negative(p);
    imply_never_negative(-p);
  }

  /// Which atom of an equation had best be replaced, from worst to best.
  enum class Merit : std::uint8_t { never, named_by_difference, named_by_sum, choice, fresh };

  static Merit merit(const Atom& atom, const Polynomial& value) {
    const Span<Term> terms = value.variable_terms();
    if (!Store::fits(value) || any_atom(terms, [&](const Atom& other) { return &other == &atom; })) {
      return Merit::never;
    }
    const bool is_plain_sum =
        value.constant() >= 0 &&
        std::all_of(terms.begin(), terms.end(), [](const Term& term) { return term.coefficient > 0; });
    if (atom.kind == AtomKind::fresh) return Merit::fresh;
    // What depends on the inputs alone must stay that way.
    if (has_fresh_atom(terms)) return Merit::never;
    if (atom.is_choice()) return is_plain_sum && terms.size() == 1 ? Merit::choice : Merit::never;
    if (atom.kind != AtomKind::named) return Merit::never;
    return is_plain_sum ? Merit::named_by_sum : Merit::named_by_difference;
  }

  bool replace_an_atom(const Polynomial& p) {
    Atom* best = nullptr;
    Polynomial best_value;
    Merit best_merit = Merit::never;
    for (const Term& term : p.variable_terms()) {
      Atom* atom = term.monomial.sole();
      if (atom == nullptr || std::abs(term.coefficient) != 1) continue;
      const Polynomial value = (Polynomial(term) - p) * term.coefficient;
      if (const Merit gain = merit(*atom, value); gain > best_merit) {
        best = atom;
        best_value = value;
        best_merit = gain;
      }
    }
    if (best != nullptr) replace(*best, best_value);
    return best != nullptr;
  }

  /// What was known of the atom passes to its replacement.
  void replace(Atom& atom, const Polynomial& value) {
    atom.replacement = store_->intern(value);
    store_->advance_epoch();
    if (!is_infinite(atom.range.low)) imply_never_negative(value - atom.range.low);
    // That a size is at most `max_element_count` is not worth a fact about a sum.
    if (atom.range.high < max_element_count) imply_never_negative(atom.range.high - value);
    for (const Fact* fact = atom.facts; fact != nullptr; fact = fact->older) {
      imply(-Polynomial(fact->dim), fact->is_nonzero ? Relation::not_equal : Relation::at_most);
    }
    if (atom.part != nullptr) imply(value - smallest_parts_of(&atom), Relation::equal);
    if (atom.kind != AtomKind::fresh) learn_respelled_again();
  }

  /// In `a * x + m * y + c == 0`, `x` has one possible residue modulo `m` if `a` and `m` are coprime.
  /// This records it for the least prime factor of `m`; learning the equation again finds the next.
  bool learn_divisibility(const Polynomial& p) {
    const Span<Term> terms = p.variable_terms();
    for (std::int64_t k = terms.size() - 1; k >= 0; --k) {
      const std::int64_t modulus = common_divisor(terms.from(k + 1), common_divisor(terms.first(k)));
      Atom* atom = terms[k].monomial.sole();
      if (atom == nullptr || modulus < 2 || modulus > max_modulus) continue;
      if (std::gcd(modulus, terms[k].coefficient) != 1) continue;
      std::int64_t prime = 2;
      while (modulus % prime != 0) ++prime;
      std::int64_t residue = 0;
      while ((terms[k].coefficient % prime * residue + p.constant() % prime) % prime != 0) ++residue;
      if (split(*atom, prime, exact_quotient(*atom, prime, residue, p), residue)) return true;
    }
    return false;
  }

  /// `(atom - residue) / parts`. Of the spellings that `(h + 1) // 2` then has for its half, `(h + 1) // 4` and
  /// `(h + 3) // 4`, the one that the equation `p == 0` uses is the one that the model will ask about.
  Polynomial exact_quotient(Atom& atom, std::int64_t parts, std::int64_t residue, const Polynomial& p) {
    const Atom* root = &atom;
    while (root->whole != nullptr) root = root->whole;
    const Polynomial exact = Polynomial(&atom) - residue;
    const Division stated = divide_terms(exact - p * p.coefficient_of(Monomial(&atom)), {parts, {}});
    const Polynomial quotient = in_wholes(stated.quotient);
    const Atom* part = sole_atom(quotient.variable_terms());
    if (stated.remainder.is_zero() && part != nullptr && divide_the_same(*part, *root)) return quotient;
    return divide_by_constant(*store_, Polynomial(&atom), parts, true);
  }

  /// Records that `atom == parts * quotient + residue`.
  bool split(Atom& atom, std::int64_t parts, const Polynomial& quotient, std::int64_t residue) {
    const Polynomial leftover = Polynomial(quotient.constant()) * parts + residue;
    Atom* part = sole_atom(quotient.variable_terms());
    if (part == nullptr || part->kind != AtomKind::quotient) return false;
    if (atom.part != nullptr || !leftover.is_valid()) return false;
    for (const Atom* smaller = part; smaller != nullptr; smaller = smaller->part) {
      if (smaller == &atom) return false;
    }
    atom.part = part;
    atom.parts = parts;
    atom.leftover = leftover.constant();
    if (part->whole == nullptr) part->whole = &atom;
    narrow(atom, std::exchange(atom.range, Bounds{}));  // hands the range on to the part
    store_->advance_epoch();
    learn_respelled_again();
    return true;
  }

  Store* store_;
  Simplifier* simplifier_;
  std::vector<Constraint> pending_;
  std::vector<Constraint> watched_;
};

}  // namespace opkit::detail
