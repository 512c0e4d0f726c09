// Gathers neighbouring float elementwise ops into `ElementwiseChain`s, whose inner values never reach memory.
//
// A node takes in each producer whose result nothing else reads, and that is not smaller than its own: a value
// that broadcasts is better computed once.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "opkit/cpu/tuned/activation_of.hpp"
#include "opkit/cpu/tuned/arithmetic_patterns.hpp"
#include "opkit/cpu/tuned/elementwise_chain.hpp"
#include "opkit/cpu/tuned/function_of.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// The steps of a chain, and the values that they read.
class Formula {
 public:
  using Step = kernels::FormulaStep;
  using Term = kernels::FormulaTerm;

  ElementwiseChain chain;
  Operands inputs;  ///< No two are the same.

  /// Nothing if a chain cannot compute the node.
  static std::optional<Formula> of(const Node& node) {
    // Where floats scale a shape, the ops' own rules must go on deriving the sizes.
    if (!makes_ranked_floats(node) || !node.outputs[0]->contents.empty()) return std::nullopt;
    if (node.output(0).rank() > std::int64_t{kernels::LoopNest::capacity}) return std::nullopt;
    if (const auto* whole = node.as<ElementwiseChain>()) return Formula{*whole, node.inputs};
    std::optional<Step> step = step_of(node);
    if (!step) return std::nullopt;
    Formula formula;
    for (int k = 0; k < step->arity(); ++k) step->terms[to_size(k)] = formula.term_for(node.operand(k));
    formula.chain.steps.push_back(*step);
    return formula;
  }

  std::int64_t reads_of(std::int64_t input) const {
    std::int64_t reads = 0;
    for (const Step& step : chain.steps)
      reads += std::count(step.terms.begin(), step.terms.begin() + step.arity(), Term::input(input));
    return reads;
  }

  /// With the formula of one input in that input's place. Nothing if that is too much for a chain.
  std::optional<Formula> substituted(std::int64_t input, Formula whole) const {
    const std::int64_t earlier = whole.chain.steps.size();
    if (earlier + chain.steps.size() > Term::max_steps) return std::nullopt;
    std::array<Term, Term::max_inputs + Term::max_steps> moved;
    for (std::int64_t k = 0; k < inputs.size(); ++k)
      moved[Term::input(k).slot] = k == input ? Term::result(earlier - 1) : whole.term_for(inputs[k]);
    if (whole.inputs.size() > Term::max_inputs) return std::nullopt;
    for (std::int64_t k = 0; k < chain.steps.size(); ++k) {
      Step step = chain.steps[k];
      for (Term& term : step.terms) term = moved[term.slot];
      whole.chain.steps.push_back(step);
      moved[Term::result(k).slot] = Term::result(earlier + k);
    }
    return whole;
  }

 private:
  static std::optional<Step> step_of(const Node& node) {
    const OpId op = node.op.def->id;
    if (const auto activation = activation_of(node)) return Step{.activation = *activation};
    const bool is_power = op == op_id<ops::Pow> && scalar_operand(node, 1).has_value();
    if (const auto math = is_power ? power_function_of(node.real(1)) : MathOps::function_of(op))
      return Step{.kind = Step::Kind::math, .math = *math};
    const auto binary = node.inputs.size() == 2 ? binary_function_of(op) : std::nullopt;
    return binary ? std::optional(Step{.kind = Step::Kind::binary, .binary = *binary}) : std::nullopt;
  }

  Term term_for(const Value* value) {
    if (!inputs.contains(value)) inputs.push_back(value);
    return Term::input(std::find(inputs.begin(), inputs.end(), value) - inputs.begin());
  }
};

class FuseElementwise {
 public:
  using Ops = registry<ops::Add, ops::Mul>;
  using Parts = registry<ElementwiseChain>;

  Status rewrite(const Node& node, Builder& b, const KernelOptions&) const {
    std::optional<Formula> formula = Formula::of(node);
    if (!formula) return {};
    bool is_better = has_short_rows(node);
    while (std::optional<Formula> longer = with_a_producer(*formula, node.output(0))) {
      formula = std::move(longer);
      is_better = true;
    }
    return is_better ? b.replace(b.add(std::move(formula->chain), formula->inputs)) : Status();
  }

 private:
  static std::optional<Formula> with_a_producer(const Formula& formula, const Type& result) {
    for (std::int64_t k = 0; k < formula.inputs.size(); ++k) {
      const Value* input = formula.inputs[k];
      if (input->producer == nullptr || input->uses > formula.reads_of(k) || is_stretched(input->type, result))
        continue;
      std::optional<Formula> producer = Formula::of(*input->producer);
      if (producer) producer = formula.substituted(k, *std::move(producer));
      if (producer) return producer;
    }
    return std::nullopt;
  }

  /// A guess where sizes are symbolic, on which only the speed depends.
  static bool is_stretched(const Type& part, const Type& whole) {
    for (std::int64_t back = 1; back <= whole.rank(); ++back) {
      if (whole.dim(-back) != 1 && (back > part.rank() || part.dim(-back) == 1)) return true;
    }
    return false;
  }

  /// As when the three colours of each pixel are scaled. The binary kernel would make a call for each pixel,
  /// where a chain of one step takes many at a time.
  static bool has_short_rows(const Node& node) {
    constexpr std::int64_t long_enough = 32;
    if (!binary_function_of(node.op.def->id)) return false;
    const auto typical_shape = [&](const Type& type) {
      Ints shape;
      for (const Dim size : type.dims)
        shape.push_back(std::min(size.known().value_or(long_enough), +long_enough));
      return shape;
    };
    const auto loops = kernels::plan_binary({}, {}, typical_shape(node.input(0)), typical_shape(node.input(1)));
    return loops && loops->row.size < long_enough && loops->rows.iterations() >= long_enough;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
