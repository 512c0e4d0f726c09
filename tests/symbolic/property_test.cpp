// Builds random formulas twice: as dims, and as plain numbers at many points. The two must never disagree.
#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "symbolic/reading.hpp"

namespace opkit {
namespace {

#ifndef OPKIT_SEED_COUNT
#define OPKIT_SEED_COUNT 100  // raise it for a longer search
#endif

constexpr unsigned seed_count = OPKIT_SEED_COUNT;
constexpr std::size_t point_count = 96;

/// Nothing where a formula has no value: a divisor is zero, sides do not broadcast, or it has grown huge.
using Value = std::optional<std::int64_t>;

struct Formula {
  std::string text;
  Dim dim;
  std::array<Value, point_count> values;
};

struct Operator {
  const char* name;
  Dim (*on_dims)(Dim, Dim);
  double (*on_numbers)(double, double);
  bool prefers_constant = false;
};

// Doubles are exact at these magnitudes, and share no code with what is tested.
const std::array<Operator, 9> operators{{
    {"add", [](Dim a, Dim b) { return a + b; }, [](double a, double b) { return a + b; }},
    {"subtract", [](Dim a, Dim b) { return a - b; }, [](double a, double b) { return a - b; }},
    {"multiply", [](Dim a, Dim b) { return a * b; }, [](double a, double b) { return a * b; }},
    {"floor", floor_divide, [](double a, double b) { return std::floor(a / b); }, true},
    {"ceil", ceil_divide, [](double a, double b) { return std::ceil(a / b); }, true},
    {"modulo", modulo, [](double a, double b) { return a - b * std::floor(a / b); }, true},
    {"min", min, [](double a, double b) { return std::min(a, b); }},
    {"max", max, [](double a, double b) { return std::max(a, b); }},
    {"broadcast", broadcast,
     [](double a, double b) { return a == 1 ? b : (b == 1 || a == b ? a : std::nan("")); }},
}};

const Operator& remainder_operator = operators[5];

class Experiment {
 public:
  explicit Experiment(unsigned seed) : random_(seed), log_("seed " + std::to_string(seed)) {
    for (const std::string name : {"a", "b", "c"}) {
      const std::int64_t low = name == "c" && seed % 3 == 0 ? -4 : 0;
      Formula symbol{name, pool_.symbol(name, {low, max_element_count}), {}};
      for (Value& value : symbol.values) value = low + pick(pick(2) == 0 ? 3 : 25);
      formulas_.push_back(symbol);
    }
    symbol_count_ = formulas_.size();
    possible_.fill(true);
  }

  void grow(int count) {
    for (int k = 0; k < count; ++k) {
      const Operator& op = operators[to_size(pick(operators.size()))];
      const Formula a = pick(8) == 0 ? constant() : any_formula();
      const Formula b = pick(4) < (op.prefers_constant ? 3 : 1) ? constant() : any_formula();
      const Formula result = combine(op, a, b);
      check_values(result, result.dim);
      if (result.dim.is_valid() && !result.dim.is_known() && !depends_on_fresh(result.dim))
        formulas_.push_back(result);
    }
  }

  void check_simplification() {
    for (const Formula& formula : formulas_) check_values(formula, pool_.simplify(formula.dim));
  }

  void check_printing() {
    for (const Formula& formula : formulas_) {
      check_values(formula, testing::read_dim(pool_, to_string(formula.dim)));
    }
  }

  void check_proofs(int count) {
    for (int k = 0; k < count; ++k) {
      const Claim claim = any_claim();
      if (const auto verdict = decide(claim.condition))
        check_truth(claim, "decided", [&](std::size_t) { return verdict; });
      const std::string text = to_string(claim.condition);
      const Condition reread = testing::read_condition(pool_, text);
      check_truth(claim, text, [&](std::size_t point) { return evaluate(reread, at(point)); });
    }
  }

