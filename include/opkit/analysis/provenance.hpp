// Explains a shape error by where the clashing sizes came from.
//
// Values do not carry their history. Instead a node's rule is run again with a new symbol on every axis of its
// inputs: the symbols in the condition that fails are the axes that clash, and those in an output's size are
// the axes that it was made from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "opkit/analysis/infer_node.hpp"
#include "opkit/symbolic/dim_pool.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::detail {

struct ValueAxis {
  const Value* value;
  std::int64_t axis;

  Dim size() const { return value->type.dims[axis]; }
  bool operator==(const ValueAxis&) const = default;
};

class RuleProbe {
 public:
  RuleProbe(DimPool& dims, AnyOp op, Span<const Value*> inputs, std::int64_t output_count) {
    std::int64_t axis_count = 0;
    for (const Value* input : inputs) axis_count += input != nullptr ? input->type.rank() : 0;
    if (axis_count > max_axes) return;

    std::vector<NodeInput> operands;
    for (const Value* input : inputs)
      operands.push_back(input != nullptr ? stand_in(dims, *input) : NodeInput(std::nullopt));
    is_inferred_ = infer_into(node_, op, operands, output_count).ok();
  }

  /// The axes in the first requirement that the real sizes break.
  SmallVector<ValueAxis> clashing_axes() const {
    const auto is_broken = [&](const Condition& condition) {
      return decide({real(condition.left), condition.relation, real(condition.right)}) == false;
    };
    SmallVector<ValueAxis> axes;
    for (const ModelCondition& entry : node_.conditions) {
      if (entry.is_assumed || !std::all_of(entry.any_of.begin(), entry.any_of.end(), is_broken)) continue;
      add_axes(entry.any_of[0].left, axes);
      add_axes(entry.any_of[0].right, axes);
      break;
    }
    return axes;
  }

  /// The axis of an input whose size output `k` takes over on `axis`, if there is one.
  std::optional<ValueAxis> source_of(std::int64_t k, std::int64_t axis, Dim size) const {
    if (!is_inferred_ || axis >= node_.outputs[to_size(k)].type.rank()) return std::nullopt;
    SmallVector<ValueAxis> sources;
    add_axes(node_.outputs[to_size(k)].type.dims[axis], sources);
    for (const ValueAxis& source : sources) {
      if (source.size() == size) return source;
    }
    return std::nullopt;
  }

 private:
  /// Finding a symbol's axis is a linear search, so a vast node goes unexplained.
  static constexpr std::int64_t max_axes = 256;

  /// Lists of axes, sizes and the like must stay as they are for the rule to mean the same.
  NodeInput stand_in(DimPool& dims, const Value& input) {
    const bool is_list = is_integral(input.type.dtype) && input.type.rank() <= 1 &&
                         (input.constant != nullptr || !input.contents.empty());
    if (is_list || !input.type.is_tensor()) return input;
    Type type = input.type;
    for (std::int64_t axis = 0; axis < type.rank(); ++axis) {
      type.dims[axis] = dims.fresh();
      symbols_.push_back(type.dims[axis]);
      axes_.push_back({&input, axis});
    }
    return type;
  }

  const ValueAxis* axis_of(Dim symbol) const {
    const Dim* found = std::find(symbols_.begin(), symbols_.end(), symbol);
    return found != symbols_.end() ? &axes_[found - symbols_.begin()] : nullptr;
  }

  Dim real(Dim dim) const {
    return substitute(
        dim, [&](Dim symbol) { return axis_of(symbol) != nullptr ? axis_of(symbol)->size() : symbol; });
  }

  void add_axes(Dim dim, SmallVector<ValueAxis>& axes) const {
    for_each_symbol(dim, [&](Dim symbol) {
      const ValueAxis* axis = axis_of(symbol);
      if (axis != nullptr && !axes.contains(*axis)) axes.push_back(*axis);
    });
  }

  SmallVector<Dim> symbols_;
  SmallVector<ValueAxis> axes_;  // by position in `symbols_`
  InferredNode node_;
  bool is_inferred_ = false;
};

/// Follows a size back through the nodes that only hand it on.
inline ValueAxis origin_of(DimPool& dims, ValueAxis place) {
  constexpr int max_steps = 1024;
  for (int step = 0; step < max_steps && place.value->producer != nullptr && place.value->producer->op;
       ++step) {
    const Node& node = *place.value->producer;
    const std::int64_t k = node.position_of_output(*place.value);
    const RuleProbe probe(dims, node.op, node.inputs, node.outputs.size());
    const std::optional<ValueAxis> source = probe.source_of(k, place.axis, place.size());
    if (!source) break;
    place = *source;
  }
  return place;
}

inline std::string describe_origin(const Value& value) {
  if (value.producer == nullptr)
    return format("{} \"{}\"", value.constant != nullptr ? "constant" : "input", value.name);
  const Node& node = *value.producer;
  return format("the result of {}{}", node, node.has_input(0) ? format(" on {}", node.input(0)) : "");
}

/// The failure of a node's rule, and `; 5 comes from axis 1 of input "x"` for each size that is to blame.
inline Status with_origins(const Status& failure, DimPool& dims, AnyOp op, Span<const Value*> inputs,
                           std::int64_t output_count) {
  std::string message(failure.message());
  for (const ValueAxis& clashing : RuleProbe(dims, op, inputs, output_count).clashing_axes()) {
    const ValueAxis origin = origin_of(dims, clashing);
    message +=
        format("; {} comes from axis {} of {}", origin.size(), origin.axis, describe_origin(*origin.value));
  }
  return {failure.code(), message};
}

}  // namespace opkit::detail
