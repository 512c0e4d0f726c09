// Spells a node at a given opset. What is written is read back, by the schema and the `upgrade` that read any
// model, and counts only if it means the same. So a change of meaning is stated once, where ops are read.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/assembler.hpp"
#include "opkit/analysis/read_op.hpp"
#include "opkit/rewrite/adapter.hpp"
#include "opkit/rewrite/attribute_writer.hpp"

namespace opkit::detail {

inline Result<LatestForm> read_written(BuildHost& host, const OpDef& op, const SourceNode& written,
                                       const NodeView& node) {
  return read_latest_form(host, op, op.create(host.op_arena()), written, written.opset, node);
}

struct WrittenNode;

/// The writer states the first two members, and whoever converts the nodes of the block the others.
struct WrittenBody {
  std::string_view attribute;
  const Block* block = nullptr;
  std::vector<WrittenNode> nodes;
  Operands outputs;
};

struct WrittenNode {
  const OpDef* op = nullptr;
  Operands inputs{};
  Operands outputs{};
  SmallVector<Attribute, 2> attributes{};
  std::vector<WrittenBody> bodies{};
};

class NodeWriter final : public Assembler {
 public:
  explicit NodeWriter(Module& module) : Assembler(module, false), attributes_(module.arena) {}

  Result<Operands> add_node(AnyOp op, Span<const Value*> inputs, std::int64_t output_count,
                            std::optional<BodyBuilder> build_body) override {
    added_.push_back(op);
    OPKIT_TRY_ASSIGN(const Node* node,
                     infer_node({op, inputs, SmallVector<bool>(output_count, true), std::nullopt, build_body}));
    return Operands(node->outputs);
  }

  /// Succeeds if the node, untouched, is valid at `opset` and means there what it does now.
  Status check_unchanged(const OpDef& op, const SourceNode& written, const NodeView& node, int opset) {
    if (opset < negative_axes_since && written.opset >= negative_axes_since &&
        std::any_of(written.attributes.begin(), written.attributes.end(), has_negative_axis))
      return needs_opset("a negative axis", negative_axes_since);
    if ((written.is_trimmed || written.inputs.size() > node.inputs.size()) &&
        loses_operands(op.schema(), {written.opset, opset}))
      return unsupported("it lists an absent operand that opset {} may not have", opset);
    added_.clear();
    OPKIT_TRY_ASSIGN(const LatestForm now, read_written(*this, op, written, node));
    const SmallVector<AnyOp> added_now = std::exchange(added_, {});
    SourceNode moved = written;
    moved.opset = opset;
    OPKIT_TRY_ASSIGN(const LatestForm then, read_strictly(op, moved, node));

    const auto same_op = [&](AnyOp a, AnyOp b) { return a.def == b.def && first_difference(a, b) == nullptr; };
    const bool is_same = same_op(now.op, then.op) &&
                         now.replacements.has_value() == then.replacements.has_value() &&
                         are_equal<const Value*>(now.operands, then.operands, same_operand) &&
                         are_equal<AnyOp>(added_now, added_, same_op);
    return is_same ? Status() : means_otherwise(opset);
  }

  /// Attributes that have their default are left out, unless the node had them or the opset has other defaults.
  Result<WrittenNode> write(const Node& node, int opset) {
    OPKIT_TRY(check_exists(*node.op.def, opset));
    Result<WrittenNode> written = spell(node, opset, false);
    if (!written) written = spell(node, opset, true);
    if (!written) {
      if (std::optional<WrittenNode> renamed = spell_by_other_names(node, opset)) written = *std::move(renamed);
    }
    if (written && opset < negative_axes_since) OPKIT_TRY(wrap_axes(node, *written));
    return written;
  }

 private:
  static constexpr int negative_axes_since = 11;

