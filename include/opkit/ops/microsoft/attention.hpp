// The attention ops that ONNX Runtime's optimizers write for BERT, GPT-2 and encoder-decoder models.
#pragma once

#include <limits>

#include "opkit/ops/attention_core.hpp"
#include "opkit/ops/quantized_product.hpp"

namespace opkit::ops::microsoft {

/// The attributes and the masks that these ops share.
struct MaskedAttention {
  static constexpr Domain domain = microsoft_domain;
  using Parts = attention_parts;

  std::int64_t num_heads = 0;
  bool unidirectional = false;
  float scale = 0;                   ///< 0 for one over the root of the head size.
  float mask_filter_value = -10000;  ///< What is added to the score of a masked key.

 protected:
  void describe_masking(Schema& s) {
    s.attribute("num_heads", num_heads).required();
    s.attribute("unidirectional", unidirectional);
    s.attribute("scale", scale);
    s.attribute("mask_filter_value", mask_filter_value);
  }

  /// A mask holds each sequence's end, or its end and then its start; or a flag for each key, or for each pair.
  static Status check_mask(InferContext& ctx, std::int64_t k, const AttentionShape& shape) {
    if (!ctx.has_input(k)) return {};
    const Type& mask = ctx.input(k);
    const Dim batch = shape.query.batch;
    switch (mask.rank()) {
      case 1:
        for (const Dim length : {batch, batch * 2, batch * 3 + 2}) {
          if (!provably_different(mask.dim(0), length)) return {};
        }
        return invalid("the mask is {}, expected one or two positions for each of {} sequences", mask, batch);
      case 2: return expect_broadcast_to(ctx, k, {batch, shape.key.length});
      case 3: return expect_shape(ctx, k, {batch, shape.query.length, shape.key.length});
      default: return unsupported("the mask is {}, expected rank 1 to 3", mask);
    }
  }

  /// `core` has its operands, and any bias that the node gives. `past` is the number of cached keys, if any.
  terms::DotProductAttention::Stages attend(terms::DotProductAttention core, Term mask, Term past) const {
    const DType dtype = core.query.dtype();
    Term penalty = mask ? masked({}, unmasked_keys(mask, core.key), dtype, mask_filter_value) : Term();
    if (unidirectional) {
      // The last query sees every key, even if there are more new keys than queries.
      const Term rows = query_positions(core.query, {});
      const Term reach =
          where(rows + 1 < size_along(core.query, 2), sum_of(rows, past), size_along(core.key, 2));
      penalty = masked(penalty, key_positions(core.key) <= reach, dtype, std::numeric_limits<float>::lowest());
    }
    core.bias = sum_of(core.bias, penalty);
    if (scale != 0) core.scale = scale;
    return core.build();
  }

 private:
  static Term unmasked_keys(Term mask, Term key) {
    if (mask.rank() == 2) return unsqueeze(mask > 0, {1, 2});
    if (mask.rank() == 3) return unsqueeze(mask > 0, {1});
    const Term batch = size_along(key, 0);
    const Term has_starts = is_equal(size_along(mask, 0), batch * 2);
    const Term starts = where(has_starts, slice(terms::concat(0, {mask, mask}), 0, batch, batch * 2), 0);
    const Term positions = key_positions(key);
    return both(positions >= per_sequence(starts), positions < per_sequence(slice(mask, 0, 0, batch)));
  }
};

/// Self-attention with its input projection. One tensor holds the cached keys and then the cached values.
struct ProjectedAttention : MaskedAttention {
  Ints qkv_hidden_sizes{};  ///< Empty if the three are equal.
  bool do_rotary = false;
  bool past_present_share_buffer = false;

 protected:
  void describe_projection(Schema& s) {
    describe_masking(s);
    s.attribute("do_rotary", do_rotary);
    s.attribute("past_present_share_buffer", past_present_share_buffer);
  }

