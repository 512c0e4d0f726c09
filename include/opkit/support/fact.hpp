// The value of a formula for one node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/support/outline.hpp"

namespace opkit::detail::support {

/// `kind` says which member holds the content.
struct Fact {
  enum class Kind : std::uint8_t { unknown, integer, real, text, dtype, operand, node, list };

  Kind kind = Kind::unknown;
  DType dtype = DType::undefined;
  float real = 0;
  Dim integer;
  std::string_view text;
  const Value* operand = nullptr;  ///< Null for an absent one.
  const Subject* node = nullptr;
  std::vector<Fact> elements;

  Fact() = default;
  Fact(Dim number) : kind(number.is_valid() ? Kind::integer : Kind::unknown), integer(number) {}
  Fact(std::int64_t number) : Fact(Dim(number)) {}
  Fact(float number) : kind(Kind::real), real(number) {}
  Fact(std::string_view string) : kind(Kind::text), text(string) {}
  Fact(DType type) : kind(type != DType::undefined ? Kind::dtype : Kind::unknown), dtype(type) {}
  Fact(const Value* value) : kind(Kind::operand), operand(value) {}
  Fact(const Subject* subject) : kind(Kind::node), node(subject) {}

  static Fact empty_list(std::int64_t room = 0) {
    Fact list;
    list.kind = Kind::list;
    list.elements.reserve(to_size(room));
    return list;
  }

  static Fact list_of(const auto& items) {
    Fact list = empty_list(std::ssize(items));
    for (const auto& item : items) list.elements.emplace_back(item);
    return list;
  }

  bool is(Kind wanted) const { return kind == wanted; }
  std::optional<std::int64_t> known_integer() const {
    return is(Kind::integer) ? integer.known() : std::nullopt;
  }

  /// Floats are compared in the precision that attributes have.
  std::optional<float> known_real() const {
    if (is(Kind::real)) return real;
    return known_integer() ? std::optional(static_cast<float>(integer.value())) : std::nullopt;
  }

  /// A negative index counts from the end.
  Fact at(const Fact& index) const {
    const std::optional<std::int64_t> k = index.known_integer();
    const std::int64_t size = std::ssize(elements);
    return k && *k >= -size && *k < size ? elements[to_size(*k < 0 ? *k + size : *k)] : Fact();
  }

  /// Known, and free of symbols.
  bool is_static() const {
    for (const Fact& element : elements) {
      if (!element.is_static()) return false;
    }
    return !is(Kind::unknown) && integer.is_known();
  }
};

inline std::string to_string(const Fact& fact) {
  switch (fact.kind) {
    case Fact::Kind::integer: return format("{}", fact.integer);
    case Fact::Kind::real: return format("{}", fact.real);
    case Fact::Kind::text: return format("\"{}\"", fact.text);
    case Fact::Kind::dtype: return format("{}", fact.dtype);
    case Fact::Kind::operand: return fact.operand != nullptr ? format("\"{}\"", fact.operand->name) : "absent";
    case Fact::Kind::node: return opkit::to_string(*fact.node->source);
    case Fact::Kind::list: return format("{}", fact.elements);
    default: return "unknown";
  }
}

}  // namespace opkit::detail::support
