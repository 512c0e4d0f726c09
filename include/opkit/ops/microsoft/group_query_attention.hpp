// The attention of decoder-only language models, as ONNX Runtime's exporters write it.
#pragma once

#include <array>

#include "opkit/ops/attention_core.hpp"
#include "opkit/ops/normalization.hpp"
#include "opkit/ops/rotary.hpp"

namespace opkit::ops::microsoft {

/// Causal attention over a cache that each sequence fills to a length of its own, `seqlens_k + 1`. Without
/// `key` and `value`, `query` holds the heads of all three.
struct GroupQueryAttention final {
  static constexpr std::string_view name = "GroupQueryAttention";
  static constexpr Domain domain = microsoft_domain;
  enum Input : std::uint8_t {
    query,
    key,
    value,
    past_key,
    past_value,
    seqlens_k,
    total_sequence_length,
    cos_cache,
    sin_cache,
    position_ids,
    attention_bias,
    head_sink,
    k_scale,
    v_scale,
    q_norm_weight,
    k_norm_weight,
    query_seqlens
  };
  enum Output : std::uint8_t { output, present_key, present_value, output_qk };
  using Parts = registry<attention_parts, GatherND, Max, RMSNormalization>;

  enum class CacheQuantization : std::uint8_t { none, per_tensor, per_channel };
  static constexpr std::array<std::string_view, 3> cache_quantizations{"NONE", "PER_TENSOR", "PER_CHANNEL"};

  std::int64_t num_heads = 0;
  std::int64_t kv_num_heads = 0;
  float scale = 0;  ///< 0 for one over the root of the head size.
  float softcap = 0;
  bool causal = true;
  std::int64_t local_window_size = -1;  ///< How many keys a query sees, its own included; -1 for all.
  bool do_rotary = false;
  bool rotary_interleaved = false;
  std::int64_t smooth_softmax = -1;  ///< If 1, and `head_sink` is absent, each head has a sink of 0.
  std::int64_t qk_output = 0;        ///< 1 for the scores, 2 for the weights.
  float qk_norm_epsilon = 1e-6F;
  std::optional<float> q_norm_epsilon{};
  std::optional<float> k_norm_epsilon{};
  CacheQuantization k_quant_type = CacheQuantization::none;
  CacheQuantization v_quant_type = CacheQuantization::none;
  std::int64_t kv_cache_bit_width = 0;
  bool sliding_window_cache = false;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    describe_operands(s);
    s.attribute("num_heads", num_heads).required();
    s.attribute("kv_num_heads", kv_num_heads).required();
    s.attribute("scale", scale);
    s.attribute("softcap", softcap);
    s.attribute("causal", causal);
    s.attribute("local_window_size", local_window_size);
    s.attribute("do_rotary", do_rotary);
    s.attribute("rotary_interleaved", rotary_interleaved);
    s.attribute("smooth_softmax", smooth_softmax);
    s.attribute("qk_output", qk_output);
    s.attribute("qk_norm_epsilon", qk_norm_epsilon);
    s.attribute("q_norm_epsilon", q_norm_epsilon);
    s.attribute("k_norm_epsilon", k_norm_epsilon);
    s.choice("k_quant_type", k_quant_type, cache_quantizations);
    s.choice("v_quant_type", v_quant_type, cache_quantizations);
    s.attribute("kv_cache_bit_width", kv_cache_bit_width);
    s.attribute("sliding_window_cache", sliding_window_cache);
  }

