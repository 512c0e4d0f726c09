// Finds quantized units: an op between DequantizeLinear and QuantizeLinear nodes, which a back end runs as one
// op on integers. Units may share a DequantizeLinear, but each has its QuantizeLinear nodes to itself.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/analysis/model.hpp"

namespace opkit {

struct QuantizedUnit {
  const Node* op = nullptr;
  SmallVector<const Node*, 4> dequantizers{};  ///< For each input; null where it is read as it is.
  SmallVector<const Node*, 2> quantizers{};    ///< For each output; null for an absent one.
};

namespace detail {

/// It must be a written node of its own, with a constant scale and zero point.
inline bool converts_by_constants(const Node* node, std::string_view op) {
  if (node == nullptr || !node->op || node->op_name() != op || node->source->caller != nullptr) return false;
  return node->source->op == op && node->constant(1) != nullptr &&
         (!node->has_input(2) || node->constant(2) != nullptr);
}

class UnitFinder {
 public:
  explicit UnitFinder(const AnyModel& model) : readers_(model.module()->values.size()) {
    count_readers(model.main());
  }

  std::optional<QuantizedUnit> unit_around(const Node& node) const {
    const bool is_conversion = node.op_name() == "QuantizeLinear" || node.op_name() == "DequantizeLinear";
    if (is_conversion || node.source->caller != nullptr || !node.bodies.empty()) return std::nullopt;
    QuantizedUnit unit{&node};
    for (const Value* input : node.inputs) {
      const bool is_quantized = input != nullptr && converts_by_constants(input->producer, "DequantizeLinear");
      if (!is_quantized && input != nullptr && input->constant == nullptr && is_float(input->type.dtype))
        return std::nullopt;
      unit.dequantizers.push_back(is_quantized ? input->producer : nullptr);
    }
    for (const Value* output : node.outputs) {
      const Node* reader = output != nullptr ? only_reader(*output) : nullptr;
      if (output != nullptr && !converts_by_constants(reader, "QuantizeLinear")) return std::nullopt;
      unit.quantizers.push_back(reader);
    }
    const auto is_present = [](const Node* converter) { return converter != nullptr; };
    if (std::none_of(unit.dequantizers.begin(), unit.dequantizers.end(), is_present) ||
        std::none_of(unit.quantizers.begin(), unit.quantizers.end(), is_present))
      return std::nullopt;
    return unit;
  }

 private:
  struct Readers {
    std::int32_t count = 0;
    const Node* last = nullptr;  // null for an output of a graph
  };

  void count_readers(const Block& block, bool is_main = true) {
    const auto read = [&](Span<const Value*> values, const Node* reader) {
      for (const Value* value : values) {
        if (value != nullptr) readers_[to_size(value->id)] = {readers_[to_size(value->id)].count + 1, reader};
      }
    };
    for (const Node* node : block.nodes) {
      read(node->inputs, is_main ? node : nullptr);
      for (const Block* body : node->bodies) {
        if (body != nullptr) count_readers(*body, false);
      }
    }
    read(block.outputs, nullptr);
  }

  const Node* only_reader(const Value& value) const {
    const Readers& readers = readers_[to_size(value.id)];
    return readers.count == 1 ? readers.last : nullptr;
  }

  std::vector<Readers> readers_;  // by the value's id
};

}  // namespace detail

/// Among the top-level nodes. An op is a unit if each float input is constant or dequantized, and each output
/// is read by one QuantizeLinear alone.
inline std::vector<QuantizedUnit> find_quantized_units(const AnyModel& model) {
  const detail::UnitFinder finder(model);
  std::vector<QuantizedUnit> units;
  for (const Node* node : model.nodes()) {
    if (std::optional<QuantizedUnit> unit = finder.unit_around(*node)) units.push_back(*std::move(unit));
  }
  return units;
}

/// What a QuantizeLinear or DequantizeLinear of a unit says of its integers.
inline Quantization quantization_of(const Node& converter) {
  Quantization result;
  const Tensor& scales = *converter.constant(1);
  const Tensor* zero_points = converter.constant(2);
  for (std::int64_t k = 0; k < scales.size(); ++k) {
    result.scales.push_back(static_cast<float>(read_real(scales, k)));
    const bool is_given = zero_points != nullptr && is_integral(zero_points->dtype) && k < zero_points->size();
    result.zero_points.push_back(is_given ? read_integer(*zero_points, k) : 0);
  }
  const Attribute* written = converter.source->attribute("axis");
  const std::int64_t axis = written != nullptr ? written->integer : 1;
  if (scales.size() > 1) result.axis = axis < 0 ? axis + converter.input(0).rank() : axis;
  return result;
}

}  // namespace opkit
