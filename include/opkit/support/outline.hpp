// The top-level graph as it is written, with what analysis found: what rules and partitioning look at.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/analysis/units.hpp"
#include "opkit/graph/erased_graph.hpp"

namespace opkit::detail::support {

/// Of a top-level node, in the graph's own order.
using Position = std::int32_t;
inline constexpr Position nowhere = -1;

/// One op that rules are put to. Its operands stand as they are written, whatever the opset. A node that hands
/// over op structs has a subject for each.
struct Subject : Node {
  std::string_view name;
  std::string_view domain;
  bool is_written = true;  ///< If not, its attributes are those of `op` alone.
};

enum class Role : std::uint8_t {
  computes,
  constant,     ///< A `Constant` node: data, like an initializer.
  dequantizes,  ///< Only units read it.
  quantizes,    ///< It ends a unit.
};

struct OutlineNode {
  const SourceNode* source = nullptr;
  Role role = Role::computes;
  Position unit = nowhere;  ///< Its own position if it is the op of a unit; that op's, if it quantizes.
  SmallVector<Subject*, 1> subjects{};
  SmallVector<Position, 2> dequantizers{};  ///< Of the unit that it is the op of.
  SmallVector<Position, 2> quantizers{};
  Span<SourceValue> reads{};  ///< Its present inputs, and what its subgraphs read from outside.
};

class Outline {
 public:
  Outline(const AnyModel& model, bool with_units)
      : model_(model),
        written_(model.module()->written),
        nodes_(to_size(source().main().nodes.size())),
        values_(to_size(source().value_count())) {
    for (const SourceNode* node : source().main().nodes) add_node(*node);
    for (const SourceValue input : source().main().inputs) entry(input).is_graph_input = true;
    for (const SourceValue output : source().main().outputs) entry(output).is_graph_output = true;
    add_subjects();
    if (with_units) add_units();
    link_subjects();
  }

  const AnyModel& model() const { return model_; }
  const Source& source() const { return *written_.source; }
  Span<OutlineNode> nodes() const { return nodes_; }
  const OutlineNode& node(Position position) const { return nodes_[to_size(position)]; }

  /// The number of nodes, constants aside.
  std::int64_t size() const { return size_; }

  Position producer(SourceValue value) const { return entry(value).producer; }
  bool is_graph_input(SourceValue value) const {
    return value != no_source_value && entry(value).is_graph_input;
  }
  bool is_graph_output(SourceValue value) const {
    return value != no_source_value && entry(value).is_graph_output;
  }

  /// An initializer, or the output of a `Constant` node. Nothing is folded.
  bool is_constant(SourceValue value) const {
    return source().constant(value) != nullptr ||
           (producer(value) != nowhere && node(producer(value)).role == Role::constant);
  }

  bool is_constant(const Value& value) const {
    return value.source != no_source_value ? is_constant(value.source) : value.constant != nullptr;
  }

  bool is_fixed(const Value& value) const {
    return is_constant(value) && (value.source == no_source_value || !source().is_overridable(value.source));
  }

  /// None or one.
  Span<const Subject*> makers(const Value& value) const { return links_[key_of(value)].makers; }
  Span<const Subject*> readers(const Value& value) const { return links_[key_of(value)].readers; }

 private:
  struct ValueEntry {
    const Value* view = nullptr;
    Position producer = nowhere;
    std::int32_t plain_readers = 0;  // those that are not units
    bool is_graph_input = false;
    bool is_graph_output = false;
  };

  struct Links {
    SmallVector<const Subject*, 1> makers;
    SmallVector<const Subject*, 2> readers;
  };

  ValueEntry& entry(SourceValue value) { return values_[to_size(value)]; }
  const ValueEntry& entry(SourceValue value) const { return values_[to_size(value)]; }
  OutlineNode& node_of(const Node& resolved) { return nodes_[to_size(resolved.source->position)]; }

  std::size_t key_of(const Value& value) const {
    return value.source != no_source_value ? to_size(value.source) : values_.size() + to_size(value.id);
  }