  Status infer(InferContext& ctx) const {
    if (k_quant_type != CacheQuantization::none || v_quant_type != CacheQuantization::none ||
        sliding_window_cache || ctx.has_input(query_seqlens)) {
      return unsupported("a quantized cache, sliding_window_cache and query_seqlens are not supported");
    }
    if (!ctx.has_input(past_key)) {
      for (const Output k : {present_key, present_value}) ctx.set_dtype(k, ctx.input(query).dtype);
    }
    if (!ctx.has_every_rank()) return {};
    OPKIT_TRY_ASSIGN(AttentionShape shape, projected_shape(ctx));
    OPKIT_TRY(shape.check(ctx));
    OPKIT_TRY(check_extras(ctx, shape.query));
    OPKIT_TRY_ASSIGN(const Dim past, shape.check_past(ctx, past_key));
    const Dim given = only_element(*ctx.operand(total_sequence_length));
    const Dim total = given.is_valid() ? given : ctx.fresh_dim();
    OPKIT_TRY(shape.set_present(ctx, max(total, past)));
    OPKIT_TRY(ctx.set_shape(output_qk, shape.query.with_size(total).split()));
    return ctx.set_shape(output, shape.result().merged());
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    const Term length = size_along(Term(b, query), 1);
    const Term total = reshape(cast(Term(b, total_sequence_length), i64), {});
    const Term ends = checked_below(per_sequence(Term(b, seqlens_k)), total) + 1;
    // A prompt starts at 0 and is padded on the right. Later tokens are the last of their sequence.
    const Term follows_prompt = length < total;
    const Term starts = where(follows_prompt, ends - length, 0);

    terms::DotProductAttention core = heads(b);
    if (do_rotary) turn(core, token_positions(Term(b, position_ids), length, starts, follows_prompt));
    const Term keys = updated_cache(Term(b, past_key), core.key, starts, total);
    const Term values = updated_cache(Term(b, past_value), core.value, starts, total);
    core.key = slice(keys, 2, 0, total);
    core.value = slice(values, 2, 0, total);
    const Term bias = b.has_input(attention_bias) ? slice(Term(b, attention_bias), -1, 0, total) : Term();
    const Term visible = visible_keys(key_positions(core.key), query_positions(core.query, starts), ends);
    core.bias = masked(bias, visible, core.query.dtype(), terms::minus_infinity);
    core.softcap = softcap;
    core.sink = b.has_input(head_sink) || smooth_softmax != 1 ? Term(b, head_sink) : scalar_like(core.query, 0);
    if (scale != 0) core.scale = scale;

    const auto stages = core.build();
    const Term shown =
        qk_output == 1 && b.has_output(output_qk) ? where(visible, stages.biased, 0) : stages.weights;
    return terms::replace(b, {merge_heads(stages.result), keys, values, shown});
  }

 private:
  static void describe_operands(Schema& s) {
    const TypeVar t = s.type(f32 | f16 | bf16);
    const TypeVar cache = s.type(f32 | f16 | bf16 | u8 | i8 | f8e4m3fn);
    s.input("query", t);
    for (const char* operand : {"key", "value"}) s.input(operand, t).optional();
    for (const char* operand : {"past_key", "past_value"}) s.input(operand, cache).optional();
    for (const char* operand : {"seqlens_k", "total_sequence_length"}) s.input(operand, i32);
    for (const char* operand : {"cos_cache", "sin_cache"}) s.input(operand, t).optional();
    s.input("position_ids", i64).optional();
    for (const char* operand : {"attention_bias", "head_sink"}) s.input(operand, t).optional();
    for (const char* operand : {"k_scale", "v_scale"}) s.input(operand, f32).optional();
    for (const char* operand : {"q_norm_weight", "k_norm_weight"}) s.input(operand, t).optional();
    s.input("query_seqlens", i32).optional();
    s.output("output", t);
    for (const char* result : {"present_key", "present_value"}) s.output(result, cache).optional();
    s.output("output_qk", t).optional();
  }

  Result<AttentionShape> projected_shape(InferContext& ctx) const {
    for (const Input k : {query, key, value}) OPKIT_TRY(expect_rank(ctx, k, 3));
    OPKIT_TRY(check_head_count("num_heads", num_heads));
    OPKIT_TRY(check_head_count("kv_num_heads", kv_num_heads));
    if (ctx.has_input(key) != ctx.has_input(value)) return invalid("key and value must come together");
    const std::int64_t count = ctx.has_input(key) ? num_heads : num_heads + 2 * kv_num_heads;
    OPKIT_TRY_ASSIGN(const Heads all, heads_of(ctx, query, "num_heads", count));
    const Heads shared = all.with_count(kv_num_heads);
    for (const Input k : {key, value}) OPKIT_TRY(expect_shape(ctx, k, shared.merged()));
    return AttentionShape{all.with_count(num_heads), shared, shared};
  }

