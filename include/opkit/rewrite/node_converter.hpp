// Brings one node to the target opset. Each node, and each that is added on its behalf, takes the first of
// these that works: an adapter, its own spelling, wider element types, its decomposition, constant folding.
// A new subgraph is first drafted in the latest form of each op, and its nodes are converted once it is whole.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/ops/reshape.hpp"
#include "opkit/rewrite/conversion.hpp"
#include "opkit/rewrite/node_writer.hpp"
#include "opkit/rewrite/widening.hpp"

namespace opkit::detail {

/// The nodes that take the place of one. Some of them may be dead.
struct Replacement {
  std::vector<WrittenNode> nodes;
  Operands results;
};

class NodeConverter final : public Assembler {
 public:
  NodeConverter(Module& module, int opset, const ConvertOptions& options)
      : Assembler(module, false), writer_(module), opset_(opset), options_(options) {}

  using Assembler::add_value;

  /// Nothing if the node can stay as it is. `written.opset` is not 0, and the outputs have their types.
  Result<std::optional<Replacement>> convert(const OpDef& op, const SourceNode& written, const NodeView& view) {
    set_source(&written);
    nodes_.clear();
    const Status unchanged =
        op.domain.name.empty() ? writer_.check_unchanged(op, written, view, opset_) : foreign();
    OPKIT_TRY_ASSIGN(const LatestForm probe, read_written(writer_, op, written, view));
    // An op that narrows its claim and reads as other nodes is a dialect, and no part of any opset.
    if (probe.replacements && unchanged && op.claims == nullptr) return std::optional<Replacement>();
    OPKIT_TRY_ASSIGN(const LatestForm reading, read_written(*this, op, written, view));
    if (reading.replacements) return finish(*reading.replacements, view.outputs);

    const Node& node = make_twin(reading, written, view.outputs);
    const int from = op.domain.name.empty() ? written.opset : OpsetRange::latest;
    OPKIT_TRY_ASSIGN(const std::optional<Operands> adapted, adapt(node, {from, opset_}));
    if (adapted) return finish(*adapted, view.outputs);
    if (unchanged) return std::optional<Replacement>();
    if (has_subgraph(op)) return unchanged;
    OPKIT_TRY_ASSIGN(const Operands results, settle(node));
    return finish(results, view.outputs);
  }

  /// Like `convert`, but by the options' rewriter.
  Result<std::optional<Replacement>> rewrite(const OpDef& op, const SourceNode& written, const NodeView& view) {
    if (has_subgraph(op)) return std::optional<Replacement>();
    set_source(&written);
    nodes_.clear();
    OPKIT_TRY_ASSIGN(const LatestForm reading, read_written(*this, op, written, view));
    if (reading.replacements) return finish(*reading.replacements, view.outputs);

    const Node& node = make_twin(reading, written, view.outputs);
    is_rewriting_ = true;
    const auto results =
        attempt(node, nullptr, [&](Builder& b) { return options_.rewriter->rewrite_written(node, b); });
    is_rewriting_ = false;
    if (!results) return results.status();
    return *results ? finish(**results, view.outputs) : std::nullopt;
  }

  /// The outputs of a node that analysis has not reached.
  Result<Operands> infer(const OpDef& op, const SourceNode& written, const NodeView& view) {
    OPKIT_TRY_ASSIGN(const LatestForm reading, read_written(writer_, op, written, view));
    return reading.replacements
               ? *reading.replacements
               : writer_.add_node(reading.op, reading.operands, view.outputs.size(), std::nullopt);
  }

  /// Makes a small value a constant, if inference or the evaluator can tell its elements.
  void try_folding(const Value& value) {
    if (value.constant != nullptr) return;
    if (std::optional<Tensor> known = known_tensor(value)) return set_constant(value, *std::move(known));
    const std::optional<Ints> shape = value.type.static_shape();
    if (value.producer != nullptr && shape && provably_at_most(value.type.size(), max_contents_size))
      evaluate(*value.producer);
  }

  /// Nodes that only pass `value` on, as their one result.
  Result<Replacement> copy_of(const Value* value) {
    nodes_.clear();
    OPKIT_TRY_ASSIGN(const Value* copy, add_copy(value));
    return Replacement{std::move(nodes_), {copy}};
  }

  Result<Operands> add_node(AnyOp op, Span<const Value*> inputs, std::int64_t output_count,
                            std::optional<BodyBuilder> build_body) override {
    const bool is_in_draft = std::exchange(is_drafting_, true);
    const Result<const Node*> inferred =
        infer_node({op, inputs, SmallVector<bool>(output_count, true), std::nullopt, build_body});
    is_drafting_ = is_in_draft;
    OPKIT_TRY(inferred.status());
    const Node& node = **inferred;
    if (node.outputs.size() == 1) {
      try_folding(*node.outputs[0]);
      if (node.outputs[0]->constant != nullptr) return Operands(node.outputs);
    }
    if (is_in_draft) {
      append(node);
    } else {
      OPKIT_TRY(convert_added(node));
    }
    return Operands(node.outputs);
  }