  static SmallVector<SourceValue> captures_of(const SourceNode& node) {
    SmallVector<SourceValue> captures;
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph != nullptr) captures.append(attribute.graph->captures);
    }
    return captures;
  }

  void add_node(const SourceNode& written) {
    SmallVector<SourceValue> reads = captures_of(written);
    for (const SourceValue input : written.inputs) {
      if (input != no_source_value) reads.push_back(input);
    }
    for (const SourceValue value : reads) ++entry(value).plain_readers;
    for (const SourceValue output : written.outputs) {
      if (output != no_source_value) entry(output).producer = written.position;
    }
    const bool is_data = written.op == "Constant" && written.domain.empty() && reads.empty();
    nodes_[to_size(written.position)] = {.source = &written,
                                         .role = is_data ? Role::constant : Role::computes,
                                         .reads = arena_.copy<SourceValue>(reads)};
    size_ += is_data ? 0 : 1;
  }

  /// Analysis has one value for the two sides of a node that passes its input on, and none for an initializer
  /// that it had no need to read. Here each written value is itself.
  const Value* view_of(SourceValue value) {
    if (value == no_source_value) return nullptr;
    const Value* resolved = written_.values[to_size(value)];
    if (resolved != nullptr && resolved->source == value) return resolved;
    if (entry(value).view != nullptr) return entry(value).view;

    auto& view = arena_.make<Value>(resolved != nullptr ? *resolved : Value());
    if (const Tensor* tensor = source().constant(value)) view = {.type = Type::of(*tensor), .constant = tensor};
    view.source = value;
    view.name = source().name(value);
    return entry(value).view = &view;
  }

  Span<const Value*> views_of(Span<SourceValue> values) {
    SmallVector<const Value*> views;
    for (const SourceValue value : values) views.push_back(view_of(value));
    return arena_.copy<const Value*>(views);
  }

  AnyOp op_of(const SourceNode& node) const {
    return node.id < std::ssize(written_.ops) ? written_.ops[to_size(node.id)] : AnyOp();
  }

  void add_subjects() {
    for (const Node* resolved : model_.nodes()) {
      const SourceNode& written = *resolved->source;
      if (written.caller != nullptr || op_of(written) || !resolved->op) continue;
      node_of(*resolved).subjects.push_back(&arena_.make<Subject>(
          Subject{*resolved, resolved->op.def->name, resolved->op.def->domain.name, false}));
    }
    for (OutlineNode& node : nodes_) {
      const SourceNode& written = *node.source;
      if (!node.subjects.empty() || written.op.empty()) continue;
      const Node view{{views_of(written.inputs), views_of(written.outputs)},
                      op_of(written),
                      &written,
                      {},
                      views_of(captures_of(written))};
      node.subjects.push_back(&arena_.make<Subject>(Subject{view, written.op, written.domain}));
    }
  }

  void add_units() {
    for (const QuantizedUnit& unit : find_quantized_units(model_)) {
      if (is_written_so(unit)) add_unit(unit);
    }
    for (OutlineNode& node : nodes_) {
      if (node.role == Role::dequantizes) {
        const ValueEntry& floats = entry(node.source->outputs[0]);
        if (floats.plain_readers > 0 || floats.is_graph_output) node.role = Role::computes;
      }
      if (node.role == Role::dequantizes || node.role == Role::quantizes) node.subjects.clear();
    }
  }

  /// False where a node that analysis leaves out, such as a Dropout, stands within the unit.
  bool is_written_so(const QuantizedUnit& unit) {
    const SourceNode& op = *unit.op->source;
    for (const Node* before : unit.dequantizers) {
      if (before != nullptr &&
          (before->source->outputs.empty() || !op.inputs.contains(before->source->outputs[0])))
        return false;
    }
    for (const Node* after : unit.quantizers) {
      if (after != nullptr &&
          (after->source->outputs.empty() || !op.outputs.contains(after->source->inputs[0])))
        return false;
    }
    return node_of(*unit.op).subjects.size() == 1;
  }

  /// The op presents itself with the integers on the far side of each conversion.
  void add_unit(const QuantizedUnit& unit) {
    OutlineNode& op = node_of(*unit.op);
    Subject& subject = *op.subjects[0];
    op.unit = op.source->position;
    for (const Node* before : unit.dequantizers) {
      if (before == nullptr) continue;
      const SourceNode& written = *before->source;
      node_of(*before).role = Role::dequantizes;
      op.dequantizers.push_back(written.position);
      --entry(written.outputs[0]).plain_readers;
      subject.inputs = replaced(subject.inputs, written.outputs[0], quantized(written.inputs[0], *before));
    }
    for (const Node* after : unit.quantizers) {
      if (after == nullptr) continue;
      const SourceNode& written = *after->source;
      node_of(*after).role = Role::quantizes;
      node_of(*after).unit = op.unit;
      op.quantizers.push_back(written.position);
      subject.outputs = replaced(subject.outputs, written.inputs[0], quantized(written.outputs[0], *after));
    }
  }

  const Value* quantized(SourceValue integers, const Node& converter) {
    auto& view = arena_.make<Value>(*view_of(integers));
    view.type.quantization = &arena_.make<Quantization>(quantization_of(converter));
    return &view;
  }

  Span<const Value*> replaced(Span<const Value*> operands, SourceValue old, const Value* successor) {
    SmallVector<const Value*> changed(operands);
    for (const Value*& operand : changed) {
      if (operand != nullptr && operand->source == old) operand = successor;
    }
    return arena_.copy<const Value*>(changed);
  }

  void link_subjects() {
    const auto links_of = [&](const Value& value) -> Links& {
      if (key_of(value) >= links_.size()) links_.resize(key_of(value) + 1);
      return links_[key_of(value)];
    };
    links_.resize(values_.size());
    for (const OutlineNode& node : nodes_) {
      for (const Subject* subject : node.subjects) {
        for (const Value* output : subject->outputs) {
          if (output != nullptr) links_of(*output).makers.push_back(subject);
        }
        for (const Value* input : subject->inputs) {
          if (input == nullptr) continue;
          auto& readers = links_of(*input).readers;
          if (readers.empty() || readers.back() != subject) readers.push_back(subject);
        }
      }
    }
  }

  AnyModel model_;
  const WrittenGraph& written_;
  Arena arena_;
  std::vector<OutlineNode> nodes_;
  std::vector<ValueEntry> values_;  // by SourceValue
  std::vector<Links> links_;        // by `key_of`
  std::int64_t size_ = 0;
};

}  // namespace opkit::detail::support
