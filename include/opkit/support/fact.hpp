// The value of a formula for one node, and those of an op's attributes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/registry/schema.hpp"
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

inline const Attribute* written_attribute(const Subject& node, std::string_view name) {
  return node.is_written ? node.source->attribute(name) : nullptr;
}

/// Null unless the op has the attribute at the node's opset.
inline const AttributeRow* attribute_row(const Subject& node, std::string_view name) {
  if (!node.op) return nullptr;
  const int opset = node.is_written && node.source->opset > 0 ? node.source->opset : OpsetRange::latest;
  for (const AttributeRow& row : node.op.def->schema().attributes) {
    if (row.name == name && row.opsets.contains(opset)) return &row;
  }
  return nullptr;
}

/// An absent one is an empty list.
inline Fact written_fact(const Subject& node, std::string_view name) {
  const Attribute* attribute = written_attribute(node, name);
  if (attribute == nullptr) return Fact::empty_list();
  switch (attribute->kind) {
    case Attribute::Kind::integer: {
      const AttributeRow* row = attribute_row(node, name);
      if (row == nullptr || row->kind != FieldKind::dtype) return attribute->integer;
      return dtype_from_onnx(attribute->integer).value_or(DType::undefined);
    }
    case Attribute::Kind::real: return attribute->real;
    case Attribute::Kind::text: return attribute->text;
    case Attribute::Kind::integers: return Fact::list_of(attribute->integers);
    case Attribute::Kind::reals: return Fact::list_of(attribute->reals);
    case Attribute::Kind::texts: return Fact::list_of(attribute->texts);
    default: return {};
  }
}

template <class Field>
const Field& field_of(AnyOp op, const AttributeRow& row) {
  return *reinterpret_cast<const Field*>(static_cast<const std::byte*>(op.fields) + row.offset);
}

inline Fact field_fact(AnyOp op, const AttributeRow& row) {
  const auto if_given = [](const auto& optional) { return optional ? Fact(*optional) : Fact(); };
  switch (row.kind) {
    case FieldKind::integer: return field_of<std::int64_t>(op, row);
    case FieldKind::optional_integer: return if_given(field_of<std::optional<std::int64_t>>(op, row));
    case FieldKind::flag: return std::int64_t{field_of<bool>(op, row)};
    case FieldKind::real: return field_of<float>(op, row);
    case FieldKind::optional_real: return if_given(field_of<std::optional<float>>(op, row));
    case FieldKind::text: return std::string_view(field_of<std::string>(op, row));
    case FieldKind::choice: return row.choices[field_of<std::uint8_t>(op, row)];
    case FieldKind::dtype: return field_of<DType>(op, row);
    case FieldKind::integers: return Fact::list_of(field_of<Ints>(op, row));
    case FieldKind::reals: return Fact::list_of(field_of<Floats>(op, row));
    case FieldKind::texts: return Fact::list_of(field_of<Strings>(op, row));
    default: return {};
  }
}

/// As written, or else the default of the node's opset. Unknown if that opset has no such attribute.
inline Fact attribute_fact(const Subject& node, std::string_view name) {
  if (written_attribute(node, name) != nullptr) return written_fact(node, name);
  const AttributeRow* row = attribute_row(node, name);
  return row != nullptr ? field_fact(node.op, *row) : Fact();
}

}  // namespace opkit::detail::support
