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
struct Joined {
  using List = decltype((TypeList<>{} + ... + Lists{}));
};

/// Clang limits a fold expression to 256 operands, so a long one is first shortened, eight lists at a time.
template <class Head, class A, class B, class C, class D, class E, class F, class G, class H, class... Rest>
  requires(sizeof...(Rest) > 200)
struct Joined<Head, A, B, C, D, E, F, G, H, Rest...> {
  using Longer = decltype(Head{} + (A{} + B{} + C{} + D{} + E{} + F{} + G{} + H{}));
  using List = typename Joined<Longer, Rest...>::List;
};

template <class... Lists>
using Concatenated = typename Joined<Lists...>::List;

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