  /// Learns a claim that holds at enough points, and drops the others.
  void learn_something() {
    constexpr std::ptrdiff_t enough = 3;
    for (int attempt = 0; attempt < 20; ++attempt) {
      const Claim claim = any_claim();
      std::array<bool, point_count> left{};
      for (std::size_t k = 0; k < point_count; ++k) left[k] = possible_[k] && claim.truths[k] == true;
      if (std::count(left.begin(), left.end(), true) < enough || decide(claim.condition)) continue;
      possible_ = left;
      log_ += "; learned " + to_string(claim.condition);
      return pool_.learn(claim.condition);
    }
  }

  /// As a faulty model would, this goes on when nothing satisfies all that was learned.
  void check_after_learning_anything(int count) {
    for (int k = 0; k < count; ++k) {
      pool_.learn(any_claim().condition);
      const Dim simplified = pool_.simplify(any_formula().dim);
      REQUIRE_MESSAGE(to_string(simplified) != "?", log_);
    }
  }

 private:
  struct Claim {
    Condition condition;
    std::array<std::optional<bool>, point_count> truths;
  };

  struct Point {
    Span<Formula> symbols;
    std::size_t index;

    Value operator()(Dim dim) const {
      for (const Formula& symbol : symbols) {
        if (symbol.dim == dim) return symbol.values[index];
      }
      return std::nullopt;
    }
  };

  Point at(std::size_t index) const {
    return {Span<Formula>(formulas_).first(static_cast<std::int64_t>(symbol_count_)), index};
  }
  std::int64_t pick(std::size_t count) { return static_cast<std::int64_t>(random_() % count); }
  const Formula& any_formula() { return formulas_[to_size(pick(formulas_.size()))]; }

  Formula constant() {
    constexpr std::array<std::int64_t, 12> numbers{-3, -1, 0, 1, 1, 2, 2, 3, 4, 4, 6, 8};
    const std::int64_t number = numbers[to_size(pick(numbers.size()))];
    Formula formula{std::to_string(number), number, {}};
    formula.values.fill(number);
    return formula;
  }

  static Formula combine(const Operator& op, const Formula& a, const Formula& b) {
    constexpr double huge = 1e6;
    Formula result{
        op.name + ('(' + to_string(a.dim) + ", " + to_string(b.dim) + ')'), op.on_dims(a.dim, b.dim), {}};
    for (std::size_t k = 0; k < point_count; ++k) {
      const Value x = a.values[k];
      const Value y = b.values[k];
      if (!x || !y) continue;
      const double value = op.on_numbers(static_cast<double>(*x), static_cast<double>(*y));
      if (std::abs(value) < huge) result.values[k] = static_cast<std::int64_t>(value);
    }
    return result;
  }

  Claim any_claim() {
    const bool of_divisibility = pick(4) == 0;
    const Formula a = of_divisibility ? combine(remainder_operator, any_formula(), constant()) : any_formula();
    const Formula b = of_divisibility || pick(2) == 0 ? constant() : any_formula();
    Claim claim{{a.dim, static_cast<Relation>(pick(3)), b.dim}, {}};
    const bool swapped = pick(2) == 0;
    if (swapped) std::swap(claim.condition.left, claim.condition.right);
    for (std::size_t k = 0; k < point_count; ++k) {
      const Value x = (swapped ? b : a).values[k];
      const Value y = (swapped ? a : b).values[k];
      if (x && y)
        claim.truths[k] =
            std::array{x == y, x != y, x <= y}[static_cast<std::size_t>(claim.condition.relation)];
    }
    return claim;
  }

  void check_values(const Formula& formula, Dim dim) {
    const Bounds range = bounds(dim);
    const bool is_opaque = depends_on_fresh(dim);
    for (std::size_t k = 0; k < point_count; ++k) {
      const Value value = formula.values[k];
      if (!possible_[k] || !value) continue;
      if (range.low <= *value && *value <= range.high && (is_opaque || evaluate(dim, at(k)) == value)) continue;
      FAIL(log_, ": ", formula.text, " became ", to_string(dim), " in [", range.low, ", ", range.high,
           "], but is ", *value, describe(k));
    }
  }

