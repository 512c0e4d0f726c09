// From the members of an op struct, and from constant operands, back to attributes: `read_op.hpp` in reverse.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opkit/registry/node.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit::detail {

inline std::string_view bytes_of(const TensorView& tensor) {
  return {tensor.as<char>(), to_size(tensor.bytes())};
}

/// Bit for bit. Strings count as the same only if they are the same views.
inline bool same_tensor(const TensorView& a, const TensorView& b) {
  return a.dtype == b.dtype && a.shape == b.shape && (a.data == b.data || bytes_of(a) == bytes_of(b));
}

inline bool same_content(const std::optional<Attribute>& a, const std::optional<Attribute>& b) {
  if (!a || !b) return !a && !b;
  if (a->kind == Attribute::Kind::tensor) return same_tensor(*a->tensor, *b->tensor);
  if (a->kind == Attribute::Kind::type)
    return a->type->dtype == b->type->dtype && a->type->shape == b->type->shape;
  const bool are_nan = a->real != a->real && b->real != b->real;
  return a->integer == b->integer && (a->real == b->real || are_nan) && a->text == b->text &&
         a->integers == b->integers && a->reals == b->reals && a->texts == b->texts;
}

/// The attributes point into the op struct and the arena.
class AttributeWriter {
 public:
  explicit AttributeWriter(Arena& arena) : arena_(arena) {}

  /// Nothing for a member that is unset, and for a subgraph.
  std::optional<Attribute> of_member(const AttributeRow& row, const void* op) const {
    const void* field = static_cast<const std::byte*>(op) + row.offset;
    const std::string_view name = row.name;
    switch (row.kind) {
      case FieldKind::integer: return integer(name, as<std::int64_t>(field));
      case FieldKind::optional_integer: return integer(name, as<std::optional<std::int64_t>>(field));
      case FieldKind::flag: return integer(name, as<bool>(field) ? 1 : 0);
      case FieldKind::real: return real(name, as<float>(field));
      case FieldKind::optional_real: return real(name, as<std::optional<float>>(field));
      case FieldKind::text: return Attribute{.name = name, .kind = Kind::text, .text = as<std::string>(field)};
      case FieldKind::choice:
        return Attribute{.name = name, .kind = Kind::text, .text = row.choices[as<std::uint8_t>(field)]};
      case FieldKind::dtype:
        return only_if(as<DType>(field) != DType::undefined,
                       *integer(name, static_cast<int>(as<DType>(field))));
      case FieldKind::integers:
        return only_if(!as<Ints>(field).empty() || row.required_in.contains(OpsetRange::latest),
                       {.name = name, .kind = Kind::integers, .integers = as<Ints>(field)});
      case FieldKind::reals:
        return only_if(!as<Floats>(field).empty(),
                       {.name = name, .kind = Kind::reals, .reals = as<Floats>(field)});
      case FieldKind::texts: return texts(name, as<Strings>(field));
      case FieldKind::tensor:
        return only_if(as<Tensor>(field).dtype != DType::undefined,
                       {.name = name, .kind = Kind::tensor, .tensor = &as<Tensor>(field)});
      case FieldKind::type:
        return only_if(as<DeclaredType>(field).dtype != DType::undefined,
                       {.name = name, .kind = Kind::type, .type = &as<DeclaredType>(field)});
      default: return std::nullopt;
    }
  }

  static Subgraph subgraph_of(const AttributeRow& row, const void* op) {
    return as<Subgraph>(static_cast<const std::byte*>(op) + row.offset);
  }

  /// For an input that was an attribute in older opsets.
  Result<Attribute> of_operand(const OperandRow& row, const Value& operand) const {
    const Tensor* tensor = operand.constant;
    if (tensor == nullptr)
      return unsupported("input {} is known only at run time, which needs opset {}", row.name,
                         row.opsets.since);
    const std::string_view name = row.attribute_name;
    const bool is_single = tensor->size() == 1 && holds_one_number(name, tensor->shape.size());
    if (is_integral(tensor->dtype)) {
      const Ints numbers = *to_ints(*dims_of(operand));
      if (is_single) return *integer(name, numbers[0]);
      return Attribute{.name = name, .kind = Kind::integers, .integers = arena_.copy<std::int64_t>(numbers)};
    }
    Floats numbers;
    for (std::int64_t k = 0; k < tensor->size(); ++k) {
      const double number = is_float(tensor->dtype) ? read_real(*tensor, k) : 0;
      numbers.push_back(static_cast<float>(number));
      if (!is_float(tensor->dtype) || numbers.back() < number || numbers.back() > number)
        return unsupported("input {} is not exact in f32, which needs opset {}", row.name, row.opsets.since);
    }
    if (is_single) return *real(name, numbers[0]);
    return Attribute{.name = name, .kind = Kind::reals, .reals = arena_.copy<float>(numbers)};
  }

 private:
  using Kind = Attribute::Kind;

  /// Runtimes take a vector of one element for a scalar and the reverse, so ONNX's own names decide first.
  static bool holds_one_number(std::string_view name, std::int64_t rank) {
    if (Span<std::string_view>({"k", "axis", "min", "max", "value", "ratio"}).contains(name)) return true;
    return rank == 0 && name != "axes";
  }

  template <class Field>
  static const Field& as(const void* field) {
    return *static_cast<const Field*>(field);
  }

  static std::optional<Attribute> only_if(bool is_set, const Attribute& attribute) {
    return is_set ? std::optional(attribute) : std::nullopt;
  }

  static std::optional<Attribute> integer(std::string_view name, std::optional<std::int64_t> number) {
    return only_if(number.has_value(), {.name = name, .integer = number.value_or(0)});
  }

  static std::optional<Attribute> real(std::string_view name, std::optional<float> number) {
    return only_if(number.has_value(), {.name = name, .kind = Kind::real, .real = number.value_or(0)});
  }

  std::optional<Attribute> texts(std::string_view name, const Strings& strings) const {
    SmallVector<std::string_view> views;
    for (const std::string& text : strings) views.push_back(text);
    return only_if(!views.empty(),
                   {.name = name, .kind = Kind::texts, .texts = arena_.copy<std::string_view>(views)});
  }

  Arena& arena_;
};

}  // namespace opkit::detail