 private:
  static constexpr int max_depth = 64;

  static Status foreign() { return unsupported("the op is not a standard one, and has no decomposition"); }

  static bool has_subgraph(const OpDef& op) {
    const Span<AttributeRow> rows = op.schema().attributes;
    return std::any_of(rows.begin(), rows.end(),
                       [](const AttributeRow& row) { return row.kind == FieldKind::subgraph; });
  }

  /// With outputs of its own, since those of the analysis keep their producer.
  const Node& make_twin(const LatestForm& reading, const SourceNode& written, Span<const Value*> outputs) {
    SmallVector<Value*> twins;
    for (const Value* output : outputs) twins.push_back(output != nullptr ? &add_value(output->type) : nullptr);
    // Outputs that the op requires are written even if nobody reads them.
    const Signature signature(reading.op.def->schema(), std::nullopt);
    twins.resize(std::max(twins.size(), signature.required_outputs()), nullptr);
    for (std::int64_t k = 0; k < signature.required_outputs(); ++k) {
      if (twins[k] == nullptr) twins[k] = &add_value({});
    }
    Node& twin = make_node(reading.op, reading.operands, twins);
    for (const Value* output : outputs) {
      const Node* analysed = output != nullptr ? output->producer : nullptr;
      if (analysed != nullptr && !analysed->bodies.empty() && analysed->source->id == written.id)
        twin.bodies = analysed->bodies;
    }
    return twin;
  }

  Status convert_added(const Node& node) {
    OPKIT_TRY_ASSIGN(const std::optional<Operands> adapted, adapt_added(node));
    OPKIT_TRY_ASSIGN(const Operands results, adapted ? *adapted : settle(node));
    // Later nodes go on reading the outputs, whose types may say more than those of what stands for them.
    for (std::int64_t k = 0; k < std::min(node.outputs.size(), results.size()); ++k)
      stand_in(*node.outputs[k], results[k]);
    return {};
  }

  /// Whether a node of the graph that is being written makes it.
  bool is_written(const Value* value) const {
    return std::any_of(nodes_.begin(), nodes_.end(),
                       [&](const WrittenNode& node) { return node.outputs.contains(value); });
  }

  Result<const Value*> add_copy(const Value* value) {
    OPKIT_TRY_ASSIGN(const Node* node, infer_node({{&op_def<ops::Identity>, &identity_}, {value}, {true}}));
    OPKIT_TRY(convert_added(*node));
    const Value* copy = resolved(node->outputs[0]);
    if (!is_written(copy)) return unsupported("no op of opset {} passes on {}", opset_, value->type);
    return copy;
  }

  /// Every adapter has a turn here, even the one that made the subgraph: it may hold another node of that op.
  Status convert_body(WrittenBody& body) {
    const Adapter* const adapter = std::exchange(running_, nullptr);
    std::swap(nodes_, body.nodes);
    Status outcome = convert_block(*body.block, body.outputs);
    std::swap(nodes_, body.nodes);
    running_ = adapter;
    return outcome;
  }

  /// Runtimes want each output of a subgraph to be made by a node of its own.
  Status convert_block(const Block& block, Operands& outputs) {
    OPKIT_TRY(block.fault);
    for (const Node* node : block.nodes) OPKIT_TRY(convert_added(*node).within(node->op_name()));
    for (const Value* output : block.outputs) {
      const Value* result = resolved(output);
      if (!is_written(result) || outputs.contains(result)) {
        OPKIT_TRY_ASSIGN(result, add_copy(output));
      }
      outputs.push_back(result);
    }
    return {};
  }

  /// What `build` replaces the node by, if anything.
  Result<std::optional<Operands>> attempt(const Node& node, const Adapter* adapter,
                                          FunctionRef<Status(Builder&)> build) {
    if (depth_ == max_depth) return error(ErrorCode::limit, "its conversion does not come to rest");
    Builder builder(*this, node);
    ++depth_;
    const Adapter* const outer = std::exchange(running_, adapter);
    const Status outcome = builder.finish(build(builder));
    running_ = outer;
    --depth_;
    OPKIT_TRY(outcome);
    return builder.is_replaced() ? std::optional(builder.replacements()) : std::nullopt;
  }