  void check_truth(const Claim& claim, const std::string& how,
                   FunctionRef<std::optional<bool>(std::size_t)> answer) {
    for (std::size_t k = 0; k < point_count; ++k) {
      if (!possible_[k] || !claim.truths[k] || answer(k) == claim.truths[k]) continue;
      FAIL(log_, ": ", to_string(claim.condition.left), " against ", to_string(claim.condition.right), " (",
           how, ") is wrong", describe(k));
    }
  }

  std::string describe(std::size_t point) const {
    std::string text = " at";
    for (const Formula& symbol : at(point).symbols)
      text += ' ' + symbol.text + '=' + std::to_string(symbol.values[point].value_or(0));
    return text;
  }

  DimPool pool_;
  std::mt19937 random_;
  std::string log_;
  std::vector<Formula> formulas_;
  std::size_t symbol_count_ = 0;
  std::array<bool, point_count> possible_{};
};

TEST_CASE("values, bounds, proofs and printed text agree with plain arithmetic") {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Experiment experiment(seed);
    experiment.grow(30);
    experiment.check_proofs(20);
    experiment.check_printing();
  }
}

TEST_CASE("learned facts change no value at the points where they hold") {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Experiment experiment(seed);
    experiment.grow(12);
    for (int round = 0; round < 4; ++round) {
      experiment.learn_something();
      experiment.check_simplification();
      experiment.grow(6);
      experiment.check_proofs(6);
    }
    experiment.check_printing();
  }
}

TEST_CASE("facts that contradict each other leave every dim valid") {
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    Experiment experiment(seed);
    experiment.grow(20);
    experiment.check_after_learning_anything(20);
  }
}

TEST_CASE("constants near the ends of int64 give the right value or none") {
  constexpr std::array<std::int64_t, 9> numbers{INT64_MIN,         -INT64_MAX,    -2,       -1, 1, 3,
                                                INT64_MAX / 2 + 1, INT64_MAX - 1, INT64_MAX};
  for (unsigned seed = 0; seed < seed_count; ++seed) {
    std::mt19937 random(seed);
    DimPool pool;
    const std::int64_t n = seed % 5;
    // Each formula beside its value, which checked arithmetic on plain integers gives.
    std::vector<std::pair<Dim, Dim>> formulas{{pool.symbol("n"), n}, {pool.symbol("m", Bounds{}), n}};
    const auto pick = [&] {
      const Dim number = numbers[random() % numbers.size()];
      return random() % 3 == 0 ? std::pair(number, number) : formulas[random() % formulas.size()];
    };
    for (int step = 0; step < 40; ++step) {
      const Operator& op = operators[random() % (operators.size() - 1)];  // all but broadcast
      const auto [a, x] = pick();
      const auto [b, y] = pick();
      const Condition fact = x == y ? equals(a, b) : (x.value() < y.value() ? at_most(a, b) : differs(a, b));
      const std::string fact_text = to_string(fact);
      REQUIRE_MESSAGE(decide(fact) != false, "seed ", seed, ": ", fact_text);
      if (step % 8 == 0) pool.learn(fact);
      const Dim dim = op.on_dims(a, b);
      const Dim expected = op.on_dims(x, y);
      const Value value = evaluate(dim, [&](Dim symbol) { return is_fresh(symbol) ? Value() : n; });
      if (!value || !expected.is_known()) continue;
      const std::string text =
          op.name + (" of " + to_string(a)) + " and " + to_string(b) + " gave " + to_string(dim);
      REQUIRE_MESSAGE(value == expected.value(), "seed ", seed, ": ", text);
      REQUIRE_MESSAGE(decide(equals(dim, expected)) != false, "seed ", seed, ": ", text);
      formulas.emplace_back(dim, expected);
    }
  }
}

}  // namespace
}  // namespace opkit
