// Reads comparisons as Python writes them: `height % 32 == 0`, or a chain such as `1 <= batch <= 8`.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "opkit/core/function_ref.hpp"
#include "opkit/core/result.hpp"
#include "opkit/core/small_vector.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit::detail {

inline std::string_view without_outer_spaces(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

inline std::optional<Condition> comparison(Dim a, std::string_view sign, Dim b) {
  if (sign == "==") return equals(a, b);
  if (sign == "!=") return differs(a, b);
  if (sign == "<=") return at_most(a, b);
  if (sign == ">=") return at_least(a, b);
  if (sign == "<") return at_most(a, b - 1);
  if (sign == ">") return at_least(a, b + 1);
  return std::nullopt;
}

/// One condition for each sign. `read_side` reads what stands between them.
inline Result<SmallVector<Condition>> parse_comparisons(std::string_view text,
                                                        FunctionRef<Result<Dim>(std::string_view)> read_side) {
  constexpr std::string_view sign_characters = "<>=!";
  const auto take = [&](std::size_t count) {
    const std::string_view taken = text.substr(0, count);
    text.remove_prefix(taken.size());
    return without_outer_spaces(taken);
  };
  if (text.find_first_of(sign_characters) == std::string_view::npos)
    return invalid("it compares nothing, expected one of == != < <= > >=");

  SmallVector<Condition> conditions;
  OPKIT_TRY_ASSIGN(Dim left, read_side(take(text.find_first_of(sign_characters))));
  while (!text.empty()) {
    const std::string_view sign = take(text.find_first_not_of(sign_characters));
    OPKIT_TRY_ASSIGN(const Dim right, read_side(take(text.find_first_of(sign_characters))));
    const std::optional<Condition> condition = comparison(left, sign, right);
    if (!condition) return invalid("it has {}, expected one of == != < <= > >=", sign);
    if (!condition->left.is_valid() || !condition->right.is_valid())
      return invalid("a side of it has no value");
    conditions.push_back(*condition);
    left = right;
  }
  return conditions;
}

}  // namespace opkit::detail