  /// The input, the weights and the bias come first.
  Result<AttentionShape> infer_projected(InferContext& ctx, std::int64_t mask, std::int64_t past) const {
    OPKIT_TRY_ASSIGN(AttentionShape shape, projected_shape(ctx));
    if (ctx.has_input(past) || ctx.has_output(1))
      OPKIT_TRY(ctx.match(shape.value.size, shape.key.size, "the head size of cached values").status());
    const auto cache = [&](Dim length) { return Dims{2, shape.key.batch, num_heads, length, shape.key.size}; };
    if (ctx.has_input(past)) {
      OPKIT_TRY(expect_rank(ctx, past, 5));
      OPKIT_TRY(expect_shape(ctx, past, cache(ctx.input(past).dim(3))));
      if (past_present_share_buffer) shape.key.length = 0;
      shape.key.length += ctx.input(past).dim(3);
    }
    if (!past_present_share_buffer) OPKIT_TRY(check_mask(ctx, mask, shape));
    OPKIT_TRY(ctx.set_shape(1, cache(shape.key.length)));
    OPKIT_TRY(ctx.set_shape(0, shape.result().merged()));
    return shape;
  }

  Status replace_projected(Term projected, Term mask, Term past, Term bias) const {
    Builder& b = projected.builder();
    OPKIT_TRY(expect_known_ranks(b));
    if (do_rotary || past_present_share_buffer)
      return unsupported("do_rotary and past_present_share_buffer are not supported");
    const Term width = qkv_hidden_sizes.empty() ? size_along(projected, 2) / 3
                                                : Term::of(b, b.add_integer(qkv_hidden_sizes[0]));
    const auto cached = [&](std::int64_t half) { return past ? gather(past, 0, half) : Term(); };
    const Term query = split_heads(slice(projected, 2, 0, width), num_heads);
    const Term key = after_past(cached(0), split_heads(slice(projected, 2, width, width * 2), num_heads));
    const Term value =
        after_past(cached(1), split_heads(slice(projected, 2, width * 2, terms::to_the_end), num_heads));

    const Term past_length = past ? size_along(past, 3) : Term();
    const Term result =
        attend({.query = query, .key = key, .value = value, .bias = bias}, mask, past_length).result;
    const Term present =
        b.has_output(1) ? terms::concat(0, {unsqueeze(key, {0}), unsqueeze(value, {0})}) : Term();
    return terms::replace(b, {merge_heads(result), present});
  }

 private:
  Result<AttentionShape> projected_shape(InferContext& ctx) const {
    OPKIT_TRY(check_head_count("num_heads", num_heads));
    OPKIT_TRY(expect_rank(ctx, 0, 3));
    OPKIT_TRY(expect_rank(ctx, 1, 2));
    const Type& x = ctx.input(0);
    const Dim columns = ctx.input(1).dim(1);
    const Dims widths =
        qkv_hidden_sizes.empty() ? Dims(3, floor_divide(columns, 3)) : to_dims(qkv_hidden_sizes);
    if (widths.size() != 3 || widths[0] != widths[1] || provably_less(min(widths[0], widths[2]), 0))
      return invalid("attribute qkv_hidden_sizes is {}, expected three sizes, the first two equal",
                     qkv_hidden_sizes);
    OPKIT_TRY(expect_shape(ctx, 1, {x.dim(2), widths[0] * 2 + widths[2]}));
    OPKIT_TRY(expect_shape(ctx, 2, {columns}));
    OPKIT_TRY_ASSIGN(const Dim key_size, head_size(ctx, widths[0], num_heads));
    OPKIT_TRY_ASSIGN(const Dim value_size, head_size(ctx, widths[2], num_heads));
    const Heads heads{x.dim(0), num_heads, x.dim(1), key_size};
    return AttentionShape{heads, heads, heads.with_size(value_size)};
  }
};

struct Attention final : ProjectedAttention {
  static constexpr std::string_view name = "Attention";
  enum Input : std::uint8_t { input, weights, bias, mask_index, past, attention_bias, past_sequence_length };

