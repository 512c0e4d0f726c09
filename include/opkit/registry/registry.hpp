// The ops that a program knows, fixed at compile time and searched in order. What is not named costs nothing.
//
//   using Ops = opkit::registry<MyConv, opkit::ops::all>;
//
// A nested registry is a layer: its ops may have the names of earlier ones, which then take their place.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "opkit/registry/op.hpp"
#include "opkit/registry/op_table.hpp"
#include "opkit/registry/type_list.hpp"

namespace opkit {
namespace detail {

template <class T>
concept IsRegistry = requires { typename T::OpList; };

template <class T>
struct OpsIn {
  static_assert(Op<T>, "an op is a final struct with a name, describe(Schema&) and infer(InferContext&) const");
  using List = TypeList<T>;
};

template <IsRegistry T>
struct OpsIn<T> {
  using List = typename T::OpList;
};

template <class T>
struct PartsOf {
  using List = TypeList<>;
};

template <class T>
  requires requires { typename T::Parts; }
struct PartsOf<T> {
  using List = typename T::Parts::OpList;
};

template <class Known, class... Candidates>
Concatenated<ListIf<!Contains<Known, Candidates>, Candidates>...> unknown_among(TypeList<Candidates...>);

/// `Known`, with the parts of `Latest`, and their parts in turn.
template <class Known, class... Latest>
auto with_parts(TypeList<Latest...>) {
  using New = decltype(unknown_among<Known>(Concatenated<typename PartsOf<Latest>::List...>{}));
  if constexpr (New::size == 0) {
    return Known{};
  } else {
    return decltype(with_parts<Concatenated<Known, New>>(New{})){};
  }
}

template <class List>
using WithParts = decltype(with_parts<List>(List{}));

struct Claim {
  std::string_view domain;
  std::string_view name;  // empty for a nested registry
  bool is_total = false;
};

template <class Member>
consteval Claim claim_of() {
  if constexpr (Op<Member>) return {domain_of<Member>().name, Member::name, !NarrowsItsClaim<Member>};
  return {};
}

consteval bool hides_an_op(Span<Claim> claims) {
  for (std::int64_t k = 0; k < claims.size(); ++k) {
    for (const Claim& later : claims.from(k + 1)) {
      if (claims[k].is_total && claims[k].name == later.name && claims[k].domain == later.domain) return true;
    }
  }
  return false;
}

template <class... Ops>
consteval bool are_distinct(TypeList<Ops...>) {
  // Not a fold expression, which Clang limits to 256 operands.
  return !Span<bool>{ContainsOnce<TypeList<Ops...>, Ops>...}.contains(false);
}

template <class List>
struct TableOf;

template <class... Ops>
struct TableOf<TypeList<Ops...>> {
  static constexpr std::array<const OpDef*, sizeof...(Ops)> ops{&op_def<Ops>...};
  static constexpr auto slots = OpTable::make_slots(std::array<std::string_view, sizeof...(Ops)>{Ops::name...});
};

}  // namespace detail

template <class... Members>
struct registry {
  using OpList = detail::Concatenated<typename detail::OpsIn<Members>::List...>;

  static_assert(detail::are_distinct(OpList{}), "an op is listed twice in this registry");
  static_assert(
      !detail::are_distinct(OpList{}) || !detail::hides_an_op({detail::claim_of<Members>()...}),
      "two ops of this registry have one name: give the first a `claims`, or put one in a nested registry");

  template <class T>
  static constexpr bool contains = detail::Contains<OpList, T>;

  static constexpr OpTable table() { return {detail::TableOf<OpList>::ops, detail::TableOf<OpList>::slots}; }
};

}  // namespace opkit
