// Loops and subgraphs for adapters, written as formulas.
#pragma once

#include <cstdint>
#include <vector>

#include "opkit/ops/branch.hpp"
#include "opkit/ops/loop.hpp"
#include "opkit/rewrite/adapters/common.hpp"

namespace opkit::adapters {

inline Terms terms_of(Builder& b, Span<const Value*> values) {
  Terms terms;
  for (const Value* value : values) terms.push_back(Term::of(b, value));
  return terms;
}

inline Operands values_of(Span<Term> terms) {
  Operands values;
  for (const Term term : terms) values.push_back(term.value());
  return values;
}

/// Adds a node of an op with one subgraph, whose outputs `build` makes from its inputs.
template <Op T>
Terms with_body(Builder& b, T op, Span<Term> operands, std::int64_t output_count,
                FunctionRef<Terms(Span<Term>)> build) {
  op.body = {0};
  const auto build_body = [&](Subgraph, Span<const Value*> inputs) -> Result<Operands> {
    return values_of(build(terms_of(b, inputs)));
  };
  return terms_of(b, b.add(op, values_of(operands), output_count, build_body));
}

inline Term truth(Builder& b) { return Term::of(b, b.add_constant(Tensor::scalar(true))); }

/// A Loop. `step` gives the next carried values, and then a slice for each of `stacked_count` further results.
inline Terms repeat(Term trips, Span<Term> carried, std::int64_t stacked_count,
                    FunctionRef<Terms(Term trip, Span<Term> carried)> step) {
  Builder& b = trips.builder();
  Terms operands{trips, truth(b)};
  operands.append(carried);
  const std::int64_t idle = carried.empty() ? 1 : 0;  // before opset 11, a Loop has to carry something
  if (idle == 1) operands.push_back(trips);
  const Terms results =
      with_body(b, Loop{}, operands, idle + carried.size() + stacked_count, [&](Span<Term> inputs) {
        Terms outputs(inputs.between(1, 2 + idle));
        outputs.append(step(inputs[0], inputs.from(2 + idle)));
        return outputs;
      });
  return results.from(idle);
}

/// Applies `step` for a `span` of 1, 2, 4... below `length`. That takes a Loop only if the length varies.
inline Term by_doubling(Term length, Term state, FunctionRef<Term(Term state, Term span)> step) {
  Builder& b = length.builder();
  if (const Tensor* known = length.value()->constant) {
    for (std::int64_t span = 1; span < read_integer(*known, 0); span *= 2)
      state = step(state, integer(b, span));
    return state;
  }
  return with_body(b, Loop{}, {length, length > 1, state, integer(b, 1)}, 2, [&](Span<Term> inputs) -> Terms {
    const Term next = inputs[3] * 2;
    return {next < length, step(inputs[2], inputs[3]), next};
  })[0];
}

/// Adds the nodes of a subgraph once more, on other inputs.
class Inliner {
 public:
  explicit Inliner(Builder& builder) : b_(builder) {}

  Operands copy(const Block& block, Span<const Value*> inputs) {
    bind(block.inputs, inputs);
    for (const Node* node : block.nodes) {
      const auto copy_body = [&](Subgraph body, Span<const Value*> body_inputs) -> Result<Operands> {
        if (body.index >= node->bodies.size() || node->bodies[body.index] == nullptr)
          return invalid("its subgraph is missing");
        return copy(*node->bodies[body.index], body_inputs);
      };
      bind(node->outputs, b_.add(node->op, copies_of(node->inputs), node->outputs.size(), copy_body));
    }
    return copies_of(block.outputs);
  }

 private:
  void bind(Span<const Value*> originals, Span<const Value*> copies) {
    for (std::int64_t k = 0; k < originals.size(); ++k) {
      if (originals[k] == nullptr) continue;
      copies_.resize(std::max(copies_.size(), to_size(originals[k]->id) + 1));
      copies_[to_size(originals[k]->id)] = copies[k];
    }
  }

  /// What comes from outside stands for itself.
  Operands copies_of(Span<const Value*> originals) const {
    Operands values(originals);
    for (const Value*& value : values) {
      if (value != nullptr && to_size(value->id) < copies_.size() && copies_[to_size(value->id)] != nullptr)
        value = copies_[to_size(value->id)];
    }
    return values;
  }

  Builder& b_;
  std::vector<const Value*> copies_;  // by the original's id
};

inline Terms inlined(Builder& b, const Block& block, Span<Term> inputs) {
  return terms_of(b, Inliner(b).copy(block, values_of(inputs)));
}

inline Status expect_copyable(const Block* block) {
  if (block == nullptr) return unsupported("the types in its subgraph are not known");
  OPKIT_TRY(block->fault);
  for (const Node* node : block->nodes) {
    if (!node->op)
      return unsupported("its subgraph has to be rebuilt, and has the unknown op {}", node->op_name());
    for (const Block* inner : node->bodies) OPKIT_TRY(expect_copyable(inner));
  }
  return {};
}

/// A subgraph of the node that is being replaced, fit to be `inlined`.
inline Result<const Block*> body_to_copy(const Builder& b, Subgraph which) {
  OPKIT_TRY(expect_copyable(b.body(which)));
  return b.body(which);
}

}  // namespace opkit::adapters
