// ONNX's ops for scaled dot-product attention.
#pragma once

#include <algorithm>
#include <array>

#include "opkit/ops/attention_core.hpp"
#include "opkit/ops/pad.hpp"
#include "opkit/ops/reduce.hpp"

namespace opkit::ops {

inline constexpr Domain preview_domain{"ai.onnx.preview", 1};

inline Status check_softmax_precision(DType dtype) {
  if (dtype == undefined || (floats | bf16).contains(dtype)) return {};
  return invalid("attribute softmax_precision is {}, expected a float type", dtype);
}

/// Q, K and V are [batch, heads, length, size], or all [batch, length, heads * size].
struct Attention final {
  static constexpr std::string_view name = "Attention";
  enum Input : std::uint8_t { Q, K, V, attn_mask, past_key, past_value, nonpad_kv_seqlen };
  enum Output : std::uint8_t { Y, present_key, present_value, qk_matmul_output };
  using Parts = registry<attention_parts, Pad, ReduceMax>;

  bool is_causal = false;
  std::optional<std::int64_t> q_num_heads{};
  std::optional<std::int64_t> kv_num_heads{};
  std::int64_t qk_matmul_output_mode = 0;  ///< The scores; then capped; then biased; then normalized.
  std::optional<float> scale{};
  float softcap = 0;
  DType softmax_precision = undefined;
  std::int64_t left_window_size = -1;  ///< How far a query sees on that side; -1 for no limit.
  std::int64_t right_window_size = -1;

  void describe(Schema& s) {
    s.since(23);
    const TypeVar keys = s.type(floats | bf16);
    const TypeVar values = s.type(floats | bf16);
    s.input("Q", keys);
    s.input("K", keys);
    s.input("V", values);
    s.input("attn_mask", numbers | bf16 | boolean).optional();
    s.input("past_key", keys).optional();
    s.input("past_value", values).optional();
    s.input("nonpad_kv_seqlen", i64).optional().since(24);
    s.output("Y", keys);
    s.output("present_key", keys).optional();
    s.output("present_value", values).optional();
    s.output("qk_matmul_output", keys).optional();
    s.attribute("is_causal", is_causal);
    s.attribute("q_num_heads", q_num_heads);
    s.attribute("kv_num_heads", kv_num_heads);
    s.attribute("qk_matmul_output_mode", qk_matmul_output_mode);
    s.attribute("scale", scale);
    s.attribute("softcap", softcap);
    s.attribute("softmax_precision", softmax_precision);
    s.attribute("left_window_size", left_window_size).since(25);
    s.attribute("right_window_size", right_window_size).since(25);
  }

  /// At opset 23 the columns of a mask broadcast. Later, a mask that is too short is padded.
  Status upgrade(const SourceNode& written, Builder& b) const {
    const Term mask(b, attn_mask);
    const Term past(b, past_key);
    if (written.opset > 23 || !mask) return {};
    if (provably_equal(mask.dim(-1), Term(b, K).dim(-2) + (past ? past.dim(-2) : 0))) return {};
    const Term total = sum_of(size_along(Term(b, K), -2), past ? size_along(past, -2) : Term());
    b.set_input(attn_mask, mask.then(Expand{}, {terms::list_of(b, {total})}).value());
    return {};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_options(ctx));
    AttentionShape shape;
    OPKIT_TRY_ASSIGN(shape.query, heads_of(ctx, Q, "q_num_heads", q_num_heads.value_or(0)));
    OPKIT_TRY(expect_rank(ctx, K, ctx.input(Q).rank()));
    OPKIT_TRY(expect_rank(ctx, V, ctx.input(Q).rank()));
    OPKIT_TRY_ASSIGN(shape.key, heads_of(ctx, K, "kv_num_heads", kv_num_heads.value_or(0)));
    OPKIT_TRY_ASSIGN(shape.value, heads_of(ctx, V, "kv_num_heads", kv_num_heads.value_or(0)));
    OPKIT_TRY(shape.check(ctx));
    OPKIT_TRY_ASSIGN(const Dim past, shape.check_past(ctx, past_key));
    OPKIT_TRY(shape.set_present(ctx, past + shape.key.length));
    OPKIT_TRY(expect_shape(ctx, nonpad_kv_seqlen, {shape.query.batch}));
    OPKIT_TRY(check_mask(ctx, shape.scores()));
    OPKIT_TRY(ctx.set_shape(qk_matmul_output, shape.scores()));
    return ctx.set_shape(Y, ctx.input(Q).rank() == 4 ? shape.result().split() : shape.result().merged());
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    const Term query = split_heads(Term(b, Q), q_num_heads.value_or(0));
    const Term key = after_past(Term(b, past_key), split_heads(Term(b, K), kv_num_heads.value_or(0)));
    const Term value = after_past(Term(b, past_value), split_heads(Term(b, V), kv_num_heads.value_or(0)));
    const Term bias =
        masked(mask_as_bias(b, key), visible_keys(b, query, key), query.dtype(), terms::minus_infinity);
    auto stages =
        terms::DotProductAttention{query, key, value, scale, bias, softcap, softmax_precision}.build();

