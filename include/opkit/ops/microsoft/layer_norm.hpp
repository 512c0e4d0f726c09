// Layer normalizations that ONNX Runtime fuses with what comes before them.
#pragma once

#include "opkit/ops/normalization.hpp"
#include "opkit/ops/reduce.hpp"
#include "opkit/ops/rules/sizes.hpp"
#include "opkit/ops/term.hpp"
#include "opkit/ops/unary.hpp"

namespace opkit::ops::microsoft {

using layer_norm_parts =
    registry<term_parts, LayerNormalization, RMSNormalization, ReduceMean, ReduceSum, Sqrt>;

/// One over the root of the mean square along `axes`.
inline Term inverse_rms(Term x, Span<std::int64_t> axes, float epsilon) {
  return scalar_like(x, 1) /
         ((x * x).then(ReduceMean{}, {terms::ints(x.builder(), axes)}) + epsilon).then(Sqrt{});
}

/// RMSNormalization's forerunner. ONNX Runtime puts it in the default domain.
struct SimplifiedLayerNormalization final {
  static constexpr std::string_view name = "SimplifiedLayerNormalization";
  enum Input : std::uint8_t { X, scale };
  using Parts = layer_norm_parts;

  std::int64_t axis = -1;
  float epsilon = default_epsilon;
  DType stash_type = f32;

  void describe(Schema& s) {
    s.handles_unknown_rank = true;
    const TypeVar scaled = s.type(floats | bf16);
    s.input("X", floats | bf16);
    s.input("scale", scaled);
    s.output("Y", scaled);
    s.output("inv_std_var", f32 | f64).optional();
    s.attribute("axis", axis);
    s.attribute("epsilon", epsilon);
    s.attribute("stash_type", stash_type);
  }

  Status infer(InferContext& ctx) const {
    ctx.set_dtype(1, stash_type);
    if (!ctx.has_every_rank()) return {};
    const Type& x = ctx.input(X);
    OPKIT_TRY_ASSIGN(const std::int64_t first, resolve_axis(axis, x.rank()));
    OPKIT_TRY(expect_broadcast_to(ctx, scale, x.dims));
    Dims reduced = x.dims.first(first);
    reduced.resize(x.rank(), 1);
    OPKIT_TRY(ctx.set_shape(1, reduced));
    return ctx.set_shape(0, x.dims);
  }

  Status decompose(Builder& b) const {
    const Term x(b, X);
    const RMSNormalization norm{.axis = axis, .epsilon = epsilon, .stash_type = stash_type};
    const Term y = x.then(norm, {Term(b, scale)});
    if (!b.has_output(1)) return terms::replace(b, {y});

    OPKIT_TRY(expect_known_ranks(b));
    const Ints axes = axis_range(wrap_axis(axis, x.rank()), x.rank());
    return terms::replace(b, {y, inverse_rms(cast(x, stash_type), axes, epsilon)});
  }
};

/// Normalizes `input + skip + bias` along its last axis.
struct SkipNormalization {
  static constexpr Domain domain = microsoft_domain;
  enum Output : std::uint8_t { output, mean, inv_std_var, input_skip_bias_sum };
  using Parts = layer_norm_parts;

  float epsilon = 1e-12F;

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(expect_rank_at_least(ctx, 0, 2));
    const Type& x = ctx.input(0);
    OPKIT_TRY(expect_broadcast_to(ctx, 1, x.dims));
    for (std::int64_t k = 2; k < ctx.inputs.size(); ++k) OPKIT_TRY(expect_shape(ctx, k, {x.dim(-1)}));
    Dims reduced = x.dims;
    reduced.back() = 1;
    for (const Output k : {mean, inv_std_var}) OPKIT_TRY(ctx.set_shape(k, reduced));
    OPKIT_TRY(ctx.set_shape(input_skip_bias_sum, x.dims));
    return ctx.set_shape(output, x.dims);
  }

 protected:
  void describe_with(Schema& s, Span<std::string_view> optional_inputs) {
    const TypeVar t = s.type(f32 | f16 | bf16);
    for (const char* operand : {"input", "skip", "gamma"}) s.input(operand, t);
    for (const std::string_view operand : optional_inputs) s.input(operand, t).optional();
    s.output("output", t);
    for (const char* statistic : {"mean", "inv_std_var"}) s.output(statistic, f32).optional();
    s.output("input_skip_bias_sum", t).optional();
    s.attribute("epsilon", epsilon);
  }

  static bool wants_statistics(const NodeView& node) {
    return node.has_output(mean) || node.has_output(inv_std_var);
  }
};

struct SkipLayerNormalization final : SkipNormalization {
  static constexpr std::string_view name = "SkipLayerNormalization";
  enum Input : std::uint8_t { input, skip, gamma, beta, bias };

  void describe(Schema& s) { describe_with(s, {"beta", "bias"}); }

