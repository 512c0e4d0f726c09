// Grows a module node by node, validating and inferring each. Analysis and rewriting both build on it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/condition_list.hpp"
#include "opkit/analysis/module.hpp"
#include "opkit/analysis/run_rule.hpp"
#include "opkit/core/function_ref.hpp"
#include "opkit/registry/builder.hpp"
#include "opkit/registry/signature.hpp"
#include "opkit/symbolic/dim_pool.hpp"

namespace opkit {

struct Module::Shared {
  Arena ops;
  DimPool dims;
  Limits limits;
  MemoryBudget memory{limits.max_memory};  ///< For the constants that rules make.
  std::shared_ptr<const void> origin;      ///< Whatever the ops, names and weights of the module point into.
};

namespace detail {

class Assembler : public InferHost, public BuildHost {
 public:
  Arena& arena() final { return module_.arena; }
  Arena& op_arena() final { return module_.shared->ops; }
  const MemoryBudget& memory() const final { return module_.shared->memory; }
  const Value* add_unknown() final { return &add_value({}); }

  const Value* add_constant(Tensor tensor) final {
    return &add_constant_value(arena().make<Tensor>(std::move(tensor)));
  }

  Dim fresh_dim(std::optional<Dim> at_most) final {
    if (!at_most || !at_most->is_valid()) return dims().fresh();
    // Where its subgraph does not run, the limit may be negative.
    return dims().fresh_at_most(is_certain_ ? *at_most : max(*at_most, 0));
  }

  void require(Span<Condition> any_of) final { record(any_of, false); }
  bool assume(const Condition& condition) final { return record({condition}, true); }

  Result<const Block*> infer_body(Subgraph body, Span<Type> input_types, bool always_runs) final {
    if (body.index < 0 || !inferring_->read_body) return invalid("its subgraph is missing");
    Operands inputs;
    for (const Type& type : input_types) inputs.push_back(&add_value(type));

    Inferring& owner = *inferring_;
    const SourceNode* owner_source = source_;
    const bool was_certain = std::exchange(is_certain_, is_certain_ && always_runs);
    const Block& block = build_block(inputs, [&] { return (*owner.read_body)(body, inputs); });
    is_certain_ = was_certain;
    source_ = owner_source;

    if (body.index >= owner.bodies.size()) owner.bodies.resize(body.index + 1);
    owner.bodies[body.index] = &block;
    if (!block.fault.ok()) return block.fault;
    return &block;
  }

  bool can_afford_another_pass() const final {
    constexpr std::size_t values_per_outermost_node = 1 << 16;
    return module_.values.size() - values_before_ < values_per_outermost_node;
  }

 protected:
  struct NodeRequest {
    AnyOp op;
    Span<const Value*> inputs;
    SmallVector<bool> wanted_outputs;
    std::optional<int> opset{};
    std::optional<BodyBuilder> read_body{};
  };

  /// Without `learns`, every shape holds for all input sizes: nothing is assumed, and no condition is relied
  /// on.
  Assembler(Module& module, bool learns) : module_(module), learns_(learns) {}
  ~Assembler() = default;

  DimPool& dims() { return module_.shared->dims; }
  const Limits& limits() const { return module_.shared->limits; }

  /// Whether every run reaches the block that is being built.
  bool is_certain() const { return is_certain_; }

  void add_fact(const Condition& fact) { conditions_.add({{fact}, nullptr, true}); }

  /// The written node on whose behalf nodes are added from now on.
  void set_source(const SourceNode* source) { source_ = source; }

  Value& add_value(const Type& type) {
    auto& value = arena().make<Value>();
    value.type = type;
    value.id = static_cast<std::int32_t>(module_.values.size());
    module_.values.push_back(&value);
    return value;
  }

  Value& add_constant_value(const Tensor& tensor) {
    Value& value = add_value(Type::of(tensor));
    value.constant = &tensor;
    return value;
  }

  /// Values are const to everyone but the module's builder.
  Value& edit(const Value* value) { return *module_.values[to_size(value->id)]; }

  /// For a value whose node has been folded away.
  void set_constant(const Value& folded, Tensor elements) {
    Value& value = edit(&folded);
    value.constant = &arena().make<Tensor>(std::move(elements));
    value.type.has_rank = true;
    value.type.dims = to_dims(value.constant->shape);
    value.contents = {};
    value.producer = nullptr;
  }

