// Adapters for sequences that meet subgraphs. Opsets 11 and 12 have both, but no subgraph may return a
// sequence.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "opkit/ops/sequence.hpp"
#include "opkit/rewrite/adapters/subgraphs.hpp"

namespace opkit::adapters {

inline Term empty_sequence(Builder& b, DType dtype) { return Term::of(b, b.add(SequenceEmpty{dtype}, {})); }

inline Status map_by_looping(const SequenceMap& op, Builder& b, OpsetChange opsets) {
  if (!opsets.lacks(17)) return {};
  OPKIT_TRY_ASSIGN(const Block* body, body_to_copy(b, op.body));
  Terms empties;
  for (const Value* output : body->outputs) empties.push_back(empty_sequence(b, output->type.dtype));
  return terms::replace(
      b, repeat(Term(b, 0).then(SequenceLength{}), empties, 0, [&](Term trip, Span<Term> so_far) {
        Terms items = terms_of(b, b.inputs);
        for (Term& item : items) {
          if (!item.value()->type.is_tensor()) item = item.then(SequenceAt{}, {trip});
        }
        Terms results = inlined(b, *body, items);
        for (std::int64_t k = 0; k < results.size(); ++k)
          results[k] = so_far[k].then(SequenceInsert{}, {results[k]});
        return results;
      }));
}

inline bool is_sequence(const Value* value) {
  return value != nullptr && value->type.container == Container::sequence;
}

/// Where both branches give as many items, they return those, and the sequence is put together outside.
inline Status branch_on_items(const If& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(13) || std::none_of(b.outputs.begin(), b.outputs.end(), is_sequence)) return {};
  OPKIT_TRY_ASSIGN(const Block* if_true, body_to_copy(b, op.then_branch));
  OPKIT_TRY_ASSIGN(const Block* if_false, body_to_copy(b, op.else_branch));
  Ints counts;
  std::int64_t total = 0;
  for (std::int64_t k = 0; k < b.outputs.size(); ++k) {
    const Dim count = is_sequence(if_true->outputs[k]) ? if_true->outputs[k]->type.length() : 1;
    if (!count.is_known() || count == 0 ||
        (is_sequence(if_true->outputs[k]) && if_false->outputs[k]->type.length() != count))
      return {};
    counts.push_back(count.value());
    total += count.value();
  }
  const auto build_branch = [&](Subgraph branch, Span<const Value*>) -> Result<Operands> {
    const Terms results = inlined(b, *b.body(branch), {});
    Terms items;
    for (std::int64_t k = 0; k < counts.size(); ++k) {
      for (std::int64_t place = 0; place < counts[k]; ++place)
        items.push_back(is_sequence(results[k].value()) ? results[k].then(SequenceAt{}, {integer(b, place)})
                                                        : results[k]);
    }
    return values_of(items);
  };
  const Operands items = b.add(op, b.inputs, total, build_branch);
  Operands results;
  for (std::int64_t k = 0, first = 0; k < counts.size(); first += counts[k++]) {
    const Span<const Value*> own = items.between(first, first + counts[k]);
    results.push_back(is_sequence(if_true->outputs[k]) ? b.add(SequenceConstruct{}, own) : own.front());
  }
  return b.replace(results);
}

inline std::int64_t count_reads(const Block& block, const Value* value) {
  std::int64_t reads = std::count(block.outputs.begin(), block.outputs.end(), value);
  for (const Node* node : block.nodes) {
    reads += std::count(node->inputs.begin(), node->inputs.end(), value);
    for (const Block* body : node->bodies) reads += count_reads(*body, value);
  }
  return reads;
}

/// A sequence that a Loop starts empty and only appends to. The Loop collects its items in a tensor instead,
/// which is split afterwards: stacked if they have one shape, or else joined along the one axis that varies.
struct Collection {
  std::int64_t carried = 0;  ///< Its position among the carried values.
  const Node* append = nullptr;
  std::optional<std::int64_t> varying_axis{};
  Ints empty_shape{};  ///< Of no items, joined along that axis.