  std::int64_t rotary_embedding_dim = 0;

  void describe(Schema& s) {
    const TypeVar t = s.type(f32 | f16 | bf16);
    s.input("input", t);
    s.input("weights", t);
    s.input("bias", t).optional();
    s.input("mask_index", i32).optional();
    s.input("past", t).optional();
    s.input("attention_bias", t).optional();
    s.input("past_sequence_length", i32).optional();
    s.output("output", t);
    s.output("present", t).optional();
    describe_projection(s);
    s.attribute("qkv_hidden_sizes", qkv_hidden_sizes);
    s.attribute("rotary_embedding_dim", rotary_embedding_dim);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttentionShape shape, infer_projected(ctx, mask_index, past));
    return expect_broadcast_to(ctx, attention_bias, shape.scores());
  }

  Status decompose(Builder& b) const {
    const Term projected = sum_of(Term(b, input).then(MatMul{}, {Term(b, weights)}), Term(b, bias));
    return replace_projected(projected, Term(b, mask_index), Term(b, past), Term(b, attention_bias));
  }
};

/// Only the projection is in integers.
struct QAttention final : ProjectedAttention {
  static constexpr std::string_view name = "QAttention";
  enum Input : std::uint8_t {
    input,
    weight,
    bias,
    input_scale,
    weight_scale,
    mask_index,
    input_zero_point,
    weight_zero_point,
    past
  };
  using Parts = registry<attention_parts, MatMulInteger>;

  void describe(Schema& s) {
    const TypeVar inputs = s.type(i8 | u8);
    const TypeVar weights = s.type(i8 | u8);
    const TypeVar t = s.type(f32 | f16);
    s.input("input", inputs);
    s.input("weight", weights);
    s.input("bias", t);
    s.input("input_scale", t);
    s.input("weight_scale", t);
    s.input("mask_index", i32).optional();
    s.input("input_zero_point", inputs).optional();
    s.input("weight_zero_point", weights).optional();
    s.input("past", t).optional();
    s.output("output", t);
    s.output("present", t).optional();
    describe_projection(s);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(infer_projected(ctx, mask_index, past).status());
    for (const Input k : {input_scale, input_zero_point}) OPKIT_TRY(expect_broadcast_to(ctx, k, {1}));
    for (const Input k : {weight_scale, weight_zero_point})
      OPKIT_TRY(expect_broadcast_to(ctx, k, {ctx.input(weight).dim(1)}));
    return {};
  }

  Status decompose(Builder& b) const {
    const Term sums = Term(b, input).then(
        MatMulInteger{}, {Term(b, weight), Term(b, input_zero_point), Term(b, weight_zero_point)});
    const Term unit = cast(Term(b, input_scale), f32) * cast(Term(b, weight_scale), f32);
    const Term projected = cast(cast(sums, f32) * unit, b.input(bias).dtype) + Term(b, bias);
    return replace_projected(projected, Term(b, mask_index), Term(b, past), {});
  }
};

/// Keys and values that are split into heads already come from a cache, and take no bias. An operand of rank 5
/// is [batch, length, heads, part, size], and holds the operands after it too.
struct MultiHeadAttention final : MaskedAttention {
  static constexpr std::string_view name = "MultiHeadAttention";
  enum Input : std::uint8_t {
    query,
    key,
    value,
    bias,
    key_padding_mask,
    attention_bias,
    past_key,
    past_value,
    past_sequence_length,
    cache_indirection
  };
  enum Output : std::uint8_t { output, present_key, present_value, qk };

  void describe(Schema& s) {
    const TypeVar t = s.type(f32 | f16 | bf16);
    s.input("query", t);
    for (const char* operand : {"key", "value", "bias"}) s.input(operand, t).optional();
    s.input("key_padding_mask", i32).optional();
    for (const char* operand : {"attention_bias", "past_key", "past_value"}) s.input(operand, t).optional();
    for (const char* operand : {"past_sequence_length", "cache_indirection"}) s.input(operand, i32).optional();
    s.output("output", t);
    for (const char* result : {"present_key", "present_value", "qk"}) s.output(result, t).optional();
    describe_masking(s);
  }