    // A query that may see no key gives zeros, where the softmax gives NaN.
    if (b.has_input(attn_mask) || b.has_input(nonpad_kv_seqlen) || left_window_size >= 0) {
      const Term is_blind = is_equal(bias.then(ReduceMax{}, {terms::ints(b, {-1})}), terms::minus_infinity);
      stages.result = where(is_blind, scalar_like(query, 0), stages.result);
      if (b.has_output(qk_matmul_output))
        stages.weights = where(is_blind, scalar_like(query, 0), stages.weights);
    }
    const std::array shown{stages.scores, stages.capped, stages.biased, stages.weights};
    const Term result = b.input(Q).rank() == 4 ? stages.result : merge_heads(stages.result);
    return terms::replace(b, {result, key, value, shown[to_size(qk_matmul_output_mode)]});
  }

 private:
  Status check_options(const NodeView& node) const {
    if (qk_matmul_output_mode < 0 || qk_matmul_output_mode > 3)
      return invalid("attribute qk_matmul_output_mode is {}, expected 0 to 3", qk_matmul_output_mode);
    if (left_window_size < -1 || right_window_size < -1)
      return invalid("the window sizes are {} and {}, expected -1 or more", left_window_size,
                     right_window_size);
    if (node.has_input(nonpad_kv_seqlen) && node.has_input(past_key))
      return invalid("nonpad_kv_seqlen cannot be combined with past_key");
    return check_softmax_precision(softmax_precision);
  }

  static Status check_mask(InferContext& ctx, Dims scores) {
    if (!ctx.has_input(attn_mask)) return {};
    OPKIT_TRY(expect_rank_at_least(ctx, attn_mask, 1));
    const Dim columns = ctx.input(attn_mask).dim(-1);
    OPKIT_TRY(ctx.require(at_most(columns, scores.back()), "the mask has {} columns for {} keys", columns,
                          scores.back()));
    scores.back() = columns;
    return expect_broadcast_to(ctx, attn_mask, scores);
  }

  static Term mask_as_bias(Builder& b, Term key) {
    const Term mask(b, attn_mask);
    if (!mask) return {};
    const Term bias = mask.dtype() == boolean ? masked({}, mask, key.dtype(), terms::minus_infinity)
                                              : cast(mask, key.dtype());
    if (provably_equal(mask.dim(-1), key.dim(2))) return bias;
    const Term pads = terms::list_of(b, {0, size_along(key, 2) - size_along(mask, -1)});
    return bias.then(Pad{}, {pads, scalar_like(key, terms::minus_infinity), terms::ints(b, {-1})});
  }

  /// Absent if every query sees every key. The queries are the last tokens of a cache, if there is one.
  Term visible_keys(Builder& b, Term query, Term key) const {
    const std::int64_t ahead = is_causal ? 0 : right_window_size;
    const Term lengths = b.has_input(nonpad_kv_seqlen) ? per_sequence(Term(b, nonpad_kv_seqlen)) : Term();
    Term visible = lengths ? key_positions(key) < lengths : Term();
    if (ahead < 0 && left_window_size < 0) return visible;

    Term offset = b.has_input(past_key) ? size_along(Term(b, past_key), 2) : Term();
    if (lengths) offset = lengths - size_along(query, 2);
    const Term distance = key_positions(key) - query_positions(query, offset);
    if (ahead >= 0) visible = both(visible, distance <= ahead);
    if (left_window_size >= 0) visible = both(visible, distance >= -left_window_size);
    return visible;
  }
};

