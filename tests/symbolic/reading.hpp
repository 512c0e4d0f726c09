// Lets tests write dims and conditions as text.
#pragma once

#include <string>

#include "opkit/symbolic/dim_pool.hpp"

namespace opkit::testing {

inline Dim read_dim(DimPool& pool, const std::string& text) {
  return pool.parse(text).value_or(Dim::invalid());
}

/// Two expressions around `<=`, `>=`, `==` or `!=`.
inline Condition read_condition(DimPool& pool, const std::string& text) {
  const std::size_t at = text.find_first_of("<>=!");
  const Dim left = read_dim(pool, text.substr(0, at));
  const Dim right = read_dim(pool, text.substr(at + 2));
  switch (text[at]) {
    case '<': return at_most(left, right);
    case '>': return at_least(left, right);
    case '=': return equals(left, right);
    default: return differs(left, right);
  }
}

}  // namespace opkit::testing
