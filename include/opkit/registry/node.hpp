// A graph once its ops are resolved: nodes that hold typed ops, and values that hold inferred types.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "opkit/core/elements.hpp"
#include "opkit/core/tensor.hpp"
#include "opkit/graph/source.hpp"
#include "opkit/graph/type.hpp"
#include "opkit/registry/op_def.hpp"

namespace opkit {

struct Node;

struct Value {
  Type type;
  const Tensor* constant = nullptr;  ///< An initializer, a `Constant`'s output, or folded. It may be unaligned.
  Span<Scalar> contents{};           ///< What is known of a small tensor that is not constant; else empty.
  const Node* producer = nullptr;    ///< Null for inputs and initializers.
  std::string_view name{};
  std::string_view doc_string{};         ///< Of an input or an initializer, as its graph has it.
  SourceValue source = no_source_value;  ///< Which of the user's values this is, if any.
  std::int32_t id = 0;                   ///< Dense within its module.
  std::int32_t uses = 0;                 ///< By nodes, and as a graph output. Counted for rewriting.
};

/// Unknown for what a `Scalar` cannot hold, such as a string.
inline Scalar scalar_at(const TensorView& tensor, std::int64_t index) {
  if (is_float(tensor.dtype)) return {1, read_real(tensor, index)};
  if (!is_integral(tensor.dtype)) return {};
  const std::int64_t integer = read_integer(tensor, index);
  return integer >= 0 || tensor.dtype != DType::u64 ? Scalar(integer) : Scalar();
}

/// The one way to a value's elements, wherever they come from. Nothing unless it is a small tensor of static
/// shape; single elements may still be unknown.
inline std::optional<Contents> contents_of(const Value& value) {
  if (!value.contents.empty()) return Contents(value.contents);
  if (!value.type.is_tensor() || !value.type.has_rank) return std::nullopt;
  const std::optional<std::int64_t> size = value.type.size().known();
  if (!size || *size > max_contents_size) return std::nullopt;

  Contents contents(*size, Scalar());
  if (value.constant == nullptr) return contents;
  for (std::int64_t k = 0; k < *size; ++k) contents[k] = scalar_at(*value.constant, k);
  return contents;
}

/// The elements as integers, of which unknown ones are invalid. Nothing if even their number is unknown.
inline std::optional<Dims> dims_of(const Value& value) {
  Dims dims;
  if (value.constant != nullptr && is_integral(value.type.dtype)) {
    for (std::int64_t k = 0, size = value.constant->size(); k < size; ++k)
      dims.push_back(read_integer(*value.constant, k));
    return dims;
  }
  const std::optional<Contents> contents = contents_of(value);
  if (!contents) return std::nullopt;
  for (const Scalar& element : *contents) dims.push_back(element.integer());
  return dims;
}

/// Absent operands at the end of a list mean nothing.
inline Span<const Value*> without_absent_tail(Span<const Value*> operands) {
  while (!operands.empty() && operands.back() == nullptr) operands = operands.first(operands.size() - 1);
  return operands;
}

/// The operands of one node: what shape rules, decompositions, kernels and visitors ask of it.
/// Operands stand in the order of the op's latest version, whatever opset the node was written at.
struct NodeView {
  Span<const Value*> inputs;   ///< Null for an absent one.
  Span<const Value*> outputs;  ///< Null for one that nobody asked for.

  bool has_input(std::int64_t k) const { return operand(k) != nullptr; }
  bool has_output(std::int64_t k) const { return k < outputs.size() && outputs[k] != nullptr; }

  /// Null if absent.
  const Value* operand(std::int64_t k) const { return k < inputs.size() ? inputs[k] : nullptr; }

  /// The operand must be present.
  const Type& input(std::int64_t k) const { return inputs[k]->type; }
  const Type& output(std::int64_t k) const { return outputs[k]->type; }

  /// Of the inputs that are tensors.
  bool has_every_rank() const {
    for (const Value* value : inputs) {
      if (value != nullptr && value->type.is_tensor() && !value->type.has_rank) return false;
    }
    return true;
  }

  // Each of these gives nothing for an input that is absent or not known.

  const Tensor* constant(std::int64_t k) const { return has_input(k) ? inputs[k]->constant : nullptr; }
  std::optional<Contents> contents(std::int64_t k) const {
    return has_input(k) ? contents_of(*inputs[k]) : std::nullopt;
  }
  std::optional<Dims> dims(std::int64_t k) const { return has_input(k) ? dims_of(*inputs[k]) : std::nullopt; }

  std::optional<Ints> ints(std::int64_t k) const {
    const std::optional<Dims> elements = dims(k);
    return elements ? to_ints(*elements) : std::nullopt;
  }

  /// Of an input with one element.
  std::optional<std::int64_t> integer(std::int64_t k) const {
    const std::optional<Contents> elements = contents(k);
    return elements && elements->size() == 1 ? elements->front().integer().known() : std::nullopt;
  }

  std::optional<double> real(std::int64_t k) const {
    const std::optional<Contents> elements = contents(k);
    return elements && elements->size() == 1 ? elements->front().real() : std::nullopt;
  }
};

/// A graph or a subgraph.
struct Block {
  Span<const Value*> inputs;
  Span<const Node*> nodes;
  Span<const Value*> outputs;
  Status fault;  ///< A subgraph may be invalid for the sizes at hand. That is an error only if it runs.
};

struct Node : NodeView {
  AnyOp op;                            ///< Empty if the registry does not know it.
  const SourceNode* source = nullptr;  ///< As written. One source node may become several nodes.
  Span<const Block*> bodies;           ///< By `Subgraph::index`.
  Span<const Value*> captures;         ///< What the bodies read from outside. Found when rewriting.

  std::string_view op_name() const { return op ? op.def->name : source->op; }

  /// Of a value that it makes.
  std::int64_t position_of_output(const Value& value) const {
    return std::find(outputs.begin(), outputs.end(), &value) - outputs.begin();
  }

  /// The op, if it is an `Op`; else null.
  template <class Op>
  const Op* as() const {
    return op.as<Op>();
  }
};

inline std::string to_string(const Node& node) {
  std::string written = to_string(*node.source);
  if (node.source->caller != nullptr) written += format(" inside {}", node.source->outermost_call());
  return node.op_name() == node.source->op ? written : format("{}, in its {}", written, node.op_name());
}

/// The op that makes `value`, if it is an `Op`; else null.
template <class Op>
const Op* made_by(const Value* value) {
  return value != nullptr && value->producer != nullptr ? value->producer->as<Op>() : nullptr;
}

}  // namespace opkit
