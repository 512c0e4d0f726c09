// The one pass over a graph: it finds each node's op, reads it, validates it and infers its outputs.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/assembler.hpp"
#include "opkit/analysis/declared_types.hpp"
#include "opkit/analysis/provenance.hpp"
#include "opkit/analysis/read_op.hpp"
#include "opkit/graph/erased_graph.hpp"
#include "opkit/registry/op_table.hpp"

namespace opkit::detail {

class Analyzer final : public Assembler {
 public:
  Analyzer(Module& module, const Source& source, OpTable ops, const AnalysisOptions& options,
           RepeatedNames repeated = RepeatedNames::are_one_size)
      : Assembler(module, !options.assumes_nothing),
        source_(source),
        ops_(ops),
        declared_(dims(), arena(), options, repeated),
        values_(to_size(source.value_count())),
        collects_faults_(options.collects_faults) {
    module.shared->limits = options.limits;
    module.shared->memory = MemoryBudget(options.limits.max_memory);
  }

  Result<WrittenGraph> analyze() {
    Operands inputs;
    for (const SourceValue input : source_.main().inputs) {
      OPKIT_TRY_ASSIGN(const Type type, declared_.of_input(source_.name(input), source_.declared_type(input)));
      inputs.push_back(&add_value(type));
    }
    OPKIT_TRY(declared_.check_options());
    OPKIT_TRY(learn_facts());
    OPKIT_TRY(build_main(inputs, [&] { return read_graph(source_.main(), inputs); }));
    return WrittenGraph{&source_, std::move(values_), std::move(read_ops_), std::move(faults_)};
  }

  Result<Operands> add_node(AnyOp op, Span<const Value*> inputs, std::int64_t output_count,
                            std::optional<BodyBuilder> build_body) override {
    return place({op, inputs, SmallVector<bool>(output_count, true), std::nullopt, build_body});
  }

 private:
  Status learn_facts() {
    OPKIT_TRY_ASSIGN(const SmallVector<Condition> facts, declared_.facts());
    for (const Condition& fact : facts) {
      const std::optional<bool> holds = decide(fact);
      if (holds == false)
        return invalid("the fact {} cannot hold, given the inputs and the facts before it", fact);
      if (!holds) add_fact(fact);
    }
    return {};
  }

  Result<Operands> place(const NodeRequest& request) {
    const Result<const Node*> node = infer_node(request);
    if (node) {
      append(**node);
      return Operands((*node)->outputs);
    }
    constexpr std::size_t max_explained_faults = 16;
    if (!is_certain() || !node.status().is(ErrorCode::invalid) || faults_.size() >= max_explained_faults)
      return node.status();
    return with_origins(node.status(), dims(), request.op, request.inputs, request.wanted_outputs.size());
  }

  Result<Operands> read_graph(const SourceGraph& graph, Span<const Value*> inputs) {
    if (graph.inputs.size() != inputs.size()) {
      return invalid("its subgraph has {} inputs, expected {}", graph.inputs.size(), inputs.size());
    }
    // Subgraphs that are handed to functions as attributes nest deeper than they are written.
    OPKIT_TRY(check_nesting(depth_, limits()));
    bind(graph.inputs, inputs);
    ++depth_;
    const Status outcome = read_nodes(graph);
    --depth_;
    OPKIT_TRY(outcome);
    Operands outputs = look_up(graph.outputs);
    if (outputs.contains(nullptr)) return invalid("it returns an input that the call leaves out");
    return outputs;
  }

  Result<Operands> inline_call(const SourceNode& written, Operands inputs) {
    const SourceGraph& body = *written.function;
    if (inputs.size() > body.inputs.size())
      return invalid("it has {} inputs, expected at most {}", inputs.size(), body.inputs.size());
    if (written.outputs.size() > body.outputs.size())
      return invalid("it has {} outputs, expected at most {}", written.outputs.size(), body.outputs.size());
    inputs.resize(body.inputs.size());
    const bool was_in_function = std::exchange(is_in_function_, true);
    Result<Operands> outputs = read_graph(body, inputs);
    is_in_function_ = was_in_function;
    return outputs;
  }

  Status read_nodes(const SourceGraph& graph) {
    for (const SourceNode* written : graph.nodes) {
      set_source(written);
      Result<Operands> outputs = read_node(*written);
      if (!outputs && collects_faults_ && &graph == &source_.main()) {
        faults_.push_back({written, outputs.status()});
        set_source(written);
        outputs = add_unknown_node(*written, look_up(written->inputs));
      }
      if (!outputs) return outputs.status().within(to_string(*written));
      bind(written->outputs, *outputs);
    }
    return {};
  }