  Result<std::optional<Operands>> adapt(const Node& node, OpsetChange opsets) {
    for (const Adapter& adapter : options_.adapters) {
      if (adapter.op != node.op.def->id || &adapter == running_) continue;
      const auto build = [&](Builder& b) { return adapter.rewrite(node.op.fields, b, opsets); };
      Result<std::optional<Operands>> results = attempt(node, &adapter, build);
      if (!results && evaluate(node)) return std::optional(Operands(node.outputs));
      if (!results || *results) return results;
    }
    return std::optional<Operands>();
  }

  Result<std::optional<Operands>> adapt_added(const Node& node) {
    if (is_rewriting_) {
      auto results =
          attempt(node, running_, [&](Builder& b) { return options_.rewriter->rewrite_added(node, b); });
      if (!results || *results) return results;
    }
    return adapt(node, {OpsetRange::latest, opset_});
  }

  /// For a node that no adapter replaces.
  Result<Operands> settle(const Node& node) {
    Result<WrittenNode> written = node.op.def->domain.name.empty() ? writer_.write(node, opset_) : foreign();
    if (written) {
      for (const Value*& input : written->inputs) input = resolved(input);
      for (WrittenBody& body : written->bodies) OPKIT_TRY(convert_body(body));
      nodes_.push_back(*std::move(written));
      return Operands(node.outputs);
    }
    Status reason = written.status();
    if (const std::optional<Widening> widening = find_widening(node)) {
      const auto widened = attempt(node, nullptr, [&](Builder& b) { return widen(node, *widening, b); });
      if (widened) return **widened;
    }
    if (const auto decompose = node.op.def->decompose) {
      const auto parts = attempt(node, nullptr, [&](Builder& b) { return decompose(node.op.fields, b); });
      if (parts && *parts) return **parts;
      if (!parts) reason = parts.status().within("in its decomposition");
    }
    if (evaluate(node)) return Operands(node.outputs);
    return reason;
  }

  std::optional<Widening> find_widening(const Node& node) const {
    const Schema& schema = node.op.def->schema();
    if (!node.op.def->domain.name.empty() || !schema.opsets.contains(opset_)) {
      // Half floats are rounded once, at the end, and not after each part.
      const bool has_parts = node.op.def->decompose != nullptr && keeps_half_float(node);
      return has_parts ? std::optional(Widening{0, DType::f32}) : std::nullopt;
    }
    for (std::int64_t k = 0; node.as<ops::Cast>() == nullptr && k < node.inputs.size(); ++k) {
      const DTypeSet allowed = schema.types[to_size(row_of(schema.inputs, k)->type.index)].at(opset_);
      if (!node.has_input(k) || !node.input(k).is_tensor() || allowed.contains(node.input(k).dtype)) continue;
      for (auto wider = wider_dtype(node.input(k).dtype); wider; wider = wider_dtype(*wider)) {
        if (allowed.contains(*wider)) return Widening{k, *wider};
      }
    }
    return std::nullopt;
  }

  /// True if the node's outputs are now constants.
  bool evaluate(const Node& node) {
    if (options_.evaluator == nullptr || !node.op || has_subgraph(*node.op.def) || !is_foldable(node))
      return false;
    std::optional<std::vector<Tensor>> results = options_.evaluator->evaluate(node);
    for (std::int64_t k = 0; results && k < node.outputs.size(); ++k) {
      if (node.has_output(k)) set_constant(*node.outputs[k], std::move((*results)[to_size(k)]));
    }
    return results.has_value();
  }

  void stand_in(const Value& value, const Value* substitute) {
    if (substitute == nullptr || substitute == &value) return;
    if (to_size(value.id) >= substitutes_.size()) substitutes_.resize(to_size(value.id) + 1);
    substitutes_[to_size(value.id)] = resolved(substitute);
    if (substitute->constant != nullptr) edit(&value).constant = substitute->constant;
  }

  const Value* resolved(const Value* value) const {
    if (value == nullptr || to_size(value->id) >= substitutes_.size()) return value;
    return substitutes_[to_size(value->id)] != nullptr ? substitutes_[to_size(value->id)] : value;
  }

  std::optional<Replacement> finish(Span<const Value*> results, Span<const Value*> outputs) {
    for (std::int64_t k = 0; k < outputs.size(); ++k) {
      if (outputs[k] != nullptr && results[k]->constant != nullptr)
        set_constant(*outputs[k], *results[k]->constant);
    }
    Replacement replacement{std::move(nodes_), results};
    for (const Value*& result : replacement.results) result = resolved(result);
    return replacement;
  }

  NodeWriter writer_;
  int opset_;
  const ConvertOptions& options_;
  ops::Identity identity_;
  std::vector<WrittenNode> nodes_;
  std::vector<const Value*> substitutes_;  // by value id
  const Adapter* running_ = nullptr;       // the one that is adding nodes
  int depth_ = 0;
  bool is_rewriting_ = false;
  bool is_drafting_ = false;  // nodes that are added belong to a new subgraph
};

}  // namespace opkit::detail
