// The layers of linear-time sequence models, which carry a state of fixed size from one call to the next.
#pragma once

#include <array>

#include "opkit/ops/activation.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/ops/rules/heads.hpp"
#include "opkit/ops/term.hpp"

namespace opkit::ops {

/// Each head's state is a matrix. A token decays it, adds its key times its value, and reads it with its query.
struct LinearAttention final {
  static constexpr std::string_view name = "LinearAttention";
  enum Input : std::uint8_t { query, key, value, past_state, decay, beta };

  enum class UpdateRule : std::uint8_t { linear, gated, delta, gated_delta };
  static constexpr std::array<std::string_view, 4> update_rules{"linear", "gated", "delta", "gated_delta"};

  std::int64_t q_num_heads = 0;
  std::int64_t kv_num_heads = 0;
  UpdateRule update_rule = UpdateRule::gated_delta;
  float scale = 0;               ///< 0 for one over the root of the head size.
  std::int64_t chunk_size = 64;  ///< A hint, which changes no result.

  void describe(Schema& s) {
    s.since(27);
    s.handles_unknown_rank = true;
    const TypeVar t = s.type(f32 | f16 | bf16);
    const TypeVar state = s.type(f32 | f16 | bf16);
    s.input("query", t);
    s.input("key", t);
    s.input("value", t);
    s.input("past_state", state).optional();
    s.input("decay", t).optional();
    s.input("beta", t).optional();
    s.output("output", t);
    s.output("present_state", state);
    s.attribute("q_num_heads", q_num_heads).required();
    s.attribute("kv_num_heads", kv_num_heads).required();
    s.choice("update_rule", update_rule, update_rules);
    s.attribute("scale", scale);
    s.attribute("chunk_size", chunk_size);
  }

  Status infer(InferContext& ctx) const {
    if (!ctx.has_input(past_state)) ctx.set_dtype(1, ctx.input(query).dtype);
    if (!ctx.has_every_rank()) return {};
    for (const Input k : {query, key, value, decay, beta}) OPKIT_TRY(expect_rank(ctx, k, 3));
    AttentionShape shape;
    OPKIT_TRY_ASSIGN(shape.query, heads_of(ctx, query, "q_num_heads", q_num_heads));
    OPKIT_TRY_ASSIGN(shape.key, heads_of(ctx, key, "kv_num_heads", kv_num_heads));
    OPKIT_TRY_ASSIGN(shape.value, heads_of(ctx, value, "kv_num_heads", kv_num_heads));
    OPKIT_TRY(shape.check(ctx));
    OPKIT_TRY(ctx.match(shape.key.length, shape.query.length, "the number of keys").status());

    const bool does_both = update_rule == UpdateRule::gated_delta;
    OPKIT_TRY(check_gate(ctx, decay, does_both || update_rule == UpdateRule::gated, ctx.input(key).dim(2)));
    OPKIT_TRY(check_gate(ctx, beta, does_both || update_rule == UpdateRule::delta, 1));

    const Dims state = shape.value.with_length(shape.key.size).split();
    OPKIT_TRY(expect_shape(ctx, past_state, state));
    OPKIT_TRY(ctx.set_shape(1, state));
    return ctx.set_shape(0, shape.result().merged());
  }

 private:
  /// Each token has one element for each head, or else `other_width` of them.
  Status check_gate(InferContext& ctx, Input k, bool is_needed, Dim other_width) const {
    if (ctx.has_input(k) != is_needed) {
      return invalid("the rule \"{}\" {} input {}", update_rules[static_cast<std::size_t>(update_rule)],
                     is_needed ? "needs" : "has no use for", k == decay ? "decay" : "beta");
    }
    if (!is_needed) return {};
    const Dim width = ctx.input(k).dim(2);
    const Dim expected = provably_different(width, kv_num_heads) ? other_width : width;
    return expect_shape(ctx, k, {ctx.input(query).dim(0), ctx.input(query).dim(1), expected});
  }
};

/// A depthwise convolution over [batch, channels, length] that looks only back, into the state at first.
struct CausalConvWithState final {
  static constexpr std::string_view name = "CausalConvWithState";
  enum Input : std::uint8_t { input, weight, bias, past_state };
  using Parts = registry<term_parts, Conv, Sigmoid>;

  enum class Activation : std::uint8_t { none, silu, swish };
  static constexpr std::array<std::string_view, 3> activations{"none", "silu", "swish"};

  Activation activation = Activation::none;

  void describe(Schema& s) {
    s.since(27);
    const TypeVar t = s.type(f32 | f16 | bf16);
    s.input("input", t);
    s.input("weight", t);
    s.input("bias", t).optional();
    s.input("past_state", t).optional();
    s.output("output", t);
    s.output("present_state", t);
    s.choice("activation", activation, activations);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank(ctx, input, 3));
    OPKIT_TRY(expect_rank(ctx, weight, 3));
    const Type& x = ctx.input(input);
    const Dim taps = ctx.input(weight).dim(2);
    OPKIT_TRY(ctx.require(at_least(taps, 1), "the weights {} have no taps", ctx.input(weight)));
    const Dims state{x.dim(0), x.dim(1), taps - 1};
    OPKIT_TRY(expect_shape(ctx, weight, {x.dim(1), 1, taps}));
    OPKIT_TRY(expect_shape(ctx, bias, {x.dim(1)}));
    OPKIT_TRY(expect_shape(ctx, past_state, state));
    OPKIT_TRY(ctx.set_shape(1, state));
    return ctx.set_shape(0, x.dims);
  }

  Status decompose(Builder& b) const {
    const Term x(b, input);
    const Term w(b, weight);
    const std::optional<std::int64_t> channels = w.dim(0).is_known() ? w.dim(0).known() : x.dim(1).known();
    if (!channels) return unsupported("the number of channels is not known");
    Conv depthwise;
    depthwise.group = *channels;

    Term past(b, past_state);
    if (!past)
      past = filled(terms::list_of(b, {size_along(x, 0), *channels, size_along(w, 2) - 1}), x.dtype(), 0);
    const Term history = terms::concat(2, {past, x});
    const Term y = history.then(depthwise, {w, Term(b, bias)});
    return terms::replace(b, {activation == Activation::none ? y : y * y.then(Sigmoid{}),
                              slice(history, 2, size_along(x, 2), terms::to_the_end)});
  }
};

using linear_attentions = registry<LinearAttention, CausalConvWithState>;

}  // namespace opkit::ops
