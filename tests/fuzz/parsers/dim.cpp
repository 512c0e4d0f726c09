// A dimension that can be read has the value that plain arithmetic gives its text, also when it is printed and
// read again, and comparisons between dimensions are decided rightly or not at all.
#include <vector>

#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "opkit/symbolic/parse_condition.hpp"
#include "target.hpp"

namespace {

using namespace opkit;

/// A size for each name, 0 and 1 among them.
struct Sizes {
  int round;

  std::int64_t of(std::string_view name) const { return (name.back() + round) % (3 + 4 * round); }

  /// A fresh symbol stands for a product that grew too large to keep.
  std::optional<std::int64_t> operator()(Dim symbol) const {
    return is_fresh(symbol) ? std::nullopt : std::optional(of(to_string(symbol)));
  }
};

constexpr Sizes rounds[] = {{0}, {1}, {9}};

/// Either may be missing, since simplifying changes where a value overflows or divides by zero.
template <class T>
bool are_compatible(std::optional<T> a, std::optional<T> b) {
  return !a || !b || *a == *b;
}

void check_expression(std::string_view text, Span<Sizes> all_sizes) {
  DimPool pool;
  const std::optional<Dim> dim = pool.parse(text);
  if (!dim || detail::is_name(text) || depends_on_fresh(*dim)) return;
  const std::optional<Dim> again = pool.parse(to_string(*dim));
  for (const Sizes sizes : all_sizes) {
    const auto number = [&](std::string_view name) { return Dim(sizes.of(name)); };
    const std::optional<std::int64_t> value = evaluate(*dim, sizes);
    expect(are_compatible(value, detail::ExpressionParser(text, number).parse().known()));
    if (again) expect(are_compatible(value, evaluate(*again, sizes)));
  }
}

void check_comparisons(std::string_view text, Span<Sizes> all_sizes) {
  DimPool pool;
  const auto conditions = detail::parse_comparisons(text, [&](std::string_view side) -> Result<Dim> {
    const std::optional<Dim> dim = pool.parse(side);
    if (!dim) return invalid("it is no expression");
    return *dim;
  });
  if (!conditions) return;
  // What is decided after learning the earlier ones must hold for all sizes that meet those.
  std::vector<Sizes> allowed(all_sizes.begin(), all_sizes.end());
  for (const Condition& condition : *conditions) {
    for (const Sizes sizes : allowed) expect(are_compatible(decide(condition), evaluate(condition, sizes)));
    std::erase_if(allowed, [&](Sizes sizes) { return evaluate(condition, sizes) != true; });
    pool.learn(condition);
  }
}

}  // namespace

void fuzz(std::string_view bytes) {
  // `broadcast` takes for granted that its operands fit together, which these sizes seldom do.
  const bool has_values = bytes.find("broadcast") == std::string_view::npos;
  const Span<Sizes> sizes = Span<Sizes>::of(rounds, has_values ? std::ssize(rounds) : 0);
  check_expression(bytes, sizes);
  check_comparisons(bytes, sizes);
}