  Status infer(InferContext& ctx) const {
    AttentionShape shape;
    OPKIT_TRY_ASSIGN(shape.query, heads_in(ctx, query));
    OPKIT_TRY_ASSIGN(shape.key, heads_in(ctx, key));
    OPKIT_TRY_ASSIGN(shape.value, heads_in(ctx, value));
    OPKIT_TRY(shape.check(ctx));
    OPKIT_TRY(expect_shape(ctx, bias, {(shape.query.size * 2 + shape.value.size) * num_heads}));
    OPKIT_TRY_ASSIGN(const Dim past, shape.check_past(ctx, past_key));
    OPKIT_TRY(shape.set_present(ctx, shares_buffer(ctx) ? past : past + shape.key.length));
    if (shares_buffer(ctx)) shape.key.length = ctx.fresh_dim();
    OPKIT_TRY(check_mask(ctx, key_padding_mask, shape));
    OPKIT_TRY(expect_broadcast_to(ctx, attention_bias, shape.scores()));
    OPKIT_TRY(ctx.set_shape(qk, shape.scores()));
    return ctx.set_shape(output, shape.result().merged());
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    if (shares_buffer(b) || b.has_input(cache_indirection))
      return unsupported("a shared cache buffer is not supported");
    const Term past(b, past_key);
    const terms::DotProductAttention core{.query = biased_heads(b, query),
                                          .key = after_past(past, biased_heads(b, key)),
                                          .value = after_past(Term(b, past_value), biased_heads(b, value)),
                                          .bias = Term(b, attention_bias)};
    const auto stages = attend(core, Term(b, key_padding_mask), past ? size_along(past, 2) : Term());
    return terms::replace(b, {merge_heads(stages.result), core.key, core.value, stages.biased});
  }

 private:
  static bool shares_buffer(const NodeView& node) {
    return node.has_input(past_sequence_length) && node.has_input(past_key);
  }

  /// The input that holds this operand.
  static Input holder(const NodeView& node, Input k) {
    return node.has_input(k) ? k : node.has_input(key) ? key : query;
  }

  Result<Heads> heads_in(InferContext& ctx, Input k) const {
    const Input source = holder(ctx, k);
    const Type& x = ctx.input(source);
    OPKIT_TRY(check_head_count("num_heads", num_heads));
    if (x.rank() == 5) {
      OPKIT_TRY(expect_shape(ctx, source, {x.dim(0), x.dim(1), num_heads, bias - source, x.dim(4)}));
      return Heads{x.dim(0), num_heads, x.dim(1), x.dim(4)};
    }
    if (source != k) return invalid("input {} is missing, and {} does not hold it", static_cast<int>(k), x);
    if (k == query) OPKIT_TRY(expect_rank(ctx, query, 3));
    OPKIT_TRY_ASSIGN(const Heads heads, heads_of(ctx, k, "num_heads", num_heads));
    OPKIT_TRY(ctx.match(heads.count, num_heads, "the number of heads").status());
    return heads;
  }

  Term biased_heads(Builder& b, Input k) const {
    const Input source = holder(b, k);
    Term x(b, source);
    if (x.rank() == 5) x = reshape(gather(x, 3, k - source), {0, 0, -1});
    if (x.rank() == 3 && b.has_input(bias)) {
      const Term width = size_along(x, 2);
      const Term start = k == value ? size_along(Term(b, bias), 0) - width : width * static_cast<int>(k);
      x = x + slice(Term(b, bias), 0, start, start + width);
    }
    return split_heads(x, num_heads);
  }
};

using attentions = registry<Attention, QAttention, MultiHeadAttention>;

}  // namespace opkit::ops::microsoft
