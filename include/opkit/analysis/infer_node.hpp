// Infers one node with no graph, for runtimes that want only the rules.
//
//   auto node = opkit::infer_node(ops::Reshape{}, {Type(DType::f32, {batch, 6}), target_tensor});
//   node->outputs[0].type;  // f32[2 * batch, 3]
//
// Sizes are plain integers, or expressions of a `DimPool` of the caller's. One that depends on data is invalid.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/module.hpp"
#include "opkit/analysis/run_rule.hpp"
#include "opkit/registry/op.hpp"
#include "opkit/registry/signature.hpp"

namespace opkit {

/// An input of a node: a type, a constant, an output of another node, or `std::nullopt` if it is absent. Inputs
/// stand in the order of the op's latest version.
struct NodeInput {
  std::optional<Value> value;

  NodeInput(std::nullopt_t) {}
  NodeInput(const Type& type) : value(Value{type}) {}
  NodeInput(const Tensor& tensor) : value(Value{Type::of(tensor), &tensor}) {}
  NodeInput(const Value& output) : value(output) {}
};

struct InferredNode {
  std::vector<Value> outputs;
  std::vector<ModelCondition> conditions;  ///< As the rule states them: nothing is learned or reduced.
  std::unique_ptr<Arena> arena = std::make_unique<Arena>();  ///< What the outputs point into.
};

namespace detail {

class LoneNodeHost final : public InferHost {
 public:
  explicit LoneNodeHost(InferredNode& node) : node_(node) {}

  Arena& arena() override { return *node_.arena; }
  Dim fresh_dim(std::optional<Dim>) override { return Dim::invalid(); }
  void require(Span<Condition> any_of) override { node_.conditions.push_back({any_of}); }

  bool assume(const Condition& condition) override {
    node_.conditions.push_back({{condition}, nullptr, true});
    return true;
  }

  Result<const Block*> infer_body(Subgraph, Span<Type>, bool) override {
    return unsupported("an op with subgraphs needs its graph");
  }

 private:
  InferredNode& node_;
};

/// After a failure, `node` still has the conditions that came before it.
inline Status infer_into(InferredNode& node, AnyOp op, Span<NodeInput> inputs, std::int64_t output_count) {
  SmallVector<const Value*> given;
  for (const NodeInput& input : inputs) given.push_back(input.value ? &*input.value : nullptr);
  const Span<const Value*> operands = without_absent_tail(given);
  Signature signature(op.def->schema(), std::nullopt);
  OPKIT_TRY(signature.bind_inputs({operands, {}}));

  node.outputs.resize(to_size(std::max(output_count, signature.required_outputs())));
  SmallVector<Value*> results;
  for (Value& output : node.outputs) {
    OPKIT_TRY_ASSIGN(output.type, signature.output_type(results.size()));
    results.push_back(&output);
  }
  LoneNodeHost host(node);
  InferContext context(host, operands, results);
  OPKIT_TRY(infer_shapes(op, context));
  infer_contents(op, context);
  return {};
}

}  // namespace detail

inline Result<InferredNode> infer_node(AnyOp op, Span<NodeInput> inputs, std::int64_t output_count = 1) {
  InferredNode node;
  OPKIT_TRY(detail::infer_into(node, op, inputs, output_count).within(op.def->name));
  return node;
}

template <Op T>
Result<InferredNode> infer_node(const T& op, Span<NodeInput> inputs, std::int64_t output_count = 1) {
  return infer_node(AnyOp{&op_def<T>, &op}, inputs, output_count);
}

}  // namespace opkit
