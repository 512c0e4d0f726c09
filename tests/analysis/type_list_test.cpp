#include "opkit/registry/type_list.hpp"

#include <doctest/doctest.h>

namespace opkit::test::type_lists {

template <std::size_t... Numbers>
constexpr bool joins_in_order(std::index_sequence<Numbers...> /*numbers*/) {
  using Joined = detail::Concatenated<detail::TypeList<std::index_sequence<Numbers>>...>;
  return std::is_same_v<Joined, detail::TypeList<std::index_sequence<Numbers>...>>;
}

TEST_CASE("more lists are joined than one fold expression may hold") {
  CHECK(joins_in_order(std::make_index_sequence<300>{}));
}

}  // namespace opkit::test::type_lists