  template <class T>
  static bool are_equal(Span<T> a, Span<T> b, const auto& same) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), same);
  }

  static bool same_operand(const Value* a, const Value* b) {
    if (a == b || a == nullptr || b == nullptr) return a == b;
    return a->constant != nullptr && b->constant != nullptr && same_tensor(*a->constant, *b->constant);
  }

  static bool loses_operands(const Schema& schema, OpsetChange opsets) {
    const auto is_lost = [&](const OperandRow& row) {
      return row.opsets.contains(opsets.from) && !row.opsets.contains(opsets.to);
    };
    return std::any_of(schema.inputs.begin(), schema.inputs.end(), is_lost) ||
           std::any_of(schema.outputs.begin(), schema.outputs.end(), is_lost);
  }

  static Status means_otherwise(int opset) { return unsupported("it has another meaning at opset {}", opset); }

  static Status check_exists(const OpDef& op, int opset) {
    const OpsetRange range = op.schema().opsets;
    if (opset < range.since) return needs_opset("the op", range.since);
    return opset < range.until ? Status() : unsupported("the op was removed in opset {}", range.until);
  }

  /// Checks the operands too, which reading leaves to inference.
  Result<LatestForm> read_strictly(const OpDef& op, const SourceNode& written, const NodeView& node) {
    OPKIT_TRY(check_exists(op, written.opset));
    OPKIT_TRY_ASSIGN(LatestForm reading, read_written(*this, op, written, node));
    if (reading.replacements) return reading;
    Signature signature(op.schema(), written.opset);
    if (op.upgrade == nullptr) OPKIT_TRY(signature.bind_inputs({reading.operands, {}}));
    for (std::int64_t k = 0; k < node.outputs.size(); ++k) {
      if (node.has_output(k)) OPKIT_TRY(signature.output_type(k).status());
    }
    OPKIT_TRY(signature.check_outputs(node));
    return reading;
  }

  const AttributeRow* first_difference(AnyOp a, AnyOp b) const {
    const Span<AttributeRow> rows = a.def->schema().attributes;
    for (const AttributeRow& row : rows) {
      if (!same_content(attributes_.of_member(row, a.fields), attributes_.of_member(row, b.fields)))
        return &row;
    }
    return nullptr;
  }

  Result<WrittenNode> spell(const Node& node, int opset, bool states_defaults) {
    WrittenNode written{node.op.def, {}, node.outputs};
    OPKIT_TRY(spell_operands(node, opset, written));
    spell_members(node, opset, states_defaults, written);
    OPKIT_TRY(read_back(node, opset, written));
    return written;
  }

  /// A choice may have had another name. Reading back tells which.
  std::optional<WrittenNode> spell_by_other_names(const Node& node, int opset) {
    WrittenNode written{node.op.def, {}, node.outputs};
    if (!spell_operands(node, opset, written)) return std::nullopt;
    spell_members(node, opset, true, written);
    for (const AttributeRow& row : node.op.def->schema().attributes) {
      for (Attribute& attribute : written.attributes) {
        if (attribute.name != row.name) continue;
        for (const std::string_view choice : row.choices) {
          const std::string_view own = std::exchange(attribute.text, choice);
          if (read_back(node, opset, written)) return written;
          attribute.text = own;
        }
      }
    }
    return std::nullopt;
  }

  Status spell_operands(const Node& node, int opset, WrittenNode& written) const {
    for (std::int64_t k = 0; k < node.inputs.size(); ++k) {
      const OperandRow& row = *row_of(node.op.def->schema().inputs, k);
      if (row.opsets.contains(opset)) {
        written.inputs.push_back(node.inputs[k]);
      } else if (node.has_input(k) && row.attribute_name.empty()) {
        return needs_opset(format("input {}", row.name), row.opsets.since);
      } else if (node.has_input(k) && !is_empty_option(row, node.input(k))) {
        OPKIT_TRY_ASSIGN(const Attribute attribute, attributes_.of_operand(row, *node.inputs[k]));
        written.attributes.push_back(attribute);
      }
    }
    while (!written.inputs.empty() && written.inputs.back() == nullptr) written.inputs.pop_back();
    return {};
  }

  static bool is_empty_option(const OperandRow& row, const Type& type) {
    return row.optional_from != OpsetRange::forever && type.has_rank && type.size() == 0;
  }

  void spell_members(const Node& node, int opset, bool states_defaults, WrittenNode& written) {
    const void* defaults = node.op.def->create(op_arena());
    SmallVector<std::ptrdiff_t> members;  // one may go by several names
    for (const AttributeRow& row : node.op.def->schema().attributes) {
      if (row.kind == FieldKind::subgraph)
        written.bodies.push_back(
            {row.name, node.bodies[AttributeWriter::subgraph_of(row, node.op.fields).index], {}, {}});
      const std::optional<Attribute> attribute = attributes_.of_member(row, node.op.fields);
      if (!attribute || !row.opsets.contains(opset) || members.contains(row.offset)) continue;
      members.push_back(row.offset);
      const bool was_stated = node.source->op == node.op_name() && node.source->attribute(row.name) != nullptr;
      if (states_defaults || was_stated || row.required_in.contains(opset) ||
          !same_content(attribute, attributes_.of_member(row, defaults)))
        written.attributes.push_back(*attribute);
    }
  }

  Status read_back(const Node& node, int opset, const WrittenNode& written) {
    SmallVector<SourceValue> outputs;
    for (const Value* output : node.outputs) outputs.push_back(output != nullptr ? 0 : no_source_value);
    const SourceGraph placeholder{};
    SmallVector<Attribute, 2> attributes = written.attributes;
    for (const WrittenBody& body : written.bodies)
      attributes.push_back({.name = body.attribute, .kind = Attribute::Kind::graph, .graph = &placeholder});
    const SourceNode source{node.op_name(), node.op.def->domain.name, {}, opset, 0, 0, {}, outputs, attributes};
    added_.clear();
    OPKIT_TRY_ASSIGN(const LatestForm reading,
                     read_strictly(*node.op.def, source, {written.inputs, node.outputs}));
    if (reading.replacements || !added_.empty()) return means_otherwise(opset);
    for (std::int64_t k = 0; k < reading.operands.size(); ++k) {
      if (reading.operands[k] != nullptr && !node.has_input(k)) return means_otherwise(opset);
    }
    const AttributeRow* lost = first_difference(node.op, reading.op);
    if (lost == nullptr) return {};
    if (opset >= lost->opsets.since) return unsupported("opset {} cannot state its {}", opset, lost->name);
    return needs_opset(format("its attribute {}", lost->name), lost->opsets.since);
  }

  static bool has_negative_axis(const Attribute& attribute) {
    if (attribute.name == "axis") return attribute.integer < 0;
    return attribute.name.ends_with("axes") && std::any_of(attribute.integers.begin(), attribute.integers.end(),
                                                           [](std::int64_t axis) { return axis < 0; });
  }

  /// Axes count those of input 0, or those of the output where an op adds some.
  Status wrap_axes(const Node& node, WrittenNode& written) {
    for (Attribute& attribute : written.attributes) {
      if (!has_negative_axis(attribute)) continue;
      if (!node.has_input(0) || !node.input(0).has_rank)
        return needs_opset("a negative axis of an input of unknown rank", negative_axes_since);
      const bool adds_axes = node.op_name() == "Unsqueeze" || node.op_name() == "OneHot";
      const std::int64_t rank = (adds_axes ? node.output(0) : node.input(0)).rank();
      Ints axes(attribute.integers);
      for (std::int64_t& axis : axes) axis += axis < 0 ? rank : 0;
      attribute.integers = arena().copy<std::int64_t>(axes);
      attribute.integer += attribute.integer < 0 ? rank : 0;
    }
    return {};
  }

  AttributeWriter attributes_;
  SmallVector<AnyOp> added_;  // by the last reading
};

}  // namespace opkit::detail
