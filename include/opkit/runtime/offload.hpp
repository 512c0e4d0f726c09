// Mixed execution: each part that another back end takes becomes one node, which runs what that back end made
// of it. The result compiles as any model does, so one `run` serves both, with one plan and one arena.
//
//   struct NpuProgram { Status run(RunContext&) const; };  // its operands are the part's inputs and outputs
//
//   auto mixed = opkit::offload(model, opkit::partition(model, report),
//                               [](const Block& part, int backend) -> Result<NpuProgram> { ... });
//   auto program = opkit::compile<backend<OffloadKernel, cpu::all>>(*mixed);
//
// The rules of a part's nodes size its outputs, so it has no subgraphs and no size that depends on its data.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/analysis/run_rule.hpp"
#include "opkit/dispatch/kernel.hpp"
#include "opkit/support/partition.hpp"

namespace opkit {

/// Stands for a part of a model.
struct Offloaded final {
  static constexpr std::string_view name = "Offloaded";
  static constexpr Domain domain{"opkit", 1};

  const Block* part = nullptr;
  const void* program = nullptr;
  Status (*run)(const void* program, RunContext&) = nullptr;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar t = s.type(DTypeSet::every());
    s.input("inputs", t).variadic().mixed().optional();
    s.output("outputs", t).variadic().mixed().optional();
  }

  Status infer(InferContext& ctx) const {
    if (part == nullptr) return invalid("only `offload` makes this op");
    Counterparts now;
    for (std::int64_t k = 0; k < part->inputs.size(); ++k) now[part->inputs[k]] = ctx.inputs[k];
    for (const Node* node : part->nodes) {
      if (const Status outcome = infer_member(ctx, *node, now); !outcome)
        return outcome.within(to_string(*node));
    }
    for (std::int64_t k = 0; k < part->outputs.size(); ++k) ctx.set_type(k, now[part->outputs[k]]->type);
    return {};
  }

 private:
  /// What the part's values are for the inputs at hand.
  using Counterparts = std::unordered_map<const Value*, const Value*>;

  static Status infer_member(InferContext& ctx, const Node& node, Counterparts& now) {
    SmallVector<const Value*> operands;
    for (const Value* input : node.inputs)
      operands.push_back(input == nullptr || input->constant != nullptr ? input : now[input]);
    SmallVector<Value*> results;
    for (const Value* output : node.outputs) {
      results.push_back(output == nullptr ? nullptr : &ctx.arena().make<Value>());
      if (output == nullptr) continue;
      results.back()->type.dtype = output->type.dtype;
      results.back()->type.container = output->type.container;
      now[output] = results.back();
    }
    InferContext inner = ctx.inner(operands, results);
    OPKIT_TRY(detail::infer_shapes(node.op, inner));
    detail::infer_contents(node.op, inner);
    return {};
  }
};

struct OffloadKernel {
  using Ops = registry<Offloaded>;
  static constexpr std::string_view name = "offloaded";

  static Status run(const Offloaded& op, RunContext& ctx) { return op.run(op.program, ctx); }
};

namespace detail {

/// Builds a module that shares the values of an analysed one, with its nodes in the order of the steps.
class Offloader {
 public:
  explicit Offloader(const AnyModel& model)
      : module_(std::make_shared<Module>()),
        nodes_at_(to_size(model.module()->written.source->main().nodes.size())) {
    const Module& old = *arena().make<std::shared_ptr<const Module>>(model.module());
    module_->main = old.main;
    module_->values = old.values;
    module_->conditions = old.conditions;
    module_->written = old.written;
    module_->shared = old.shared;
    for (const Node* node : model.nodes())
      nodes_at_[to_size(node->source->outermost_call().position)].push_back(node);
  }

  Arena& arena() { return module_->arena; }

  /// What analysis made of the written nodes at these positions. Constants are data, and need no node.
  std::vector<const Node*> nodes_of(Span<std::int32_t> positions) const {
    std::vector<const Node*> nodes;
    for (const std::int32_t position : positions) {
      for (const Node* node : nodes_at_[to_size(position)]) {
        const bool is_data =
            node->inputs.empty() && node->has_output(0) && node->outputs[0]->constant != nullptr;
        if (!is_data) nodes.push_back(node);
      }
    }
    return nodes;
  }

  void keep(Span<const Node*> nodes) { nodes_.insert(nodes_.end(), nodes.begin(), nodes.end()); }