  void bind(Span<SourceValue> names, Span<const Value*> values) {
    for (std::int64_t k = 0; k < names.size(); ++k) {
      if (names[k] == no_source_value) continue;
      values_[to_size(names[k])] = values[k];
      if (values[k] == nullptr || is_in_function_) continue;  // a function's names mean nothing outside it
      Value& value = edit(values[k]);
      if (value.source != no_source_value) continue;  // a node that passes its input on does not rename it
      value.source = names[k];
      value.name = source_.name(names[k]);
      value.doc_string = source_.doc_string(names[k]);
    }
  }

  Operands look_up(Span<SourceValue> names) {
    Operands values;
    for (const SourceValue name : names) {
      if (name != no_source_value && values_[to_size(name)] == nullptr && source_.constant(name) != nullptr)
        read_initializer(name);
      values.push_back(name == no_source_value ? nullptr : values_[to_size(name)]);
    }
    return values;
  }

  void read_initializer(SourceValue name) {
    Value& value = add_constant_value(*source_.constant(name));
    if (is_integral(value.type.dtype))
      value.type.quantization = declared_.quantization(source_.declared_type(name));
    bind({name}, {&value});
  }

  Result<Operands> read_node(const SourceNode& written) {
    const Operands inputs(without_absent_tail(look_up(written.inputs)));  // a call may leave some out
    Operands outputs;  // a builder needs only to tell which are wanted
    for (const SourceValue output : written.outputs)
      outputs.push_back(output == no_source_value ? nullptr : &untyped_);
    const NodeView node{inputs, outputs};

    Builder builder(*this, node);
    OPKIT_TRY(builder.finish(source_.emit(written, builder)));
    if (builder.is_replaced()) return builder.replacements();

    const std::int64_t position =
        ops_.find(written.op, [&](const OpDef& op) { return claims(op, written, node); });
    if (written.function != nullptr && (position < 0 || !replaces_function(*ops_.ops()[position], written)))
      return inline_call(written, inputs);
    if (position < 0) return add_unknown_node(written, inputs);
    return read_op(*ops_.ops()[position], written, node);
  }

  static int opset_of(const SourceNode& written, const OpDef& op) {
    if (op.domain.name == any_domain.name) return OpsetRange::latest;
    return written.opset > 0 ? written.opset : op.domain.latest_opset;
  }

  static bool claims(const OpDef& op, const SourceNode& written, const NodeView& node) {
    if (op.domain.name != written.domain && op.domain.name != any_domain.name) return false;
    return op.claims == nullptr || op.claims(written, node);
  }

  static bool replaces_function(const OpDef& op, const SourceNode& written) {
    return op.domain.name == written.domain && check_opset(op, opset_of(written, op)).ok();
  }

  static Status check_opset(const OpDef& op, int opset) {
    const OpsetRange range = op.schema().opsets;
    if (opset > op.domain.latest_opset)
      return unsupported("this build knows opsets up to {}", op.domain.latest_opset);
    if (opset < range.since) return invalid("the op exists only from opset {}", range.since);
    if (opset >= range.until) return invalid("the op was removed in opset {}", range.until);
    return {};
  }

  Result<Operands> read_op(const OpDef& op, const SourceNode& written, const NodeView& node) {
    const int opset = opset_of(written, op);
    OPKIT_TRY(check_opset(op, opset));

    void* fields = op.create(op_arena());
    if (written.id >= std::ssize(read_ops_)) read_ops_.resize(to_size(written.id) + 1);
    read_ops_[to_size(written.id)] = {&op, fields};
    OPKIT_TRY_ASSIGN(const LatestForm form, read_latest_form(*this, op, fields, written, opset, node));
    if (form.replacements) return *form.replacements;

    const auto read_body = [&](Subgraph body, Span<const Value*> inputs) {
      return read_graph(*form.subgraphs[body.index], inputs);
    };
    NodeRequest request{form.op, form.operands, {}, opset, read_body};
    for (const Value* output : node.outputs) request.wanted_outputs.push_back(output != nullptr);
    return place(request);
  }

  /// It costs only what depends on it: its outputs have the types that the graph declares.
  Operands add_unknown_node(const SourceNode& written, Span<const Value*> inputs) {
    SmallVector<Value*> outputs;
    for (const SourceValue name : written.outputs) {
      outputs.push_back(name == no_source_value
                            ? nullptr
                            : &add_value(declared_.of_inner_value(source_.declared_type(name))));
    }
    const Node& node = make_node({}, inputs, outputs);
    append(node);
    return node.outputs;
  }

  const Source& source_;
  OpTable ops_;
  DeclaredTypes declared_;
  std::vector<const Value*> values_;  // by SourceValue
  std::vector<AnyOp> read_ops_;
  std::vector<NodeFault> faults_;
  bool collects_faults_;
  Value untyped_;
  int depth_ = 0;
  bool is_in_function_ = false;
};

}  // namespace opkit::detail
