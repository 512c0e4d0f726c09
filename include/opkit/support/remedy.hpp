// One way to replace chosen nodes, as opset conversion asks for it. `legalize.hpp` tries each in turn.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "opkit/ops/constant.hpp"
#include "opkit/rewrite/conversion.hpp"
#include "opkit/support/check.hpp"
#include "opkit/support/respellings.hpp"

namespace opkit::detail::support {

/// From the least change to the greatest.
enum class Remedy : std::uint8_t {
  restate,     ///< The same op in its plainest form, with what depends only on constants computed.
  substitute,  ///< Other ops.
  decompose,
};

class RemedyRewriter final : public NodeRewriter {
 public:
  /// `is_chosen` is by `SourceNode::id`. `evaluator` may be null.
  RemedyRewriter(Remedy remedy, const std::vector<bool>& is_chosen, const AnyReport& report,
                 Evaluator* evaluator)
      : remedy_(remedy), is_chosen_(is_chosen), report_(report), evaluator_(evaluator) {}

  bool wants(const SourceNode& node) const override {
    return to_size(node.id) < is_chosen_.size() && is_chosen_[to_size(node.id)];
  }

  Status rewrite_written(const Node& node, Builder& b) const override {
    if (remedy_ == Remedy::substitute) return apply_first(substitutions, node, b);
    if (remedy_ == Remedy::decompose) return decompose(node, b);
    if (dequantizes(node)) return {};
    Operands operands(node.inputs);
    for (const Value*& operand : operands) {
      const bool is_computed =
          operand != nullptr && operand->producer != nullptr && made_by<ops::Constant>(operand) == nullptr;
      if (const std::optional<Tensor> known = is_computed ? compute(*operand, 0) : std::nullopt)
        operand = b.add_constant(*known);
    }
    return b.replace(b.add(node.op, operands, node.outputs.size()));
  }

  /// The pieces are taken further, until the profile at least lists them.
  Status rewrite_added(const Node& node, Builder& b) const override {
    if (is_foldable(node) && node.outputs.size() == 1) {
      if (const std::optional<Tensor> known = compute(*node.outputs[0], 0))
        return b.replace(b.add_constant(*known));
    }
    if (report_.profile().is_listed(qualified_name(node.op.def->domain.name, node.op_name()),
                                    report_.platform()))
      return apply_first(restatements, node, b);
    OPKIT_TRY(apply_first(substitutions, node, b));
    return b.is_replaced() ? Status() : decompose(node, b);
  }

 private:
  /// How many nodes back the computation of a constant may begin.
  static constexpr int max_fold_depth = 8;

  /// Folding it would turn a quantized model's weights into floats.
  static bool dequantizes(const Node& node) { return node.op_name() == "DequantizeLinear"; }

  static Status apply_first(Span<Respelling> respellings, const Node& node, Builder& b) {
    for (const Respelling respell : respellings) {
      if (!b.is_replaced()) OPKIT_TRY(respell(node, b));
    }
    return {};
  }

  static Status decompose(const Node& node, Builder& b) {
    return node.op.def->decompose != nullptr ? node.op.def->decompose(node.op.fields, b) : Status();
  }

  /// The analysis is not this class's to change, so the producer is evaluated on stand-ins for its operands.
  std::optional<Tensor> compute(const Value& value, int depth) const {
    if (value.constant != nullptr) return *value.constant;
    if (evaluator_ == nullptr || value.producer == nullptr || !value.producer->op || depth == max_fold_depth)
      return std::nullopt;
    if (dequantizes(*value.producer)) return std::nullopt;
    Arena arena;
    Operands operands;
    for (const Value* input : value.producer->inputs) {
      Value* stand_in = input != nullptr ? &arena.make<Value>(*input) : nullptr;
      operands.push_back(stand_in);
      if (input == nullptr) continue;
      std::optional<Tensor> known = compute(*input, depth + 1);
      if (!known) return std::nullopt;
      stand_in->constant = &arena.make<Tensor>(*std::move(known));
    }
    Node node = *value.producer;
    node.inputs = operands;
    const std::optional<std::vector<Tensor>> results =
        is_foldable(node) ? evaluator_->evaluate(node) : std::nullopt;
    if (!results) return std::nullopt;
    return (*results)[to_size(node.position_of_output(value))];
  }

  Remedy remedy_;
  const std::vector<bool>& is_chosen_;
  const AnyReport& report_;
  Evaluator* evaluator_;
};

}  // namespace opkit::detail::support