  static std::optional<Collection> of(const NodeView& loop, const Block& body, std::int64_t k) {
    const Value* before = body.inputs[Loop::first_carried + k];
    const Value* after = body.outputs[1 + k];
    if (loop.input(Loop::first_carried + k).length() != 0 || made_by<SequenceInsert>(after) == nullptr)
      return std::nullopt;
    const Node& append = *after->producer;
    if (append.operand(SequenceInsert::sequence) != before || append.has_input(SequenceInsert::position) ||
        count_reads(body, before) != 1 || count_reads(body, after) != 1 || !after->type.has_rank)
      return std::nullopt;

    const Dims& common = after->type.dims;
    Collection collection{k, &append};
    if (std::all_of(common.begin(), common.end(), [](Dim dim) { return dim.is_valid(); })) return collection;
    for (std::int64_t axis = 0; axis < common.size(); ++axis) {
      collection.empty_shape.push_back(common[axis].known().value_or(0));
      if (!common[axis].is_known() && std::exchange(collection.varying_axis, axis)) return std::nullopt;
    }
    return collection;
  }

  /// What the Loop carries in place of the sequence. It is idle if the items are stacked.
  Term start(Builder& b) const {
    if (!varying_axis) return integer(b, 0);
    return Term::of(b, b.add_constant(Tensor::allocate(append->output(0).dtype, empty_shape)));
  }

  Term next(Term so_far, Term item) const {
    return varying_axis ? concat(*varying_axis, {so_far, item}) : so_far;
  }
  Term to_stack(Term item) const { return varying_axis ? size_along(item, *varying_axis) : item; }

  Term finish(Term joined, Term stack) const {
    return varying_axis ? joined.then(SplitToSequence{.axis = *varying_axis}, {stack})
                        : stack.then(SplitToSequence{.keepdims = false});
  }
};

inline Status loop_over_items(const Loop& op, Builder& b, const Block& body, Span<Collection> collections) {
  std::vector<const Node*> nodes(body.nodes.begin(), body.nodes.end());
  Operands outputs(body.outputs);
  Terms operands = terms_of(b, b.inputs);
  for (const Collection& collection : collections) {
    std::erase(nodes, collection.append);
    outputs[1 + collection.carried] = collection.append->operand(SequenceInsert::tensor);
    operands[Loop::first_carried + collection.carried] = collection.start(b);
  }
  const Block giving_items{body.inputs, nodes, outputs, {}};
  const std::int64_t first_stack = outputs.size() - 1;
  Terms results = with_body(b, op, operands, first_stack + collections.size(), [&](Span<Term> inputs) {
    Terms next = inlined(b, giving_items, inputs);
    for (const Collection& collection : collections) {
      const Term item = next[1 + collection.carried];
      next[1 + collection.carried] = collection.next(inputs[Loop::first_carried + collection.carried], item);
      next.push_back(collection.to_stack(item));
    }
    return next;
  });
  for (std::int64_t k = 0; k < collections.size(); ++k) {
    Term& result = results[collections[k].carried];
    result = collections[k].finish(result, results[first_stack + k]);
  }
  return terms::replace(b, results);
}

inline Status collect_in_tensors(const Loop& op, Builder& b, OpsetChange opsets) {
  if (!opsets.loses(13) || std::none_of(b.inputs.begin(), b.inputs.end(), is_sequence)) return {};
  OPKIT_TRY_ASSIGN(const Block* body, body_to_copy(b, op.body));
  std::vector<Collection> collections;
  for (std::int64_t k = 0; Loop::first_carried + k < b.inputs.size(); ++k) {
    if (!is_sequence(b.operand(Loop::first_carried + k))) continue;
    const std::optional<Collection> collection = Collection::of(b, *body, k);
    if (!collection) return {};
    collections.push_back(*collection);
  }
  return loop_over_items(op, b, *body, collections);
}

inline constexpr std::array sequence_flow{adapter<map_by_looping>, adapter<branch_on_items>,
                                          adapter<collect_in_tensors>};

}  // namespace opkit::adapters
