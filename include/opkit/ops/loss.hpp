// The losses of classifiers. Scores are [batch, classes, ...], and targets the same without the classes.
#pragma once

#include <array>

#include "opkit/ops/gather.hpp"
#include "opkit/ops/rules/sizes.hpp"
#include "opkit/ops/softmax.hpp"

namespace opkit::ops {

enum class LossReduction : std::uint8_t { none, sum, mean };
inline constexpr std::array<std::string_view, 3> loss_reductions{"none", "sum", "mean"};

inline void describe_loss(Schema& s, std::optional<std::int64_t>& ignore_index, LossReduction& reduction) {
  s.since(12);
  s.attribute("ignore_index", ignore_index);
  s.choice("reduction", reduction, loss_reductions);
}

inline Status infer_loss(InferContext& ctx, LossReduction reduction) {
  OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
  Dims samples = ctx.input(0).dims;
  samples.erase(1);
  OPKIT_TRY(expect_shape(ctx, 1, samples));
  OPKIT_TRY(expect_shape(ctx, 2, {ctx.input(0).dim(1)}));
  return ctx.set_shape(0, reduction == LossReduction::none ? samples : Dims());
}

/// The mean is weighted, and leaves out the targets that are `ignore_index`.
struct NegativeLogLikelihoodLoss final {
  static constexpr std::string_view name = "NegativeLogLikelihoodLoss";
  using Parts = registry<Cast, Equal, Where, Unsqueeze, Squeeze, Gather, GatherElements, Neg, Mul, Div,
                         ReduceSum, ReduceMean>;
  enum Input : std::uint8_t { scores, targets, weights };

  std::optional<std::int64_t> ignore_index{};
  LossReduction reduction = LossReduction::mean;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 22);
    s.input("input", t);
    s.input("target", indices);
    s.input("weight", t).optional();
    s.output("loss", t);
    describe_loss(s, ignore_index, reduction);
  }

  Status infer(InferContext& ctx) const { return infer_loss(ctx, reduction); }

  Status decompose(Builder& b) const {
    const Value* labels = cast_to(b, b.operand(targets), i64);
    const Value* is_ignored = ignore_index ? b.add(Equal{}, {labels, b.add_integer(*ignore_index)}) : nullptr;
    const auto zero_if_ignored = [&](const Value* x) {
      return is_ignored != nullptr ? b.add(Where{}, {is_ignored, scalar_like(b, x, 0), x}) : x;
    };
    labels = zero_if_ignored(labels);

    const Value* class_axis = b.add_ints({1});
    const Value* picked =
        b.add(GatherElements{.axis = 1}, {b.operand(scores), b.add(Unsqueeze{}, {labels, class_axis})});
    const Value* loss = b.add(Neg{}, {b.add(Squeeze{}, {picked, class_axis})});
    const Value* weight = b.has_input(weights) ? b.add(Gather{}, {b.operand(weights), labels}) : nullptr;
    loss = zero_if_ignored(weight != nullptr ? b.add(Mul{}, {loss, weight}) : loss);

    if (reduction == LossReduction::none) return b.replace(loss);
    if (reduction == LossReduction::sum) return b.replace(total(b, loss));
    if (weight == nullptr && !ignore_index) return b.replace(b.add(ReduceMean{.keepdims = false}, {loss}));
    weight = zero_if_ignored(weight != nullptr ? weight : scalar_like(b, loss, 1));
    return b.replace(b.add(Div{}, {total(b, loss), total(b, weight)}));
  }

 private:
  static const Value* total(Builder& b, const Value* x) { return b.add(ReduceSum{.keepdims = false}, {x}); }
};

struct SoftmaxCrossEntropyLoss final {
  static constexpr std::string_view name = "SoftmaxCrossEntropyLoss";
  using Parts = registry<LogSoftmax, NegativeLogLikelihoodLoss>;
  enum Input : std::uint8_t { scores, targets, weights };

  std::optional<std::int64_t> ignore_index{};
  LossReduction reduction = LossReduction::mean;

  void describe(Schema& s) {
    const TypeVar t = float_types(s, 13);
    s.input("scores", t);
    s.input("labels", indices);
    s.input("weights", t).optional();
    s.output("output", t);
    s.output("log_prob", t).optional();
    describe_loss(s, ignore_index, reduction);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_loss(ctx, reduction));
    return ctx.set_shape(1, ctx.input(scores).dims);
  }

  Status decompose(Builder& b) const {
    const Value* log_prob = b.add(LogSoftmax{.axis = 1}, {b.operand(scores)});
    const NegativeLogLikelihoodLoss loss{.ignore_index = ignore_index, .reduction = reduction};
    return b.replace({b.add(loss, {log_prob, b.operand(targets), b.operand(weights)}), log_prob});
  }
};

using losses = registry<NegativeLogLikelihoodLoss, SoftmaxCrossEntropyLoss>;

}  // namespace opkit::ops
