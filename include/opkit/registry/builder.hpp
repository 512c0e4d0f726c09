// Replaces one node by others. Decompositions, upgrades, rewrite passes and typed adapters all write to this.
//
//   Status decompose(Builder& b) const {
//     const Value* x = b.operand(0);
//     return b.replace(b.add(Mul{}, {x, b.add(Sigmoid{}, {x})}));
//   }
//
// Each node is inferred as it is added, so its type can be read at once. After a failure `add` returns values
// of unknown type, and the first error is reported when the caller returns.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "opkit/core/elements.hpp"
#include "opkit/core/function_ref.hpp"
#include "opkit/registry/op.hpp"

namespace opkit {

using Operands = SmallVector<const Value*>;

/// Adds the nodes of a subgraph, given its inputs, and returns its outputs. They may read any value from
/// outside. It runs more than once if the types that a loop carries take several passes to settle.
using BodyBuilder = FunctionRef<Result<Operands>(Subgraph, Span<const Value*>)>;

/// The driver's side of building.
class BuildHost {
 public:
  virtual Arena& op_arena() = 0;
  virtual const MemoryBudget& memory() const = 0;
  virtual const Value* add_constant(Tensor tensor) = 0;
  virtual const Value* add_unknown() = 0;
  virtual Result<Operands> add_node(AnyOp op, Span<const Value*> inputs, std::int64_t output_count,
                                    std::optional<BodyBuilder> build_body) = 0;

 protected:
  ~BuildHost() = default;
};

/// As a `NodeView`, it shows the node that is being replaced. While a node is being read, its outputs have no
/// types yet.
class Builder : public NodeView {
 public:
  Builder(BuildHost& host, const NodeView& node) : NodeView(node), host_(host) {}
  Builder(BuildHost& host, const Node& node) : NodeView(node), host_(host), bodies_(node.bodies) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  /// Adds a node with one output. Null stands for an absent operand.
  template <Op T>
  const Value* add(T op, Span<const Value*> operands) {
    return add(std::move(op), operands, 1).front();
  }

  /// For an op with subgraphs, number its `Subgraph` members from 0, and pass what builds them.
  template <Op T>
  Operands add(T op, Span<const Value*> operands, std::int64_t output_count,
               std::optional<BodyBuilder> build_body = {}) {
    return add(AnyOp{&op_def<T>, &host_.op_arena().make<T>(std::move(op))}, operands, output_count, build_body);
  }

  /// Adds another node of an op that some node has already.
  OPKIT_NOINLINE Operands add(AnyOp op, Span<const Value*> operands, std::int64_t output_count,
                              std::optional<BodyBuilder> build_body = {}) {
    if (fault_.ok()) {
      Result<Operands> results = host_.add_node(op, operands, output_count, build_body);
      if (fault_.ok() && results) return *std::move(results);
      // A fault in a subgraph came first, and is the cause.
      if (fault_.ok()) fault_ = results.status().within(op.def->name);
    }
    return {output_count, host_.add_unknown()};
  }

  /// Adds a node of the same op as `like`, with other attributes. Unlike `add`, it instantiates none of the
  /// op's rules, so a pass can handle ops that a program may not have.
  template <Op T>
  Operands add_like(const Node& like, T op, Span<const Value*> operands, std::int64_t output_count = 1) {
    return add(AnyOp{like.op.def, &host_.op_arena().make<T>(std::move(op))}, operands, output_count);
  }

  /// For a constant whose size follows from a shape or an attribute.
  const MemoryBudget& memory() const { return host_.memory(); }

  /// The elements are not copied: a tensor that does not own them must outlive the model.
  const Value* add_constant(Result<Tensor> tensor) {
    return tensor ? host_.add_constant(*std::move(tensor)) : fail(tensor.status());
  }

  const Value* add_constant(const TensorView& view) { return host_.add_constant(Tensor(view)); }
  const Value* add_constant(const Tensor& tensor) { return host_.add_constant(tensor); }

  /// A vector of i64.
  const Value* add_ints(Span<std::int64_t> elements) { return add_constant(Tensor::vector(elements)); }

  /// A scalar of i64.
  const Value* add_integer(std::int64_t element) { return add_constant(Tensor::scalar(element)); }

  OPKIT_NOINLINE const Value* add_scalar(DType dtype, double number) {
    if (!is_float(dtype) && !is_integral(dtype)) return host_.add_unknown();
    Result<Tensor> scalar = Tensor::allocate(dtype, {});
    if (scalar) write_real(dtype, scalar->writable<void>(), 0, number);
    return add_constant(std::move(scalar));
  }

  /// Fails the build, for a helper that must return a value.
  const Value* fail(Status fault) {
    if (fault_.ok()) fault_ = std::move(fault);
    return host_.add_unknown();
  }

  /// A subgraph of the node that is being replaced. Null if it has not been inferred.
  const Block* body(Subgraph which) const {
    return which.index >= 0 && which.index < bodies_.size() ? bodies_[which.index] : nullptr;
  }

  /// For `upgrade`: the node stays, and reads `value` as its input `k`.
  void set_input(std::int64_t k, const Value* value) {
    Operands changed(inputs);
    if (k >= changed.size()) changed.resize(k + 1);
    changed[k] = value;
    changed_inputs_ = std::move(changed);
    inputs = changed_inputs_;
  }

  /// The node goes, and these values stand for its outputs. Any beyond those that it has are ignored.
  Status replace(Span<const Value*> values) {
    replacements_ = values;
    is_replaced_ = true;
    return fault_;
  }

  Status replace(const Value* value) { return replace(Span<const Value*>::of(&value, 1)); }

  bool is_replaced() const { return is_replaced_; }

  /// For the driver: the first error of the build, given what the building function returned.
  Status finish(Status outcome) const {
    OPKIT_TRY(fault_);
    OPKIT_TRY(std::move(outcome));
    for (std::int64_t k = 0; is_replaced_ && k < outputs.size(); ++k) {
      const bool is_given = k < replacements_.size() && replacements_[k] != nullptr;
      if (has_output(k) && !is_given) return unsupported("nothing computes output {}", k);
    }
    return {};
  }

  const Operands& replacements() const { return replacements_; }

 private:
  BuildHost& host_;
  Span<const Block*> bodies_;
  Operands changed_inputs_;
  Operands replacements_;
  bool is_replaced_ = false;
  Status fault_;
};

}  // namespace opkit
