// The types of the values that a loop carries from one iteration to the next.
//
// The body is inferred for the initial types. Whatever it changes is forgotten, and it is inferred again, until
// the types hold in every iteration.
#pragma once

#include <cstdint>
#include <vector>

#include "opkit/ops/rules/axes.hpp"
#include "opkit/ops/rules/join.hpp"

namespace opkit::ops {

class Recurrence {
 public:
  /// The carried values stand at `first_input` among the body's inputs, and at `first_output` among its
  /// outputs.
  Recurrence(InferContext& ctx, Span<Type> body_inputs, std::int64_t first_input, std::int64_t first_output,
             std::int64_t count)
      : ctx_(ctx),
        inputs_(body_inputs.begin(), body_inputs.end()),
        first_input_(first_input),
        first_output_(first_output) {
    // Joining a type with itself drops the contents of its items.
    for (const Type& initial : body_inputs.from(first_input).first(count))
      invariants_.push_back(join_types(ctx, initial, initial));
    initial_ = invariants_;
  }

  Result<const Block*> infer(Subgraph body) {
    for (bool is_settled = false; !is_settled;) {
      const bool must_settle = !ctx_.can_afford_another_pass();
      for (std::int64_t k = 0; k < count(); ++k) {
        if (must_settle) forget_shape(invariants_[to_size(k)]);
        inputs_[to_size(first_input_ + k)] = with_fresh_dims(ctx_, invariants_[to_size(k)]);
      }
      OPKIT_TRY_ASSIGN(last_, ctx_.infer_body(body, inputs_));
      if (first_ == nullptr) first_ = last_;
      OPKIT_TRY_ASSIGN(const bool has_changed, widen());
      is_settled = must_settle || !has_changed;
    }
    return last_;
  }

  /// Of carried value `k`, after `trips` iterations.
  Type final_type(std::int64_t k, Dim trips, bool runs_at_least_once) const {
    const Type& invariant = invariants_[to_size(k)];
    const Type& result = after(*last_, k);
    Type type = runs_at_least_once && result.dtype != DType::undefined ? result : invariant;
    if (type.holds_sequence()) {
      if (result.container == Container::sequence) type.container = Container::sequence;
      const Dim length = extrapolate(k, trips, [](const Type& sequence) { return sequence.length(); });
      if (length.is_valid() && !invariant.length().is_valid()) set_sequence(ctx_, type, length);
    }
    for (std::int64_t axis = 0; !type.holds_sequence() && axis < invariant.rank(); ++axis) {
      const auto size_on_axis = [&](const Type& tensor) {
        return axis < tensor.rank() ? tensor.dims[axis] : Dim::invalid();
      };
      if (const Dim size = extrapolate(k, trips, size_on_axis); size.is_valid()) type.dims[axis] = size;
    }
    return with_fresh_dims(ctx_, type);
  }

  /// Of a result that each iteration adds one slice to: the `k`th after the carried ones.
  Result<Type> stacked_type(std::int64_t k, Dim trips, std::int64_t axis) const {
    Type type = after(*last_, count() + k);
    if (!type.is_tensor()) return invalid("scan output {} is {}, expected a tensor", k, type);
    if (!type.has_rank) return type;
    OPKIT_TRY_ASSIGN(axis, resolve_axis(axis, type.rank() + 1));
    type.dims.insert(axis, trips);
    return type;
  }

  std::int64_t count() const { return std::ssize(invariants_); }

 private:
  const Type& before(const Block& pass, std::int64_t k) const { return pass.inputs[first_input_ + k]->type; }
  const Type& after(const Block& pass, std::int64_t k) const { return pass.outputs[first_output_ + k]->type; }

  static bool says_the_same(const Type& a, const Type& b) {
    if (a.items().size() != b.items().size()) return false;
    for (std::int64_t k = 0; k < a.items().size(); ++k) {
      if (!says_the_same(*a.items()[k].type, *b.items()[k].type)) return false;
    }
    return a.dtype == b.dtype && a.container == b.container && a.has_rank == b.has_rank && a.dims == b.dims &&
           a.length() == b.length();
  }

  /// True if the last pass broke an invariant.
  Result<bool> widen() {
    const std::int64_t needed = first_output_ + std::max(count(), ctx_.outputs.size());
    if (last_->outputs.size() < needed)
      return invalid("its body has {} outputs, expected {}", last_->outputs.size(), needed);
    bool has_changed = false;
    for (std::int64_t k = 0; k < count(); ++k) {
      Type& invariant = invariants_[to_size(k)];
      if (!can_join(invariant, after(*last_, k)))
        return invalid("carried value {} is {}, and its body makes it {}", k, invariant, after(*last_, k));
      const Type joined = join_types(ctx_, invariant, after(*last_, k));
      has_changed |= !says_the_same(joined, invariant);
      invariant = joined;
    }
    return has_changed;
  }

  /// A size that every iteration changes by the same amount; invalid for any other. Each pass makes symbols of
  /// its own, so a step that two passes spell alike does not depend on the iteration.
  template <class Measure>
  Dim extrapolate(std::int64_t k, Dim trips, const Measure& measure) const {
    const auto step_in = [&](const Block& pass) { return measure(after(pass, k)) - measure(before(pass, k)); };
    const Dim step = step_in(*last_);
    if (!step.is_known() && (first_ == last_ || step != step_in(*first_))) return Dim::invalid();
    return measure(initial_[to_size(k)]) + trips * step;
  }

  InferContext& ctx_;
  std::vector<Type> inputs_;
  std::vector<Type> initial_;
  std::vector<Type> invariants_;
  std::int64_t first_input_;
  std::int64_t first_output_;
  const Block* first_ = nullptr;
  const Block* last_ = nullptr;
};

}  // namespace opkit::ops
