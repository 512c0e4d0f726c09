// Checks a node's operands against its op's schema, and gives the outputs the element types that follow.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "opkit/registry/node.hpp"
#include "opkit/registry/schema.hpp"

namespace opkit {

/// `f32, f64`.
inline std::string to_string(DTypeSet types) {
  std::string text;
  for (int number = 0; number < dtype_count; ++number) {
    const auto dtype = static_cast<DType>(number);
    if (types.contains(dtype)) text += format(text.empty() ? "{}" : ", {}", dtype);
  }
  return text;
}

/// The row that describes operand `k`, or null if there are too many.
inline const OperandRow* row_of(Span<OperandRow> rows, std::int64_t k) {
  if (k < rows.size()) return &rows[k];
  return !rows.empty() && rows.back().is_variadic ? &rows.back() : nullptr;
}

/// Nodes that opkit or an adapter builds belong to no opset: they have the latest form, and any element type.
class Signature {
 public:
  Signature(const Schema& schema, std::optional<int> opset)
      : schema_(schema),
        opset_(opset.value_or(OpsetRange::latest)),
        limits_types_(opset.has_value()),
        bound_(std::ssize(schema.types), DType::undefined) {}

  Status bind_inputs(const NodeView& node) {
    for (std::int64_t k = 0; k < std::ssize(schema_.inputs); ++k) {
      const OperandRow& row = schema_.inputs[to_size(k)];
      if (node.has_input(k) || row.optional_from <= opset_) continue;
      if (row.opsets.contains(opset_)) return invalid("input {} ({}) is missing", k, row.name);
      if (row.is_attribute_at(opset_)) return invalid("attribute {} is missing", row.attribute_name);
    }
    for (std::int64_t k = 0; k < node.inputs.size(); ++k) {
      const OperandRow* row = row_of(schema_.inputs, k);
      if (row == nullptr) return invalid("it has {} inputs, expected at most {}", node.inputs.size(), k);
      if (node.has_input(k)) {
        OPKIT_TRY(bind(*row, k, node.input(k)));
      } else if (row->is_variadic && row->optional_from > opset_) {
        return invalid("input {} ({}) is missing", k, row->name);
      }
    }
    return {};
  }

  /// How many outputs a node has at least.
  std::int64_t required_outputs() const {
    std::int64_t count = 0;
    for (const OperandRow& row : schema_.outputs) count += row.optional_from > OpsetRange::latest ? 1 : 0;
    return count;
  }

  /// What the schema alone says of output `k`.
  Result<Type> output_type(std::int64_t k) const {
    const OperandRow* row = row_of(schema_.outputs, k);
    if (row == nullptr || !row->opsets.contains(opset_)) return invalid("it has more than {} outputs", k);
    Type type(row->is_mixed ? DType::undefined : bound_[row->type.index]);
    if (type.dtype == DType::undefined) type.dtype = allowed(*row).only().value_or(DType::undefined);
    type.container = row->container.value_or(Container::tensor);
    return type;
  }

  /// For the types that a rule chose, such as Cast's.
  Status check_outputs(const NodeView& node) const {
    for (std::int64_t k = 0; limits_types_ && k < node.outputs.size(); ++k) {
      if (node.has_output(k))
        OPKIT_TRY(check_allowed("output", k, *row_of(schema_.outputs, k), node.output(k).dtype));
    }
    return {};
  }

 private:
  DTypeSet allowed(const OperandRow& row) const { return schema_.types[to_size(row.type.index)].at(opset_); }

  Status check_allowed(std::string_view side, std::int64_t k, const OperandRow& row, DType dtype) const {
    if (dtype == DType::undefined || allowed(row).contains(dtype)) return {};
    return invalid("{} {} ({}) is {}, expected {}{}", side, k, row.name, dtype,
                   allowed(row).only() ? "" : "one of ", allowed(row));
  }

  Status bind(const OperandRow& row, std::int64_t k, const Type& type) {
    if (type.dtype == DType::undefined) return {};
    if (row.container && type.container != *row.container) {
      return invalid("input {} ({}) is {}, expected {}", k, row.name, type, *row.container);
    }
    if (limits_types_ && row.opsets.contains(opset_)) OPKIT_TRY(check_allowed("input", k, row, type.dtype));
    if (row.is_mixed) return {};
    DType& bound = bound_[row.type.index];
    if (bound != DType::undefined && bound != type.dtype) {
      return invalid("input {} ({}) is {}, expected {} like the input before it", k, row.name, type.dtype,
                     bound);
    }
    bound = type.dtype;
    return {};
  }

  const Schema& schema_;
  int opset_;
  bool limits_types_;
  SmallVector<DType> bound_;
};

}  // namespace opkit
