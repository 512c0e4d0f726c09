// One step of a training optimizer, from ai.onnx.preview.training.
//
// After the learning rate and the number of earlier steps come all the tensors, all their gradients, and then
// each kind of state for all of them. The outputs are the new tensors and states, in that order.
#pragma once

#include <array>

#include "opkit/ops/binary.hpp"
#include "opkit/ops/cast.hpp"
#include "opkit/ops/reshape.hpp"
#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/unary.hpp"
#include "opkit/ops/variadic.hpp"

namespace opkit::ops {

inline constexpr Domain training_domain{"ai.onnx.preview.training", 1};

/// Writes the update of one tensor.
class OptimizerStep {
 public:
  enum Input : std::uint8_t { learning_rate, step_count, first_tensor };

  OptimizerStep(Builder& builder, std::int64_t tensor_count, std::int64_t index)
      : b(builder), count_(tensor_count), index_(index) {}

  Builder& b;

  const Value* tensor() const { return operand(0); }
  const Value* state(std::int64_t k) const { return operand(2 + k); }
  const Value* rate() const { return as_scalar(learning_rate); }
  const Value* steps() const { return as_scalar(step_count); }
  const Value* number(double value) const { return b.add_scalar(tensor()->type.dtype, value); }
  const Value* times(double factor, const Value* x) const { return b.add(Mul{}, {number(factor), x}); }
  const Value* plus(double term, const Value* x) const { return b.add(Add{}, {number(term), x}); }

  /// With that of the L2 penalty.
  const Value* gradient(float norm_coefficient) const {
    return b.add(Add{}, {times(norm_coefficient, tensor()), operand(1)});
  }

  const Value* after_first_step(const Value* later, const Value* first) const {
    return b.add(Where{}, {b.add(Greater{}, {steps(), number(0)}), later, first});
  }

  const Value* descend(const Value* distance, const Value* direction) const {
    return b.add(Sub{}, {tensor(), b.add(Mul{}, {distance, direction})});
  }

  const Value* over_root(const Value* x, const Value* squares, float epsilon) const {
    return b.add(Div{}, {x, plus(epsilon, b.add(Sqrt{}, {squares}))});
  }

 private:
  const Value* operand(std::int64_t kind) const { return b.operand(first_tensor + kind * count_ + index_); }

  const Value* as_scalar(Input k) const {
    return b.add(Cast{.to = tensor()->type.dtype}, {b.add(Reshape{}, {b.operand(k), b.add_ints({})})});
  }

  std::int64_t count_;
  std::int64_t index_;
};

struct OptimizerOp {
  static constexpr Domain domain = training_domain;
  using Parts = registry<Add, Sub, Mul, Div, Pow, Sqrt, Greater, Where, Cast, Reshape>;

  float norm_coefficient = 0;

 protected:
  static void describe_operands(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("R", f32 | f64);
    s.input("T", i64);
    const TypeVar t = s.type(f32 | f64);
    s.input("inputs", t).mixed();
    s.output("outputs", t).mixed();
  }

  static std::int64_t count_tensors(const NodeView& node, std::int64_t states) {
    return (node.inputs.size() - OptimizerStep::first_tensor) / (2 + states);
  }

  static Status infer_updates(InferContext& ctx, std::int64_t states) {
    OPKIT_TRY(expect_one_element(ctx, OptimizerStep::learning_rate));
    OPKIT_TRY(expect_one_element(ctx, OptimizerStep::step_count));
    const std::int64_t count = count_tensors(ctx, states);
    if (ctx.inputs.size() != OptimizerStep::first_tensor + count * (2 + states))
      return invalid("it has {} inputs, expected 2, and {} for each tensor", ctx.inputs.size(), 2 + states);
    if (ctx.outputs.size() > count * (1 + states))
      return invalid("it has {} outputs, expected {}", ctx.outputs.size(), count * (1 + states));

    for (std::int64_t index = 0; index < count; ++index) {
      const auto input = [&](std::int64_t kind) -> const Type& {
        return ctx.input(OptimizerStep::first_tensor + kind * count + index);
      };
      for (std::int64_t kind = 0; kind <= states; ++kind) ctx.set_dtype(kind * count + index, input(0).dtype);
      if (!ctx.has_every_rank()) continue;
      OPKIT_TRY_ASSIGN(const Dims gradient, broadcast_shapes(ctx, input(0).dims, input(1).dims));
      Dims updated = gradient;
      for (std::int64_t state = 0; state < states; ++state) {
        OPKIT_TRY_ASSIGN(const Dims shape, broadcast_shapes(ctx, gradient, input(2 + state).dims));
        OPKIT_TRY_ASSIGN(updated, broadcast_shapes(ctx, updated, shape));
        OPKIT_TRY(ctx.set_shape((1 + state) * count + index, shape));
      }
      OPKIT_TRY(ctx.set_shape(index, updated));
    }
    return {};
  }