  Status check_extras(InferContext& ctx, const Heads& queries) const {
    OPKIT_TRY(ctx.match(ctx.input(seqlens_k).size(), queries.batch, "the size of seqlens_k").status());
    OPKIT_TRY(expect_one_element(ctx, total_sequence_length));
    OPKIT_TRY(expect_rank(ctx, attention_bias, 4));
    OPKIT_TRY(expect_shape(ctx, head_sink, {num_heads}));
    for (const Input k : {q_norm_weight, k_norm_weight}) OPKIT_TRY(expect_shape(ctx, k, {queries.size}));
    if (local_window_size == 0 || local_window_size < -1)
      return invalid("attribute local_window_size is {}, expected -1 or a positive size", local_window_size);
    if (!do_rotary) return {};
    if (!ctx.has_input(cos_cache) || !ctx.has_input(sin_cache))
      return invalid("do_rotary needs cos_cache and sin_cache");
    OPKIT_TRY(expect_rank(ctx, position_ids, 2));
    OPKIT_TRY(expect_broadcast_to(ctx, position_ids, {queries.batch, queries.length}));
    return check_rotary_caches(ctx, cos_cache, 2, queries.size).status();
  }

  /// The same positions, looked up in a table so that a run fails on one that is negative or not below `count`.
  static Term checked_below(Term positions, Term count) {
    return gather(iota(count), 0, where(positions < 0, count, positions));
  }

  /// The new tokens' queries, keys and values: split and normalized.
  terms::DotProductAttention heads(Builder& b) const {
    const Term packed = b.has_input(key) ? Term() : split_heads(Term(b, query), num_heads + 2 * kv_num_heads);
    const auto part = [&](Input k, std::int64_t first, std::int64_t count) {
      return packed ? slice(packed, 1, first, first + count) : split_heads(Term(b, k), count);
    };
    const auto normalized = [&](Term x, Input weight, std::optional<float> epsilon) {
      const RMSNormalization norm{.epsilon = epsilon.value_or(qk_norm_epsilon)};
      return b.has_input(weight) ? x.then(norm, {Term(b, weight)}) : x;
    };
    return {normalized(part(query, 0, num_heads), q_norm_weight, q_norm_epsilon),
            normalized(part(key, num_heads, kv_num_heads), k_norm_weight, k_norm_epsilon),
            part(value, num_heads + kv_num_heads, kv_num_heads)};
  }

  /// Of the positions that are `given` for a prompt, only the first counts.
  static Term token_positions(Term given, Term length, Term starts, Term follows_prompt) {
    if (!given) return reshape(starts, {-1, 1}) + iota(length);
    return where(follows_prompt, given, slice(slice(given, 0, 0, 1), 1, 0, 1) + iota(length));
  }

  void turn(terms::DotProductAttention& core, Term positions) const {
    Builder& b = positions.builder();
    const auto rotation =
        terms::Rotation{Term(b, cos_cache), Term(b, sin_cache), rotary_interleaved}.at(positions);
    core.query = rotation.apply(core.query);
    core.key = rotation.apply(core.key);
  }

  /// For each sequence: its past rows up to its start, then the new ones, then zeros.
  static Term updated_cache(Term past, Term rows, Term starts, Term total) {
    Builder& b = rows.builder();
    const Term batch = size_along(rows, 0);
    const Term heads = size_along(rows, 1);
    const Term zeros = filled(terms::list_of(b, {batch, heads, 1, size_along(rows, 3)}), rows.dtype(), 0);
    const Term choices =
        past ? terms::concat(2, {cast(past, rows.dtype()), rows, zeros}) : terms::concat(2, {rows, zeros});
    const Term room = past ? size_along(past, 2) : scalar_like(total, 0);

    const Term place = unsqueeze(iota(total.then(Max{}, {room})), {1});
    const Term new_row = place - starts;
    const Term choice = where(new_row < 0, place, where(new_row < size_along(rows, 2), new_row + room, -1));
    return choices.then(GatherND{.batch_dims = 2},
                        {choice.then(Expand{}, {terms::list_of(b, {batch, heads, 1, 1})})});
  }

  Term visible_keys(Term keys, Term queries, Term ends) const {
    if (!causal) return keys < ends;
    const Term last = where(queries < ends, queries, ends - 1);  // padding sees what the last token does
    return both(keys <= last, local_window_size > 0 ? last - keys < local_window_size : Term());
  }
};

}  // namespace opkit::ops::microsoft