  Status decompose(Builder& b) const {
    const Term sum = sum_of(Term(b, input), Term(b, bias)) + Term(b, skip);
    const LayerNormalization norm{.epsilon = epsilon};
    SmallVector<Term> results = sum.then(norm, {Term(b, gamma), Term(b, beta)}, wants_statistics(b) ? 3 : 1);
    results.resize(input_skip_bias_sum);
    results.push_back(sum);
    return terms::replace(b, results);
  }
};

struct SkipSimplifiedLayerNormalization final : SkipNormalization {
  static constexpr std::string_view name = "SkipSimplifiedLayerNormalization";
  enum Input : std::uint8_t { input, skip, gamma, bias };

  void describe(Schema& s) { describe_with(s, {"bias"}); }

  Status decompose(Builder& b) const {
    const Term sum = sum_of(Term(b, input), Term(b, bias)) + Term(b, skip);
    const RMSNormalization norm{.epsilon = epsilon};
    const Term y = sum.then(norm, {Term(b, gamma)});
    if (!wants_statistics(b)) return terms::replace(b, {y, {}, {}, sum});
    const Term inverse = inverse_rms(cast(sum, f32), {-1}, epsilon);
    return terms::replace(b, {y, filled(inverse.then(Shape{}), f32, 0), inverse, sum});
  }
};

/// BERT's first layer: the normalized sum of the embeddings of each token's word, position and segment.
struct EmbedLayerNormalization final {
  static constexpr std::string_view name = "EmbedLayerNormalization";
  static constexpr Domain domain = microsoft_domain;
  enum Input : std::uint8_t {
    input_ids,
    segment_ids,
    word_embedding,
    position_embedding,
    segment_embedding,
    gamma,
    beta,
    mask,
    position_ids
  };
  enum Output : std::uint8_t { output, mask_index, embedding_sum };
  using Parts = layer_norm_parts;

  float epsilon = 1e-12F;

  void describe(Schema& s) {
    const TypeVar t = s.type(f32 | f16);
    s.input("input_ids", i32);
    s.input("segment_ids", i32).optional();
    s.input("word_embedding", t);
    s.input("position_embedding", t);
    s.input("segment_embedding", t).optional();
    s.input("gamma", t);
    s.input("beta", t);
    s.input("mask", i32).optional();
    s.input("position_ids", i32).optional();
    s.output("output", t);
    s.output("mask_index", i32).optional();
    s.output("embedding_sum", t).optional();
    s.attribute("epsilon", epsilon);
    s.legacy_attribute("mask_index_type");
  }

  Status infer(InferContext& ctx) const {
    if (ctx.has_input(segment_ids) != ctx.has_input(segment_embedding))
      return invalid("segment_ids and segment_embedding must come together");
    for (const Input k : {input_ids, word_embedding, position_embedding, segment_embedding})
      OPKIT_TRY(expect_rank(ctx, k, 2));
    const Dims& tokens = ctx.input(input_ids).dims;
    const Dim width = ctx.input(word_embedding).dim(1);
    for (const Input k : {position_embedding, segment_embedding}) {
      if (ctx.has_input(k)) OPKIT_TRY(expect_shape(ctx, k, {ctx.input(k).dim(0), width}));
    }
    for (const Input k : {gamma, beta}) OPKIT_TRY(expect_shape(ctx, k, {width}));
    for (const Input k : {segment_ids, mask}) OPKIT_TRY(expect_shape(ctx, k, tokens));
    OPKIT_TRY(expect_broadcast_to(ctx, position_ids, tokens));
    for (const Output k : {output, embedding_sum}) OPKIT_TRY(ctx.set_shape(k, {tokens[0], tokens[1], width}));
    return ctx.set_shape(mask_index, {tokens[0]});
  }

  Status decompose(Builder& b) const {
    const Term words(b, input_ids);
    const Term positions = b.has_input(position_ids) ? Term(b, position_ids) : iota(size_along(words, 1));
    Term sum = gather(Term(b, word_embedding), 0, words) + gather(Term(b, position_embedding), 0, positions);
    if (b.has_input(segment_ids)) sum = sum + gather(Term(b, segment_embedding), 0, Term(b, segment_ids));
    const LayerNormalization norm{.epsilon = epsilon};
    return terms::replace(b, {sum.then(norm, {Term(b, gamma), Term(b, beta)}), unmasked_counts(b), sum});
  }

 private:
  /// All 0 if there is no mask.
  static Term unmasked_counts(Builder& b) {
    if (!b.has_input(mask)) return filled(terms::list_of(b, {size_along(Term(b, input_ids), 0)}), i32, 0);
    return reshape(cast(is_equal(Term(b, mask), 1), i32).then(ReduceSum{}, {terms::ints(b, {1})}), {-1});
  }
};

using layer_norms = registry<SimplifiedLayerNormalization, SkipLayerNormalization,
                             SkipSimplifiedLayerNormalization, EmbedLayerNormalization>;

}  // namespace opkit::ops::microsoft
