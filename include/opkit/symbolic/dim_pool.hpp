// Creates symbols, owns every expression made from them, and remembers what is known about them.
//
//   DimPool pool;
//   const Dim height = pool.symbol("height");
//   pool.learn(equals(modulo(height, 4), 0));
//   4 * floor_divide(height, 4) == height;    // true
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "opkit/core/tensor_view.hpp"
#include "opkit/symbolic/condition.hpp"
#include "opkit/symbolic/dim.hpp"
#include "opkit/symbolic/learner.hpp"
#include "opkit/symbolic/parse.hpp"
#include "opkit/symbolic/print.hpp"

namespace opkit {

/// A condition in solved form: `subject` lies in `range`. Conditions with one subject are easy to compare.
struct SolvedCondition {
  Dim subject;
  Bounds range;
};

/// Arithmetic and proofs on a pool's dims change the pool, so they are for one thread at a time. Comparing,
/// printing and evaluating only read.
class DimPool final : private detail::Algebra {
 public:
  static constexpr Bounds any_size{0, max_element_count};

  DimPool() = default;
  DimPool(const DimPool&) = delete;
  DimPool& operator=(const DimPool&) = delete;
  ~DimPool() = default;

  /// The same name gives the same symbol. Bounds that are stated for it again narrow the earlier ones.
  Dim symbol(std::string_view name, Bounds range = any_size) {
    const Dim dim = store_.named(name, range);
    if (range != any_size) {
      learn(at_least(dim, range.low));
      learn(at_most(dim, range.high));
    }
    return dim;
  }

  /// A new symbol that prints as `_1`, `_2`... It gives its name up if a named symbol asks for it.
  Dim fresh(Bounds range = any_size) { return store_.fresh(range); }

  /// A new symbol from 0 to `limit`.
  Dim fresh_at_most(Dim limit) {
    const std::int64_t high = bounds(limit).high;
    const Dim dim = fresh({0, std::clamp<std::int64_t>(high, 0, max_element_count)});
    // No expression mentions the symbol yet, so this fact puts none out of date.
    if (detail::algebra_of(limit) == this)
      store_.add_fact(detail::Polynomial(simplify(limit)) - detail::Polynomial(dim), false);
    return dim;
  }

  /// Takes `condition` to hold from now on. One that is provably false is ignored.
  void learn(const Condition& condition) {
    if (detail::algebra_of(condition.left, condition.right) != this || decide(condition).has_value()) return;
    learner_.learn(condition);
  }

  /// `dim` as it would be built with all that is known now.
  Dim simplify(Dim dim) { return detail::algebra_of(dim) == this ? simplifier_.simplify(dim) : dim; }

  /// `seq` in [5, INT64_MAX] for `(seq + 1) // 2 >= 3`. Nothing for `!=`.
  std::optional<SolvedCondition> solve(const Condition& condition) {
    const auto [p, relation] = detail::solve(detail::constraint_of(condition));
    if (relation == Relation::not_equal || p.variable_terms().empty() || p.constant() == INT64_MIN)
      return std::nullopt;
    const bool rises = p.terms().front().coefficient > 0;
    const Dim subject = store_.intern_as_is(rises ? p - p.constant() : p.constant() - p);
    const std::int64_t limit = rises ? -p.constant() : p.constant();
    if (relation == Relation::equal) return SolvedCondition{subject, {limit, limit}};
    return SolvedCondition{subject, rises ? Bounds{INT64_MIN, limit} : Bounds{limit, INT64_MAX}};
  }

  /// If `remainder` is one such as `(height // 2) % 2`, and all that is known of its symbol's divisibility
  /// settles it: that, as in `height % 4 == 0`.
  std::optional<Condition> divisibility_behind(Dim remainder) {
    const std::optional<detail::Period> period = detail::period_of(detail::terms_of(remainder));
    if (!period || period->symbol->part == nullptr) return std::nullopt;
    const detail::Polynomial parts = detail::smallest_parts_of(period->symbol);
    if (!parts.is_valid() || parts.terms().front().coefficient % period->length != 0) return std::nullopt;
    return equals(period->symbol->self, store_.intern_as_is(parts));
  }

  /// Reads `past + seq`, `min(seq, 512)`, `floor(height/2 + 1/2)` and the like. Other text creates no symbols.
  /// Words that only hyphens join, as in `batch-size`, are one name.
  std::optional<Dim> parse(std::string_view text) {
    if (detail::is_name(text)) return symbol(text);
    // A rehearsal in another pool finds faults before any symbol is created here.
    return DimPool().read(text, Bounds{}) ? read(text, any_size) : std::nullopt;
  }

 private:
  /// Models repeat their layers, and with them a few questions, so the latest answers are kept by hash.
  struct Answer {
    Dim a;
    Dim b;
    std::int64_t question = -1;
    Dim result;
  };

  static constexpr int answer_bits = 8;
  static constexpr std::int64_t first_relation = static_cast<std::int64_t>(detail::Operation::broadcast) + 1;
  static constexpr std::int64_t kinds_of_question =
      first_relation + static_cast<std::int64_t>(Relation::at_most) + 1;

  template <class Compute>
  Dim remembered(std::int64_t kind, Dim a, Dim b, const Compute& compute) {
    if (answers_.empty()) answers_.resize(std::size_t{1} << answer_bits);
    const std::int64_t question = store_.epoch() * kinds_of_question + kind;
    Answer& answer =
        answers_[detail::mix_dim(detail::mix_dim(detail::mix(0, kind), a), b) >> (64 - answer_bits)];
    if (answer.question != question || answer.a != a || answer.b != b) answer = {a, b, question, compute()};
    return answer.result;
  }

  Dim apply(detail::Operation operation, Dim a, Dim b) override {
    return remembered(static_cast<std::int64_t>(operation), a, b,
                      [&] { return simplifier_.apply(operation, a, b); });
  }

  bool proves(Dim a, Relation relation, Dim b) override {
    const auto prove = [&] { return Dim(simplifier_.proves(a, relation, b) ? 1 : 0); };
    return remembered(first_relation + static_cast<std::int64_t>(relation), a, b, prove) == 1;
  }

  Bounds bounds_of(Dim dim) override { return store_.range_of(simplifier_.simplify(dim)); }

  std::string text_of(Dim dim) const override { return detail::Printer::print(detail::Polynomial(dim)); }

  std::string text_of(Dim a, Relation relation, Dim b) const override {
    return detail::Printer::print(Condition{a, relation, b});
  }

  std::optional<Dim> read(std::string_view text, Bounds new_symbol_range) {
    const auto named = [&](std::string_view name) { return store_.named(name, new_symbol_range); };
    const Dim dim = detail::ExpressionParser(text, named).parse();
    return dim.is_valid() ? std::optional(dim) : std::nullopt;
  }

  detail::Store store_{*this};
  detail::Simplifier simplifier_{store_};
  detail::Learner learner_{store_, simplifier_};
  std::vector<Answer> answers_;
};

}  // namespace opkit
