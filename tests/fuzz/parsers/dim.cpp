// A dimension that can be read keeps its value when it is printed and read again.
#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "target.hpp"

void fuzz(std::string_view bytes) {
  opkit::DimPool pool;
  const std::optional<opkit::Dim> dim = pool.parse(bytes);
  const std::optional<opkit::Dim> again = dim ? pool.parse(to_string(*dim)) : std::nullopt;
  if (!again) return;
  const auto size_of = [](opkit::Dim symbol) {
    return std::optional<std::int64_t>(to_string(symbol).back() % 7 + 1);
  };
  const std::optional<std::int64_t> before = evaluate(*dim, size_of);
  const std::optional<std::int64_t> after = evaluate(*again, size_of);
  expect(!before || !after || *before == *after);
}