  /// `update` gives one new tensor, and then its new states.
  template <class Optimizer>
  static Status update_each(const Optimizer& op, Builder& b) {
    const std::int64_t count = count_tensors(b, Optimizer::state_count);
    Operands results(count * (1 + Optimizer::state_count), nullptr);
    for (std::int64_t index = 0; index < count; ++index) {
      const Operands updated = op.update(OptimizerStep(b, count, index));
      for (std::int64_t kind = 0; kind < updated.size(); ++kind) results[kind * count + index] = updated[kind];
    }
    return b.replace(results);
  }
};

struct Adagrad final : OptimizerOp {
  static constexpr std::string_view name = "Adagrad";
  static constexpr std::int64_t state_count = 1;
  float decay_factor = 0;
  float epsilon = 1e-6F;

  void describe(Schema& s) {
    describe_operands(s);
    s.attribute("norm_coefficient", norm_coefficient);
    s.attribute("decay_factor", decay_factor);
    s.attribute("epsilon", epsilon);
  }

  Status infer(InferContext& ctx) const { return infer_updates(ctx, state_count); }
  Status decompose(Builder& b) const { return update_each(*this, b); }

  Operands update(const OptimizerStep& step) const {
    const Value* gradient = step.gradient(norm_coefficient);
    const Value* squares = step.b.add(Add{}, {step.state(0), step.b.add(Mul{}, {gradient, gradient})});
    const Value* rate = step.b.add(Div{}, {step.rate(), step.plus(1, step.times(decay_factor, step.steps()))});
    return {step.descend(rate, step.over_root(gradient, squares, epsilon)), squares};
  }
};

struct Adam final : OptimizerOp {
  static constexpr std::string_view name = "Adam";
  static constexpr std::int64_t state_count = 2;
  float alpha = 0.9F;
  float beta = 0.999F;
  float epsilon = 1e-6F;
  float norm_coefficient_post = 0;

  void describe(Schema& s) {
    describe_operands(s);
    s.attribute("norm_coefficient", norm_coefficient);
    s.attribute("norm_coefficient_post", norm_coefficient_post);
    s.attribute("alpha", alpha);
    s.attribute("beta", beta);
    s.attribute("epsilon", epsilon);
  }

  Status infer(InferContext& ctx) const { return infer_updates(ctx, state_count); }
  Status decompose(Builder& b) const { return update_each(*this, b); }

  Operands update(const OptimizerStep& step) const {
    Builder& b = step.b;
    const auto blend = [&](double kept, const Value* average, const Value* latest) {
      return b.add(Add{}, {step.times(kept, average), step.times(1 - kept, latest)});
    };
    const auto bias = [&](double kept) {
      return b.add(Sub{}, {step.number(1), b.add(Pow{}, {step.number(kept), step.steps()})});
    };
    const Value* gradient = step.gradient(norm_coefficient);
    const Value* mean = blend(alpha, step.state(0), gradient);
    const Value* squares = blend(beta, step.state(1), b.add(Mul{}, {gradient, gradient}));
    const Value* correction = b.add(Div{}, {b.add(Sqrt{}, {bias(beta)}), bias(alpha)});
    const Value* rate = b.add(Mul{}, {step.rate(), step.after_first_step(correction, step.number(1))});
    const Value* moved = step.descend(rate, step.over_root(mean, squares, epsilon));
    return {step.times(1 - double{norm_coefficient_post}, moved), mean, squares};
  }
};

struct Momentum final : OptimizerOp {
  static constexpr std::string_view name = "Momentum";
  static constexpr std::int64_t state_count = 1;

  enum class Mode : std::uint8_t { standard, nesterov };
  static constexpr std::array<std::string_view, 2> modes{"standard", "nesterov"};

  float alpha = 0;
  float beta = 0;
  Mode mode = Mode::standard;

  void describe(Schema& s) {
    describe_operands(s);
    s.attribute("norm_coefficient", norm_coefficient).required();
    s.attribute("alpha", alpha).required();
    s.attribute("beta", beta).required();
    s.choice("mode", mode, modes).required();
  }

  Status infer(InferContext& ctx) const { return infer_updates(ctx, state_count); }
  Status decompose(Builder& b) const { return update_each(*this, b); }

  Operands update(const OptimizerStep& step) const {
    const Value* gradient = step.gradient(norm_coefficient);
    const Value* push = step.after_first_step(step.times(beta, gradient), gradient);
    const Value* velocity = step.b.add(Add{}, {step.times(alpha, step.state(0)), push});
    const Value* direction =
        mode == Mode::nesterov ? step.b.add(Add{}, {gradient, step.times(alpha, velocity)}) : velocity;
    return {step.descend(step.rate(), direction), velocity};
  }
};

using optimizers = registry<Adagrad, Adam, Momentum>;

}  // namespace opkit::ops
