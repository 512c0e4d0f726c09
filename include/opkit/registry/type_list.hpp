// Flat lists of types. Each operation is one pack expansion, so hundreds of ops cost little compile time.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "opkit/core/config.hpp"

namespace opkit::detail {

template <class... Ts>
struct TypeList {
  static constexpr std::size_t size = sizeof...(Ts);

  template <class... Us>
  TypeList<Ts..., Us...> operator+(TypeList<Us...>) const;
};

template <class... Lists>
using Concatenated = decltype((TypeList<>{} + ... + Lists{}));

template <bool Keep, class T>
using ListIf = std::conditional_t<Keep, TypeList<T>, TypeList<>>;

// Membership is asked of the compiler's base-class lookup, which needs no instantiation per pair of types.

template <class T>
struct Tag {};

template <std::size_t Position, class T>
struct TagAt : Tag<T> {};

template <class Positions, class... Ts>
struct TagsAt;

template <std::size_t... Positions, class... Ts>
struct TagsAt<std::index_sequence<Positions...>, Ts...> : TagAt<Positions, Ts>... {};

template <class... Ts>
TagsAt<std::index_sequence_for<Ts...>, Ts...> tags_of(TypeList<Ts...>);

template <class List, class T>
concept Contains = std::is_base_of_v<Tag<T>, decltype(tags_of(List{}))>;

template <class List, class T>
concept ContainsOnce = std::is_convertible_v<decltype(tags_of(List{}))*, Tag<T>*>;

}  // namespace opkit::detail