/// Attention whose scores and weights each pass through a subgraph.
struct FlexAttention final {
  static constexpr std::string_view name = "FlexAttention";
  static constexpr Domain domain = preview_domain;
  enum Input : std::uint8_t { Q, K, V };
  using Parts = attention_parts;

  std::optional<float> scale{};
  DType softmax_precision = undefined;
  Subgraph score_mod{};
  Subgraph prob_mod{};

  void describe(Schema& s) {
    s.handles_unknown_rank = true;  // the subgraphs are read when they are inferred
    const TypeVar t = s.type(floats | bf16);
    s.input("Q", t);
    s.input("K", t);
    s.input("V", t);
    s.output("Y", t);
    s.attribute("scale", scale);
    s.attribute("softmax_precision", softmax_precision);
    s.attribute("score_mod", score_mod);
    s.attribute("prob_mod", prob_mod);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_softmax_precision(softmax_precision));
    const auto heads = [&](std::int64_t k) -> Result<Heads> {
      OPKIT_TRY(expect_rank(ctx, k, 4));
      const Dims dims = ctx.input(k).has_rank ? ctx.input(k).dims : ctx.fresh_dims(4);
      return Heads{dims[0], dims[1], dims[2], dims[3]};
    };
    AttentionShape shape;
    OPKIT_TRY_ASSIGN(shape.query, heads(Q));
    OPKIT_TRY_ASSIGN(shape.key, heads(K));
    OPKIT_TRY_ASSIGN(shape.value, heads(V));
    OPKIT_TRY(shape.check(ctx));
    const Type scores(precision(ctx), shape.scores());
    OPKIT_TRY(check_modifier(ctx, score_mod, scores).within("score_mod"));
    OPKIT_TRY(check_modifier(ctx, prob_mod, scores).within("prob_mod"));
    return ctx.set_shape(0, shape.result().split());
  }

  Status decompose(Builder& b) const {
    const Term query(b, Q);
    const Term scores = cast(scaled_scores(query, Term(b, K), scale), precision(b));
    const Term weights = modified(modified(scores, score_mod).then(Softmax{.axis = -1}), prob_mod);
    return terms::replace(b, {cast(product_by_head(weights, cast(Term(b, V), precision(b))), query.dtype())});
  }

 private:
  DType precision(const NodeView& node) const {
    if (softmax_precision != undefined) return softmax_precision;
    return node.input(Q).dtype == f64 ? f64 : f32;
  }

  static Status check_modifier(InferContext& ctx, Subgraph modifier, const Type& scores) {
    if (modifier.index < 0) return {};
    OPKIT_TRY_ASSIGN(const Block* body, ctx.infer_body(modifier, {scores}));
    if (body->outputs.size() != 1) return invalid("it has {} outputs, expected 1", body->outputs.size());
    const Type& result = body->outputs[0]->type;
    bool fits = result.is_tensor() && result.dtype == scores.dtype && (!result.has_rank || result.rank() == 4);
    for (std::int64_t axis = 0; fits && axis < result.rank(); ++axis)
      fits = !provably_different(result.dims[axis], scores.dims[axis]);
    return fits ? Status() : invalid("it returns {}, expected {}", result, scores);
  }

  /// Adds the nodes of the subgraph in line. What it reads from outside stays as it is.
  static Term modified(Term x, Subgraph modifier) {
    if (modifier.index < 0) return x;
    Builder& b = x.builder();
    const Block& body = *b.outputs[0]->producer->bodies[modifier.index];
    Operands originals(body.inputs);
    Operands copies{x.value()};
    const auto copy_of = [&](const Value* value) {
      const auto* found = std::find(originals.begin(), originals.end(), value);
      return value != nullptr && found != originals.end() ? copies[found - originals.begin()] : value;
    };
    for (const Node* node : body.nodes) {
      Operands inputs;
      for (const Value* input : node->inputs) inputs.push_back(copy_of(input));
      copies.append(b.add(node->op, inputs, node->outputs.size()).first(node->outputs.size()));
      originals.append(node->outputs);
    }
    return Term::of(b, copy_of(body.outputs[0]));
  }
};

using attentions = registry<Attention, FlexAttention>;

}  // namespace opkit::ops
