#include <doctest/doctest.h>

#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "symbolic/reading.hpp"

namespace opkit {
namespace {

using testing::read_condition;
using testing::read_dim;

static_assert(sizeof(Dim) <= 16 && std::is_trivially_copyable_v<Dim>);

struct Spelling {
  std::string written;
  std::string simplified;
};

void check_spellings(Span<Spelling> table) {
  for (const Spelling& row : table) {
    CAPTURE(row.written);
    DimPool pool;
    const Dim dim = read_dim(pool, row.written);
    CHECK(to_string(dim) == row.simplified);
    CHECK(read_dim(pool, row.simplified) == dim);
  }
}

TEST_CASE("plain integers follow Python") {
  CHECK(Dim() == 0);
  CHECK(floor_divide(Dim(-7), 2) == -4);
  CHECK(ceil_divide(Dim(-7), 2) == -3);
  CHECK(ceil_divide(Dim(7), -2) == -3);
  CHECK(ceil_divide(Dim(7), 2) == 4);
  CHECK(modulo(-7, 2) == 1);
  CHECK(modulo(7, -2) == -1);
  CHECK(modulo(INT64_MIN, -1) == 0);
  CHECK(broadcast(1, 0) == 0);
  CHECK(product({2, 3, 4}) == 24);
  CHECK(product({}) == 1);
}

TEST_CASE("overflow, division by zero and mixed pools are invalid, and stay so") {
  DimPool pool;
  DimPool other;
  const Dim n = pool.symbol("n");
  for (const Dim bad :
       {Dim(INT64_MAX) + 1, Dim(INT64_MIN) - 1, -Dim(INT64_MIN), Dim(INT64_MAX) * 2, Dim(UINT64_MAX),
        floor_divide(Dim(INT64_MIN), -1), floor_divide(Dim(1), 0), floor_divide(n, 0), ceil_divide(n, 0),
        modulo(n, 0), n * INT64_MAX * 2, n + INT64_MAX + 1, n + other.symbol("n")}) {
    for (const Dim result : {bad, bad + 1, 1 - bad, bad * 0, n * bad, min(bad, 1), max(bad, bad),
                             broadcast(2, bad), modulo(bad, 1)}) {
      CHECK(result == Dim::invalid());
    }
    CHECK_FALSE(bad.known().has_value());
    CHECK_FALSE(decide(equals(bad, bad)).has_value());
    CHECK(to_string(bad) == "?");
  }
}

TEST_CASE("sums and products") {
  check_spellings({
      {"seq + past", "past + seq"},
      {"a + b - a", "b"},
      {"(a + 1) * (a - 1) - a * a", "-1"},
      {"512 - seq", "512 - seq"},
      {"-a - 2 * b - 3", "-a - 2 * b - 3"},
      {"seq * batch * 768", "768 * batch * seq"},
      {"batch * past + batch * seq", "batch * (past + seq)"},
      {"(h - 2) * (w - 2) + 1", "(h - 2) * (w - 2) + 1"},
      {"3 * (h - 2) * n * (w - 2)", "3 * n * (h - 2) * (w - 2)"},
  });
}

TEST_CASE("division") {
  check_spellings({
      {"(h - 1) // 2 + 1", "(h + 1) // 2"},
      {"(h - 3) // 2 + 1", "(h - 1) // 2"},
      {"((h + 1) // 2 + 1) // 2", "(h + 3) // 4"},
      {"(h // 2 - 1) // 2 + 1", "(h + 2) // 4"},
      {"(4 * h + 2) // 8", "h // 2"},
      {"(6 * h + w) // 3", "2 * h + w // 3"},
      {"-(-h // 4)", "(h + 3) // 4"},
      {"h // -2", "-((h + 1) // 2)"},
      {"(b * s * 384) // (s * 32)", "12 * b"},
      {"(b * s * 3) // (s * 6)", "b // 2"},
      {"b * (past + seq) * 64 // (4 * (past + seq))", "16 * b"},
      {"(past + seq) // (b * (past + seq))", "1 // b"},
      {"(h // 2) * (w // 2) * 8 // (w // 2)", "8 * (h // 2)"},
      {"CeilDiv(a, b)", "(a + b - 1) // b"},
      {"CeilDiv(a * b, b)", "a"},
      {"h - h // 2 - (h + 1) // 2", "0"},
      {"h - h // 2", "(h + 1) // 2"},
      {"h // 2 + (h + 1) // 2", "h"},
      {"h + h % 2", "2 * ((h + 1) // 2)"},
      {"(h + 3) // 4 + (h + 3) // 4 % 2", "2 * ((h + 7) // 8)"},
      {"h % 4", "h % 4"},
      {"(4 * a + h) % 4", "h % 4"},
      {"h % 8 % 4", "h % 4"},
      {"h % 4 // 4", "0"},
      {"h // 4 % 7", "(h // 4) % 7"},
      {"h + (7 - h % 7) % 7", "7 * ((h + 6) // 7)"},
      {"b * (h % 4)", "b * (h % 4)"},
      {"a * b % b", "0"},
      {"a % b", "a % b"},
      {"a % b // b", "0"},
  });
}

TEST_CASE("min, max and broadcast") {
  check_spellings({
      {"min(512, seq)", "min(seq, 512)"},
      {"min(seq, 9223372036854775807)", "seq"},
      {"min(b * seq, 9223372036854775807)", "b * seq"},
      {"max(seq - 9223372036854775807 - 1, 0)", "0"},
      {"max(b * seq - 9223372036854775807, 0)", "0"},
      {"max(seq, 0)", "seq"},
      {"min(min(seq, 512), 256)", "min(seq, 256)"},
      {"min(past + seq, seq)", "seq"},
      {"max(seq // 2, seq)", "seq"},
      {"max(max(seq - 1, 0) - 1, 0)", "max(seq - 2, 0)"},
      {"min(max(a, b), a)", "a"},
      {"broadcast(1, a)", "a"},
      {"broadcast(a, 0)", "0"},
      {"broadcast(a + 2, 7)", "7"},
      {"broadcast(a, b + 2)", "b + 2"},
      {"broadcast(b, a)", "broadcast(a, b)"},
      {"broadcast(broadcast(a, b), broadcast(c, a))", "broadcast(broadcast(a, b), c)"},
      {"broadcast(min(past + seq, 512), past + seq)", "past + seq"},
      {"broadcast(seq // 2, seq)", "broadcast(seq, seq // 2)"},
  });
}

TEST_CASE("PyTorch's and sympy's spellings") {
  check_spellings({
      {"floor(h/2 + 1/2)", "(h + 1) // 2"},
      {"floor(floor(h/2 - 1/2)/2) + 1", "(h + 3) // 4"},
      {"ceiling(h/4)", "(h + 3) // 4"},
      {"(((s0 - 1)//2)) + 1", "(s0 + 1) // 2"},
      {"Min(512, s0, s1)", "min(s0, s1, 512)"},
      {"Max(1, s0)", "max(s0, 1)"},
      {"Mod(s0, 3)", "s0 % 3"},
      {"s0**2", "s0 * s0"},
      {"CeilToInt(IntTrueDiv(s0, 2))", "(s0 + 1) // 2"},
  });
}

TEST_CASE("text that is no expression is refused and leaves no symbol behind") {
  DimPool pool;
  const Dim first = pool.fresh();
  for (const std::string& text : std::vector<std::string>{
           "", "_1 +", "_1 b", "(_1", "_1)", "f(_1)", "min(_1)", "_1 // 0", "3d", "_1.x", "_1 ** _1",
           "_1 + 99999999999999999999", std::string(100000, '(') + "_1", std::string(100000, '-') + "_1"}) {
    CHECK_FALSE(pool.parse(text).has_value());
  }
  CHECK(to_string(first) == "_1");
}

TEST_CASE("symbols") {
  DimPool pool;
  const Dim taken = pool.symbol("_1");
  const Dim fresh = pool.fresh();
  CHECK(pool.symbol("_1") == taken);
  CHECK(to_string(fresh) == "_2");
  CHECK(pool.symbol("_2") != fresh);
  CHECK(to_string(fresh) == "_3");
  CHECK(to_string(pool.symbol("batch size") * 2) == "2 * (batch size)");

  CHECK((is_symbol(taken) && !is_fresh(taken) && is_fresh(fresh)));
  CHECK_FALSE((is_symbol(taken + 1) || is_symbol(taken * 2) || is_symbol(3)));
  CHECK(depends_on_fresh(min(taken, floor_divide(fresh, 2))));
  CHECK_FALSE(depends_on_fresh(taken * taken));

  CHECK(bounds(pool.symbol("n", {1, 100}) * 2 + 1) == Bounds{3, 201});
  CHECK(bounds(pool.symbol("n", {0, 10})) == Bounds{1, 10});
  const Dim count = pool.fresh_at_most(taken * pool.symbol("n"));
  CHECK(provably_at_most(count, taken * pool.symbol("n")));
  CHECK(provably_at_most(count, taken * 10));
  CHECK_FALSE(provably_at_most(count, taken));
}

TEST_CASE("evaluation and substitution") {
  DimPool pool;
  const Dim a = pool.symbol("a");
  const Dim dim = read_dim(pool, "min(a, 5) + a // b");
  CHECK(evaluate(dim, [&](Dim symbol) { return symbol == a ? 7 : 2; }) == 8);
  CHECK_FALSE(evaluate(dim, [](Dim) { return 0; }).has_value());
  CHECK_FALSE(evaluate(dim, [](Dim) { return std::nullopt; }).has_value());
  CHECK(to_string(substitute(dim, [&](Dim) { return a; })) == "min(a, 5) + 1");
  int symbols = 0;
  for_each_symbol(dim, [&](Dim) { ++symbols; });
  CHECK(symbols == 2);

  const Condition condition = equals(modulo(a, 4), 0);
  pool.learn(condition);
  CHECK(evaluate(condition, [](Dim) { return 6; }) == false);
  CHECK(evaluate(condition, [](Dim) { return 8; }) == true);
}

TEST_CASE("what can be decided") {
  const auto check = [](std::optional<bool> expected, Span<std::string> conditions) {
    for (const std::string& text : conditions) {
      CAPTURE(text);
      DimPool pool;
      const Condition condition = read_condition(pool, text);
      CHECK((condition.left + condition.right).is_valid());
      CHECK(decide(condition) == expected);
    }
  };
  check(true,
        {"min(s, 512) <= s", "s // 2 <= s", "(s + 1) // 2 <= s", "s // 4 <= s // 2", "h <= 4 * ((h + 3) // 4)",
         "h % 4 <= 3", "min(s, 256) <= min(s, 512)", "min(s, 512) // 2 <= s // 2", "s <= s * (b + 1)",
         "a // b <= a", "a % (b + 1) <= b", "2 * a != 2 * b + 1", "s - min(s, 1) == max(s - 1, 0)",
         "min(a, b) + max(a, b) == a + b", "a + 1 <= broadcast(a + 1, b + 1)", "broadcast(a, b) <= max(a, b)"});
  check(false, {"s + 1 <= s // 2", "a + b == -1", "h % 4 == 4"});
  check(std::nullopt, {"1 <= s", "s != 1", "s <= b * s", "a <= broadcast(a, b)", "h % 4 == 0", "a == b"});
}

TEST_CASE("conditions print in solved form, before and after they are learned") {
  for (const Spelling& row : std::vector<Spelling>{
           {"seq - 12 <= 500", "seq <= 512"},
           {"0 <= 3 * seq - 2", "seq >= 1"},
           {"3 <= (h + 1) // 2", "h >= 5"},
           {"h // 4 <= 7", "h <= 31"},
           {"4 * (h // 4) == h", "h % 4 == 0"},
           {"2 * ((h + 1) // 2) == h", "h % 2 == 0"},
           {"h // 4 == 7 * (h // 28)", "(h // 4) % 7 == 0"},
           {"b * h == 4 * b * (h // 4)", "b * (h % 4) == 0"},
           {"min(seq, 512) == seq", "seq <= 512"},
           {"min(seq, 512) != seq", "seq >= 513"},
           {"1 <= max(seq - 2, 0)", "seq >= 3"},
           {"seq <= 512 - past", "past + seq <= 512"},
           {"total == seq + past", "total == past + seq"},
           {"b * s == b * t", "b * s == b * t"},
           {"6 == 2 * n", "n == 3"},
           {"a + 1 != b + 1", "a != b"},
           {"3 <= 2", "3 <= 2"},
       }) {
    CAPTURE(row.written);
    DimPool pool;
    const Condition condition = read_condition(pool, row.written);
    CHECK(to_string(condition) == row.simplified);
    pool.learn(condition);
    CHECK(to_string(condition) == row.simplified);
    CHECK(decide(condition) == (row.written != "3 <= 2"));
  }
}

TEST_CASE("facts simplify what was built before them and after") {
  const auto check = [](Span<std::string> facts, const std::string& written, const std::string& simplified) {
    CAPTURE(written);
    DimPool pool;
    const Dim before = read_dim(pool, written);
    for (const std::string& fact : facts) pool.learn(read_condition(pool, fact));
    CHECK(to_string(pool.simplify(before)) == simplified);
    CHECK(pool.simplify(read_dim(pool, written)) == pool.simplify(before));
  };
  check({"seq <= 512"}, "min(seq, 512)", "seq");
  check({"seq != 0"}, "max(seq - 1, 0)", "seq - 1");
  check({"1 <= b * s"}, "min(s, 1)", "1");
  check({"past + seq <= 512"}, "min(past + seq, 512) + min(seq, 512)", "past + 2 * seq");
  check({"b * s <= 100"}, "min(2 * b * s, 200)", "2 * b * s");
  check({"a <= b", "b <= c"}, "a + b + min(a, c)", "b + 2 * a");
  check({"a != 1"}, "broadcast(b, a)", "a");
  check({"h % 4 == 0"}, "4 * (h // 4)", "h");
  check({"h % 4 == 0"}, "(h + 1) // 2", "h // 2");
  check({"h % 16 == 0"}, "2 * ((h + 3) // 4)", "h // 2");
  check({"h % 2 == 1"}, "2 * (h // 2) + 1", "h");
  check({"h % 4 == 0", "h % 3 == 0"}, "h % 12", "0");
  check({"h // 4 % 7 == 0"}, "7 * (h // 28)", "h // 4");
  check({"h % 4 == 0", "1 <= h"}, "min(h // 4, 1)", "1");
  check({"h % 4 == 0", "w % 4 == 0"}, "96 * (h // 4) * (w // 4) // (w // 4)", "24 * h");
  check({"h % 4 == 0", "w % 4 == 0"}, "(h // 2) * (w // 2)", "(h // 2) * (w // 2)");
  check({"1 <= b", "b * (h % 4) == 0"}, "4 * (h // 4)", "h");
  check({"(past + seq) % 4 == 0"}, "(past + seq) % 4", "0");
  check({"n % b == 0"}, "b * (n // b) - n", "0");
  // The skip connections of a U-Net whose strided convolutions round up, from the innermost.
  check({"2 * ((h + 7) // 8) == (h + 3) // 4", "2 * ((h + 3) // 4) == (h + 1) // 2"}, "4 * ((h + 7) // 8)",
        "(h + 1) // 2");
  check({"2 * ((h + 7) // 8) == (h + 3) // 4", "2 * ((h + 3) // 4) == (h + 1) // 2", "2 * ((h + 1) // 2) == h"},
        "8 * ((h + 7) // 8)", "h");
  check({"w // 4 % 7 == 0", "h == w"}, "h + 7 * (w // 28)", "h + h // 4");
  check({"total == past + seq"}, "total - seq", "past");
  check({"n == 3"}, "n * m", "3 * m");
  check({"a == b"}, "broadcast(a, b)", "a");
  check({"b % 2 == 0", "b <= 8", "a == b"}, "min(a, 8) + a % 2", "a");
}

TEST_CASE("a fresh symbol gives way to the inputs, never the reverse") {
  DimPool pool;
  const Dim fresh = pool.fresh();
  const Dim other = pool.fresh();
  const Dim seq = pool.symbol("seq");
  pool.learn(equals(seq, 2 * other));
  CHECK(pool.simplify(seq) == seq);
  pool.learn(equals(seq, fresh + 1));
  CHECK(pool.simplify(fresh) == seq - 1);
}

TEST_CASE("expressions that keep growing become fresh symbols with sound bounds") {
  DimPool pool;
  const Dim n = pool.symbol("n", {0, 1});
  Dim power = n;
  Dim sum = 0;
  Dim nest = n;
  for (int k = 0; k < 300; ++k) {
    const Dim next = pool.symbol("s" + std::to_string(k), {0, 10});
    power *= n;
    sum += next;
    nest = max(min(nest, next) + floor_divide(next, 3), n);
  }
  CHECK(bounds(power) == Bounds{0, 1});
  CHECK(bounds(sum) == Bounds{0, 3000});
  CHECK(bounds(nest).high >= 13);
  for (const Dim dim : {power, sum, nest}) CHECK(depends_on_fresh(dim));
}

TEST_CASE("a long chain of equalities needs no deep recursion") {
  DimPool pool;
  SmallVector<Dim> symbols;
  for (int k = 0; k < 5000; ++k) symbols.push_back(pool.fresh());
  for (std::int64_t k = symbols.size() - 1; k > 0; --k) pool.learn(equals(symbols[k], symbols[k - 1]));
  CHECK(is_fresh(pool.simplify(symbols.back())));
  CHECK(pool.simplify(symbols[10]) == symbols[0]);
}

}  // namespace
}  // namespace opkit
