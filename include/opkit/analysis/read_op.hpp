// Brings a written node into its op's latest form, by the rows of its schema: attributes into the op struct,
// and operands, with the attributes that later became inputs, into their latest order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/registry/builder.hpp"
#include "opkit/registry/signature.hpp"

namespace opkit::detail {

class OpReader {
 public:
  OpReader(const Schema& schema, const SourceNode& written, int opset)
      : schema_(schema), written_(written), opset_(opset) {}

  Status read_attributes(void* op) {
    for (const Attribute& attribute : written_.attributes) {
      if (const AttributeRow* row = find_row(attribute.name)) {
        OPKIT_TRY(store(*row, attribute, static_cast<std::byte*>(op) + row->offset));
      } else if (!became_input(attribute.name) && !is_annotation(attribute.name)) {
        return invalid("it has no attribute {} at this opset", attribute.name);
      }
    }
    for (const AttributeRow& row : schema_.attributes) {
      const bool is_required = row.opsets.contains(opset_) && row.required_in.contains(opset_);
      if (is_required && written_.attribute(row.name) == nullptr)
        return invalid("attribute {} is missing", row.name);
    }
    return {};
  }

  /// By `Subgraph::index`.
  Span<const SourceGraph*> subgraphs() const { return subgraphs_; }

  Result<Operands> read_operands(Span<const Value*> given, Builder& builder) const {
    Operands operands;
    std::int64_t taken = 0;
    for (const OperandRow& row : schema_.inputs) {
      if (!row.opsets.contains(opset_)) {
        OPKIT_TRY_ASSIGN(const Value* constant, attribute_as_operand(row, operands, builder));
        operands.push_back(constant);
      } else if (row.is_variadic) {
        operands.append(given.from(std::exchange(taken, given.size())));
      } else {
        operands.push_back(taken < given.size() ? given[taken++] : nullptr);
      }
    }
    if (taken < given.size()) return invalid("it has {} inputs, expected at most {}", given.size(), taken);
    return operands;
  }

 private:
  using Kind = Attribute::Kind;

  /// Opset 1 gave most ops a `consumed_inputs` hint, and ONNX reserves names that begin with two underscores.
  bool is_annotation(std::string_view name) const {
    return schema_.ignores_other_attributes || name.starts_with("__") ||
           (name == "consumed_inputs" && opset_ < 6);
  }

  const AttributeRow* find_row(std::string_view name) const {
    for (const AttributeRow& row : schema_.attributes) {
      if (row.name == name && row.opsets.contains(opset_)) return &row;
    }
    return nullptr;
  }

  bool became_input(std::string_view name) const {
    for (const OperandRow& row : schema_.inputs) {
      if (row.attribute_name == name && row.is_attribute_at(opset_)) return true;
    }
    return false;
  }

  static constexpr Kind written_kind(FieldKind field) {
    switch (field) {
      case FieldKind::real:
      case FieldKind::optional_real: return Kind::real;
      case FieldKind::text:
      case FieldKind::choice: return Kind::text;
      case FieldKind::integers: return Kind::integers;
      case FieldKind::reals: return Kind::reals;
      case FieldKind::texts: return Kind::texts;
      case FieldKind::tensor: return Kind::tensor;
      case FieldKind::subgraph: return Kind::graph;
      case FieldKind::type: return Kind::type;
      default: return Kind::integer;
    }
  }

  static bool is_empty_list(const Attribute& attribute) {
    return attribute.kind >= Kind::integers && attribute.integers.empty() && attribute.reals.empty() &&
           attribute.texts.empty();
  }

  template <class Field, class Content>
  static Status assign(void* field, const Content& content) {
    *static_cast<Field*>(field) = Field(content);
    return {};
  }

