// What a model costs to run, as expressions of its input sizes.
//
//   const opkit::ModelCost cost = opkit::cost_of(*model);
//   cost.multiply_adds;  // 64 * batch * seq * (seq + 192)
//
// The figures are those of the graph as it is written: nothing is fused or done in place. One that rests on an
// unknown op, an unknown rank or a loop is invalid. Working them out adds expressions to the model's pool, so
// it is for one thread at a time, like any arithmetic on the model's sizes.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/analysis/model.hpp"
#include "opkit/core/function_ref.hpp"
#include "opkit/core/hash_index.hpp"
#include "opkit/registry/schema.hpp"
#include "opkit/symbolic/evaluate.hpp"
#include "opkit/symbolic/store.hpp"

namespace opkit {

struct NodeCost {
  const Node* node = nullptr;
  Dim multiply_adds{};  ///< Of products and convolutions.
  Dim weight_bytes{};   ///< Of the constants that it reads.
  Dim live_bytes{};     ///< Of the activations that exist while it runs, the model's inputs among them.
};

struct ModelCost {
  std::vector<NodeCost> nodes;
  Dim multiply_adds{};
  Dim weight_bytes{};  ///< A constant that several nodes read counts once.
  Dim peak_bytes{};    ///< The largest of the nodes' `live_bytes`, unless an output is empty.
};

/// Invalid for strings and containers, and if the rank is unknown.
inline Dim bytes_of(const Type& type) {
  const bool is_sized =
      type.is_tensor() && type.has_rank && type.dtype != DType::undefined && type.dtype != DType::string;
  return is_sized ? ceil_divide(type.size() * bits_of(type.dtype), 8) : Dim::invalid();
}

namespace detail {

class CostCounter {
 public:
  explicit CostCounter(const Module& module) : uses_(module.values.size()) {
    for (const Value* output : module.main->outputs) {
      for (const Dim dim : output->type.dims) {
        if (!is_symbol(dim) || bounds(dim).low != 0 || is_output_size(dim)) continue;
        output_index_.insert(mix_dim(0, dim), output_sizes_.size());
        output_sizes_.push_back(dim);
      }
    }
  }

  ModelCost count(const Block& block) {
    ModelCost cost;
    std::vector<std::vector<const Value*>> dying = last_reads(block);
    LiveBytes live;
    for (const Value* input : block.inputs) live.add(*input, 1);
    SmallVector<Dim> peaks{live.total()};

    for (const Node* node : block.nodes) {
      NodeCost own = count_work(*node, cost.weight_bytes);
      const Dim live_before = live.total();
      for (const Value* output : node->outputs) {
        if (is_activation(output)) live.add(*output, 1);
      }
      // The outputs of a subgraph become those of its node, so its peak comes on top of what was live before.
      own.live_bytes = node->bodies.empty() ? live.total() : max(live.total(), live_before + own.live_bytes);
      for (const Value* value : dying[cost.nodes.size()]) live.add(*value, -1);
      cost.multiply_adds += own.multiply_adds;
      add_peak(peaks, own.live_bytes);
      cost.nodes.push_back(own);
    }
    cost.peak_bytes = largest(peaks);
    return cost;
  }

 private:
  struct Use {
    const Block* owner = nullptr;
    std::size_t last_reader = 0;  // among the nodes of `owner`
    bool is_prepared = false;
    bool is_counted = false;
  };

  /// A tensor of unknown size spoils the sum only while it lives.
  class LiveBytes {
   public:
    void add(const Value& value, int count) {
      const Dim bytes = bytes_of(value.type);
      if (bytes.is_valid()) {
        known_ += bytes * count;
      } else {
        unknown_count_ += count;
      }
    }

    Dim total() const { return unknown_count_ == 0 ? known_ : Dim::invalid(); }

   private:
    Dim known_ = 0;
    std::int64_t unknown_count_ = 0;
  };

  Use& use_of(const Value* value) { return uses_[to_size(value->id)]; }

  /// What follows from constants and shapes alone, such as dequantized weights, is computed before any run.
  bool is_activation(const Value* value) {
    return value != nullptr && value->constant == nullptr && !use_of(value).is_prepared;
  }

  bool is_of_constants(const Node& node) {
    return node.op && node.bodies.empty() && !node.op.def->schema().is_random &&
           std::none_of(node.inputs.begin(), node.inputs.end(),
                        [&](const Value* v) { return is_activation(v); });
  }

  static bool is_of_shapes(const Value& value) {
    return !value.contents.empty() && std::none_of(value.contents.begin(), value.contents.end(),
                                                   [](const Scalar& element) { return element.is_unknown(); });
  }

  static void for_each_read(const Node& node, FunctionRef<void(const Value*)> visit) {
    for (const Value* input : node.inputs) {
      if (input != nullptr) visit(input);
    }
    for (const Block* body : node.bodies) {
      if (body == nullptr) continue;
      for (const Node* inner : body->nodes) for_each_read(*inner, visit);
      for (const Value* output : body->outputs) visit(output);
    }
  }