  Node& make_node(AnyOp op, Span<const Value*> inputs, Span<Value*> outputs) {
    auto& node = arena().make<Node>();
    node.op = op;
    node.source = source_;
    node.inputs = arena().copy(inputs);
    node.outputs = arena().copy<const Value*>(outputs);
    for (Value* output : outputs) {
      if (output != nullptr) output->producer = &node;
    }
    return node;
  }

  /// The node is in no block until it is appended.
  Result<const Node*> infer_node(const NodeRequest& request) {
    const Span<const Value*> inputs = without_absent_tail(request.inputs);
    OPKIT_TRY(check_ranks("input", inputs, limits()));
    Signature signature(request.op.def->schema(), request.opset);
    OPKIT_TRY(signature.bind_inputs({inputs, {}}));
    OPKIT_TRY_ASSIGN(const SmallVector<Value*> outputs, add_outputs(signature, request.wanted_outputs));
    Node& node = make_node(request.op, inputs, outputs);

    Inferring inferring{request.read_body};
    Inferring* const outer = std::exchange(inferring_, &inferring);
    if (outer == nullptr) values_before_ = module_.values.size();
    InferContext context(*this, node.inputs, outputs);
    const Status outcome = infer_shapes(request.op, context);
    inferring_ = outer;
    OPKIT_TRY(outcome);
    OPKIT_TRY(check_ranks("output", node.outputs, limits()));
    OPKIT_TRY(signature.check_outputs(node));

    infer_contents(request.op, context);
    node.bodies = arena().copy<const Block*>(inferring.bodies);
    return &node;
  }

  void append(const Node& node) { nodes_.push_back(&node); }

  /// `fill` appends the nodes and returns the outputs.
  const Block& build_block(Span<const Value*> inputs, FunctionRef<Result<Operands>()> fill) {
    auto& block = arena().make<Block>();
    block.inputs = arena().copy(inputs);
    std::vector<const Node*> outer = std::exchange(nodes_, {});
    if (const Result<Operands> outputs = fill()) {
      block.outputs = arena().copy<const Value*>(*outputs);
      block.nodes = arena().copy<const Node*>(nodes_);
    } else {
      block.fault = outputs.status();
    }
    nodes_ = std::move(outer);
    return block;
  }

  Status build_main(Span<const Value*> inputs, FunctionRef<Result<Operands>()> fill) {
    module_.main = &build_block(inputs, fill);
    OPKIT_TRY(module_.main->fault);
    if (!conditions_.empty()) {
      module_.conditions = conditions_.essentials();
      simplify_values();
    }
    return {};
  }

 private:
  struct Inferring {
    std::optional<BodyBuilder> read_body;
    SmallVector<const Block*, 2> bodies{};
  };

  /// Outputs that the schema requires exist even if nobody wants them, so that kernels can count on them.
  Result<SmallVector<Value*>> add_outputs(const Signature& signature, Span<bool> wanted) {
    const std::int64_t required = signature.required_outputs();
    SmallVector<Value*> outputs(std::max(required, wanted.size()), nullptr);
    for (std::int64_t k = 0; k < outputs.size(); ++k) {
      if (k >= required && !wanted[k]) continue;
      OPKIT_TRY_ASSIGN(const Type type, signature.output_type(k));
      outputs[k] = &add_value(type);
    }
    return outputs;
  }

  /// A subgraph may never run, so what it needs says nothing of the model.
  bool record(Span<Condition> any_of, bool is_assumed) {
    if (!learns_ || !is_certain_) return false;
    conditions_.add({any_of, source_, is_assumed});
    return true;
  }

  /// What was learned late may simplify what was inferred early. The inputs stay as they are declared.
  void simplify_values() {
    const auto simplify = [&](Dim& dim) {
      if (dim.is_known()) return;
      const Dim simpler = dims().simplify(dim);
      // A size in a subgraph that never runs may come out negative.
      if (!simpler.is_known() || simpler.value() >= 0) dim = simpler;
    };
    for (Value* value : Span<Value*>(module_.values).from(module_.main->inputs.size())) {
      for (Dim& dim : value->type.dims) simplify(dim);
      for (const Scalar& element : value->contents) simplify(const_cast<Dim&>(element.count));
    }
  }

  Module& module_;
  bool learns_;
  ConditionList conditions_{dims()};
  bool is_certain_ = true;
  std::size_t values_before_ = 0;  // how many there were before the outermost node under inference
  const SourceNode* source_ = nullptr;
  Inferring* inferring_ = nullptr;
  std::vector<const Node*> nodes_;  // of the block that is being built
};

}  // namespace detail
}  // namespace opkit