  Status store(const AttributeRow& row, const Attribute& attribute, void* field) {
    if (row.kind == FieldKind::ignored) return {};
    const Kind expected = written_kind(row.kind);
    if (expected == Kind::real && attribute.kind == Kind::integer) {
      return store(row,
                   {.name = attribute.name, .kind = Kind::real, .real = static_cast<float>(attribute.integer)},
                   field);
    }
    if (attribute.kind != expected && !(expected >= Kind::integers && is_empty_list(attribute))) {
      return invalid("attribute {} is {}, expected {}", row.name, attribute.kind, expected);
    }
    switch (row.kind) {
      case FieldKind::integer: return assign<std::int64_t>(field, attribute.integer);
      case FieldKind::optional_integer: return assign<std::optional<std::int64_t>>(field, attribute.integer);
      case FieldKind::flag: return assign<bool>(field, attribute.integer != 0);
      case FieldKind::real: return assign<float>(field, attribute.real);
      case FieldKind::optional_real: return assign<std::optional<float>>(field, attribute.real);
      case FieldKind::text: return assign<std::string>(field, attribute.text);
      case FieldKind::choice: return store_choice(row, attribute.text, field);
      case FieldKind::dtype: return store_dtype(row, attribute.integer, field);
      case FieldKind::integers: return assign<Ints>(field, attribute.integers);
      case FieldKind::reals: return assign<Floats>(field, attribute.reals);
      case FieldKind::texts:
        return assign<Strings>(field, Strings(attribute.texts.begin(), attribute.texts.end()));
      case FieldKind::tensor: return assign<Tensor>(field, *attribute.tensor);
      case FieldKind::type: return assign<DeclaredType>(field, *attribute.type);
      default:
        subgraphs_.push_back(attribute.graph);
        return assign<Subgraph>(field, Subgraph{static_cast<std::int32_t>(subgraphs_.size() - 1)});
    }
  }

  static Status store_choice(const AttributeRow& row, std::string_view text, void* field) {
    const auto* choice = std::find(row.choices.begin(), row.choices.end(), text);
    if (choice == row.choices.end())
      return invalid("attribute {} is \"{}\", expected one of {}", row.name, text, row.choices);
    return assign<std::uint8_t>(field, static_cast<std::uint8_t>(choice - row.choices.begin()));
  }

  static Status store_dtype(const AttributeRow& row, std::int64_t number, void* field) {
    const std::optional<DType> dtype = dtype_from_onnx(number);
    if (!dtype) return invalid("attribute {} is {}, which is no element type", row.name, number);
    return assign<DType>(field, *dtype);
  }

  Result<const Value*> attribute_as_operand(const OperandRow& row, const Operands& earlier,
                                            Builder& builder) const {
    const Attribute* attribute = row.attribute_name.empty() ? nullptr : written_.attribute(row.attribute_name);
    if (attribute == nullptr) return nullptr;
    switch (attribute->kind) {
      case Kind::integer: return builder.add_integer(attribute->integer);
      case Kind::integers:
        return builder.add_constant(TensorView(attribute->integers.data(), {attribute->integers.size()}));
      case Kind::real: return builder.add_scalar(scalar_dtype(row, earlier), attribute->real);
      case Kind::reals:
        return builder.add_constant(TensorView(attribute->reals.data(), {attribute->reals.size()}));
      default: return invalid("attribute {} is {}, expected numbers", attribute->name, attribute->kind);
    }
  }

  /// A float attribute such as Clip's `min` takes the element type of the operand that it goes with.
  DType scalar_dtype(const OperandRow& row, const Operands& earlier) const {
    for (std::int64_t k = 0; k < earlier.size(); ++k) {
      if (earlier[k] != nullptr && schema_.inputs[to_size(k)].type.index == row.type.index)
        return earlier[k]->type.dtype;
    }
    return DType::f32;
  }

  const Schema& schema_;
  const SourceNode& written_;
  int opset_;
  SmallVector<const SourceGraph*, 2> subgraphs_;
};

/// A written node in its latest form: one op with its operands, or what its `upgrade` replaced it by.
struct LatestForm {
  AnyOp op;
  Operands operands;
  SmallVector<const SourceGraph*, 2> subgraphs;  ///< By `Subgraph::index`.
  std::optional<Operands> replacements{};
};

/// Reads into `fields`, a new struct of the op. Constants, and the nodes that an `upgrade` adds, go to `host`.
inline Result<LatestForm> read_latest_form(BuildHost& host, const OpDef& op, void* fields,
                                           const SourceNode& written, int opset, const NodeView& node) {
  OpReader reader(op.schema(), written, opset);
  OPKIT_TRY(reader.read_attributes(fields));
  Builder constants(host, node);
  OPKIT_TRY_ASSIGN(Operands operands, reader.read_operands(node.inputs, constants));
  LatestForm form{{&op, fields}, std::move(operands), reader.subgraphs()};

  if (op.upgrade != nullptr) {
    Builder builder(host, NodeView{form.operands, node.outputs});
    OPKIT_TRY(Signature(op.schema(), opset).bind_inputs(builder));
    SourceNode versioned = written;
    versioned.opset = opset;
    OPKIT_TRY(builder.finish(op.upgrade(fields, versioned, builder)));
    if (builder.is_replaced()) form.replacements = builder.replacements();
    form.operands = Operands(builder.inputs);
  }
  form.operands = Operands(without_absent_tail(form.operands));
  return form;
}

}  // namespace opkit::detail