  /// For each node, the block's activations that nothing reads after it.
  std::vector<std::vector<const Value*>> last_reads(const Block& block) {
    std::vector<const Value*> owned(block.inputs.begin(), block.inputs.end());
    for (const Value* input : owned) use_of(input).owner = &block;
    std::size_t position = 0;
    const auto read = [&](const Value* value) {
      if (use_of(value).owner == &block) use_of(value).last_reader = position;
    };
    for (const Node* node : block.nodes) {
      for_each_read(*node, read);
      for (const Value* output : node->outputs) {
        if (output == nullptr) continue;
        use_of(output) = {&block, position, is_of_constants(*node) || is_of_shapes(*output)};
        if (is_activation(output)) owned.push_back(output);
      }
      ++position;
    }
    for (const Value* output : block.outputs) read(output);

    std::vector<std::vector<const Value*>> dying(position + 1);
    for (const Value* value : owned) dying[use_of(value).last_reader].push_back(value);
    return dying;
  }

  /// Its `live_bytes` are only those within its subgraphs. Constants that are new go to `all_weight_bytes` too.
  NodeCost count_work(const Node& node, Dim& all_weight_bytes) {
    NodeCost cost{&node, node.op ? 0 : Dim::invalid()};
    if (node.op && node.op.def->multiply_adds != nullptr && !is_of_constants(node))
      cost.multiply_adds = node.op.def->multiply_adds(node.op.fields, node);
    for (const Value* input : node.inputs) {
      if (input == nullptr || input->constant == nullptr || input->type.dtype == DType::string) continue;
      cost.weight_bytes += bytes_of(input->type);
      if (!std::exchange(use_of(input).is_counted, true)) all_weight_bytes += bytes_of(input->type);
    }
    if (!node.bodies.empty()) count_bodies(cost, all_weight_bytes);
    return cost;
  }

  /// Of branches the dearest counts, unless it is known which one runs.
  void count_bodies(NodeCost& cost, Dim& all_weight_bytes) {
    const Node& node = *cost.node;
    const bool is_branch = node.op.def->chosen_body != nullptr;
    const std::optional<Subgraph> chosen =
        is_branch ? node.op.def->chosen_body(node.op.fields, node) : std::nullopt;
    for (std::int64_t k = 0; k < node.bodies.size(); ++k) {
      if (node.bodies[k] == nullptr || (chosen && chosen->index != k)) continue;
      const ModelCost body = count(*node.bodies[k]);
      cost.multiply_adds =
          max(cost.multiply_adds, is_branch || body.multiply_adds == 0 ? body.multiply_adds : Dim::invalid());
      cost.live_bytes = max(cost.live_bytes, body.peak_bytes);
      cost.weight_bytes += body.weight_bytes;
      all_weight_bytes += body.weight_bytes;
    }
  }

  bool is_output_size(Dim symbol) const {
    return output_index_.find(mix_dim(0, symbol), [&](std::size_t k) { return output_sizes_[k] == symbol; })
        .has_value();
  }

  /// In any run whose outputs are not empty.
  bool is_at_most(Dim a, Dim b) {
    constexpr std::int64_t most_quick_terms = 32;
    if (terms_of(a).size() + terms_of(b).size() > most_quick_terms && --long_comparisons_left_ < 0)
      return false;
    const auto from_one = [&](Dim symbol) { return is_output_size(symbol) ? symbol + 1 : symbol; };
    return provably_at_most(a, b) || provably_at_most(0, substitute(b - a, from_one));
  }

  /// Keeps the sums that no other is known to exceed.
  void add_peak(SmallVector<Dim>& peaks, Dim bytes) {
    constexpr std::int64_t max_peaks = 64;
    if (long_comparisons_left_ < 0) peaks = {Dim::invalid()};
    const auto exceeds_it = [&](Dim peak) { return !peak.is_valid() || is_at_most(bytes, peak); };
    const auto is_exceeded = [&](Dim peak) { return is_at_most(peak, bytes); };
    if (peaks.contains(bytes) || std::any_of(peaks.begin(), peaks.end(), exceeds_it)) return;
    peaks.resize(std::remove_if(peaks.begin(), peaks.end(), is_exceeded) - peaks.begin());
    peaks.push_back(bytes);
    if (peaks.size() > max_peaks) peaks = {Dim::invalid()};
  }

  /// Invalid if it is too long to be an expression.
  static Dim largest(Span<Dim> peaks) {
    Dim result = peaks.front();
    for (const Dim peak : peaks) result = max(result, peak);
    return depends_on_fresh(result) && std::none_of(peaks.begin(), peaks.end(), depends_on_fresh)
               ? Dim::invalid()
               : result;
  }

  std::vector<Dim> output_sizes_;  // the symbols that are axes of the outputs
  HashIndex output_index_;
  std::vector<Use> uses_;                    // by value id
  std::int64_t long_comparisons_left_ = 32;  // those of dozens of unrelated sizes are slow, and tell little
};

}  // namespace detail

inline ModelCost cost_of(const AnyModel& model) {
  return detail::CostCounter(*model.module()).count(model.main());
}

}  // namespace opkit
