// What a shape rule sees. The same rule serves symbolic analysis and, on plain integers, the runtime.
//
// When a rule is called, its required operands are present, their element types agree with the schema, outputs
// have the element types that follow from it, and every input has a rank unless the schema says otherwise.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "opkit/registry/node.hpp"
#include "opkit/symbolic/condition.hpp"

namespace opkit {

/// The driver's side of inference.
class InferHost {
 public:
  virtual Arena& arena() = 0;
  virtual Dim fresh_dim(std::optional<Dim> at_most) = 0;

  /// Takes note that the node cannot run unless one of these undecided conditions holds.
  virtual void require(Span<Condition> any_of) = 0;

  /// Whether a rule may rely on this undecided condition.
  virtual bool assume(const Condition& condition) = 0;

  virtual Result<const Block*> infer_body(Subgraph body, Span<Type> inputs, bool always_runs) = 0;
  virtual bool can_afford_another_pass() const { return false; }

 protected:
  ~InferHost() = default;
};

class InferContext : public NodeView {
 public:
  InferContext(InferHost& host, Span<const Value*> operands, Span<Value*> results)
      : NodeView{operands, results}, host_(host), results_(results) {}

  /// For the rule of a node inside this one.
  InferContext inner(Span<const Value*> operands, Span<Value*> results) const {
    return {host_, operands, results};
  }

  /// An error if the condition is false. If it depends on symbols, it becomes a condition of the model.
  template <class... Args>
  Status require(const Condition& condition, std::string_view complaint, const Args&... arguments) {
    return can_hold({condition}) ? Status() : invalid(complaint, arguments...);
  }

  /// The same where any one of several conditions will do.
  template <class... Args>
  Status require_any(Span<Condition> any_of, std::string_view complaint, const Args&... arguments) {
    return can_hold(any_of) ? Status() : invalid(complaint, arguments...);
  }

  /// Requires two sizes to be equal, and returns the plainer. The error reads "`what` is 4, expected 3".
  Result<Dim> match(Dim found, Dim expected, std::string_view what) {
    OPKIT_TRY(require(equals(found, expected), "{} is {}, expected {}", what, found, expected));
    return found.is_known() || !expected.is_valid() ? found : expected;
  }

  /// True if the condition is proved, or may be assumed; the model then lists it. Assume only what holds for
  /// every ordinary input, and give a weaker answer when this returns false.
  bool assume(const Condition& condition) {
    if (!is_meaningful(condition)) return false;
    const std::optional<bool> holds = decide(condition);
    return holds ? *holds : host_.assume(condition);
  }

  /// A size that depends on data.
  Dim fresh_dim(std::optional<Dim> at_most = std::nullopt) { return host_.fresh_dim(at_most); }

  Dims fresh_dims(std::int64_t rank) {
    Dims shape;
    for (std::int64_t axis = 0; axis < rank; ++axis) shape.push_back(fresh_dim());
    return shape;
  }

  // The setters ignore an output that nobody asked for.

  /// An invalid dimension, one that rests on something unknown, becomes a fresh symbol.
  OPKIT_NOINLINE Status set_shape(std::int64_t k, Span<Dim> shape) {
    if (!has_output(k)) return {};
    Type& type = results_[k]->type;
    type.has_rank = true;
    type.dims.resize(shape.size());
    for (std::int64_t axis = 0; axis < shape.size(); ++axis) {
      const Dim dim = shape[axis];
      if (dim.is_known() && dim.value() < 0) return invalid("output {} would have the shape {}", k, shape);
      type.dims[axis] = dim.is_valid() ? dim : fresh_dim();
    }
    return {};
  }

  /// The shape of `model`, known or not.
  Status set_shape_like(std::int64_t k, const Type& model) {
    return model.has_rank ? set_shape(k, model.dims) : Status();
  }

  void set_dtype(std::int64_t k, DType dtype) {
    if (has_output(k)) results_[k]->type.dtype = dtype;
  }

  void set_type(std::int64_t k, const Type& type) {
    if (has_output(k)) results_[k]->type = type;
  }

  /// Sets the type too.
  void set_constant(std::int64_t k, const Tensor& tensor) {
    if (!has_output(k)) return;
    results_[k]->type = Type::of(tensor);
    results_[k]->constant = &host_.arena().make<Tensor>(tensor);
  }

  /// For `infer_contents`, which is called only if output 0 has a static shape of 1 to `max_contents_size`
  /// elements.
  void set_contents(std::int64_t k, Span<Scalar> elements) {
    if (has_output(k) && output(k).size() == Dim(elements.size()))
      results_[k]->contents = host_.arena().copy(elements);
  }

  /// Infers a subgraph for inputs of these types. It may be called again; the node keeps the last result.
  /// With `always_runs`, what the subgraph needs becomes a condition of the model.
  Result<const Block*> infer_body(Subgraph body, Span<Type> input_types, bool always_runs = false) {
    return host_.infer_body(body, input_types, always_runs);
  }

  /// Once this is false, a rule infers each subgraph just once more, or nested loops would take exponential
  /// time.
  bool can_afford_another_pass() const { return host_.can_afford_another_pass(); }

  /// Memory that lasts as long as the types do.
  Arena& arena() { return host_.arena(); }

 private:
  static bool is_meaningful(const Condition& condition) {
    return condition.left.is_valid() && condition.right.is_valid();
  }

  OPKIT_NOINLINE bool can_hold(Span<Condition> any_of) {
    SmallVector<Condition> open;
    for (const Condition& condition : any_of) {
      const std::optional<bool> holds = is_meaningful(condition) ? decide(condition) : true;
      if (holds == true) return true;
      if (!holds) open.push_back(condition);
    }
    if (!open.empty()) host_.require(open);
    return !open.empty();
  }

  InferHost& host_;
  Span<Value*> results_;
};

}  // namespace opkit
