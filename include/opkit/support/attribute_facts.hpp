// A node's attributes as facts: as they are written, or with the defaults of its opset.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opkit/registry/schema.hpp"
#include "opkit/support/fact.hpp"

namespace opkit::detail::support {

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