  Result<const Block*> make_part(Span<const Node*> nodes, Span<const Value*> inputs,
                                 Span<const Value*> outputs) {
    std::unordered_set<const Value*> results;
    for (const Node* node : nodes) {
      results.insert(node->outputs.begin(), node->outputs.end());
      if (!node->op || !node->bodies.empty())
        return unsupported("{}: an offloaded node needs a known op and no subgraph", *node);
    }
    SmallVector<const Value*> made;  // a node that only passes its input on makes nothing
    for (const Value* output : outputs) {
      if (results.erase(output) > 0) made.push_back(output);
    }
    return &arena().make<Block>(
        Block{arena().copy(inputs), arena().copy(nodes), arena().copy<const Value*>(made), {}});
  }

  void add(const Block& part, const void* program, decltype(Offloaded::run) run) {
    auto& node = arena().make<Node>();
    node.op = {&op_def<Offloaded>, &arena().make<Offloaded>(Offloaded{&part, program, run})};
    node.source = part.nodes.front()->source;
    node.inputs = part.inputs;
    node.outputs = part.outputs;
    nodes_.push_back(&node);
  }

  std::shared_ptr<const Module> finish() {
    auto& main = arena().make<Block>(*module_->main);
    main.nodes = arena().copy<const Node*>(nodes_);
    module_->main = &main;
    return std::move(module_);
  }

 private:
  std::shared_ptr<Module> module_;
  std::vector<std::vector<const Node*>> nodes_at_;  // by the position of a written node
  std::vector<const Node*> nodes_;
};

/// From the user's handles back to what analysis knows.
template <class G>
class HandleIndex {
 public:
  explicit HandleIndex(const GraphModel<G>& model)
      : model_(model), nodes_(model.module()->written.source->main().nodes) {
    for (std::int64_t k = 0; k < nodes_.size(); ++k)
      index_.insert(hash_of(model.handle(*nodes_[k])), to_size(k));
  }

  std::vector<std::int32_t> positions(Span<NodeHandle<G>> handles) const {
    std::vector<std::int32_t> found;
    for (const NodeHandle<G>& handle : handles) {
      const auto matches = [&](std::size_t k) { return model_.handle(*nodes_.data()[k]) == handle; };
      found.push_back(nodes_.data()[index_.find(hash_of(handle), matches).value()]->position);
    }
    return found;
  }

  SmallVector<const Value*> values(Span<ValueHandle<G>> handles) const {
    SmallVector<const Value*> found;
    for (const ValueHandle<G>& handle : handles) found.push_back(model_.find(handle));
    return found;
  }

 private:
  const GraphModel<G>& model_;
  Span<const SourceNode*> nodes_;
  HashIndex index_;
};

}  // namespace detail

/// `compile_part(block, backend)` returns a `Result` of a program, which the model keeps. Runners on several
/// threads may call its `run` at once.
template <class G>
Result<GraphModel<G>> offload(const GraphModel<G>& model, const Partitioning<G>& parts,
                              const auto& compile_part) {
  const detail::HandleIndex<G> index(model);
  detail::Offloader offloader(model);
  for (const Part<G>& step : parts.steps) {
    const std::vector<const Node*> nodes = offloader.nodes_of(index.positions(step.nodes));
    if (step.backend == host_backend || nodes.empty()) {
      offloader.keep(nodes);
      continue;
    }
    OPKIT_TRY_ASSIGN(const Block* part,
                     offloader.make_part(nodes, index.values(step.inputs), index.values(step.outputs)));
    OPKIT_TRY_ASSIGN(auto program, compile_part(*part, step.backend));
    using Compiled = decltype(program);
    offloader.add(
        *part, &offloader.arena().make<Compiled>(std::move(program)),
        [](const void* erased, RunContext& ctx) { return static_cast<const Compiled*>(erased)->run(ctx); });
  }
  return GraphModel<G>(offloader.finish(), static_cast<const ErasedGraph<G>&>(*model.module()->written.source));
}

/// The same, for a model that remembers its registry.
template <class Ops, class G, class Mixed = Model<registry<Offloaded, Ops>, G>>
Result<Mixed> offload(const Model<Ops, G>& model, const Partitioning<G>& parts, const auto& compile_part) {
  OPKIT_TRY_ASSIGN(GraphModel<G> mixed,
                   opkit::offload(static_cast<const GraphModel<G>&>(model), parts, compile_part));
  return Mixed(std::move(mixed));
}

}  // namespace opkit
