// The rotary embedding as ONNX Runtime's exporters write it.
#pragma once

#include "opkit/ops/rotary.hpp"

namespace opkit::ops::microsoft {

struct RotaryEmbedding final {
  static constexpr std::string_view name = "RotaryEmbedding";
  static constexpr Domain domain = microsoft_domain;
  enum Input : std::uint8_t { input, position_ids, cos_cache, sin_cache };
  using Parts = term_parts;

  bool interleaved = false;
  std::int64_t num_heads = 0;             ///< If 0, a head is as wide as the caches turn.
  std::int64_t rotary_embedding_dim = 0;  ///< 0 for all that the caches turn.

  void describe(Schema& s) {
    const TypeVar t = s.type(f32 | f16 | bf16);
    s.input("input", t);
    s.input("position_ids", i64);
    s.input("cos_cache", t);
    s.input("sin_cache", t);
    s.output("output", t);
    s.attribute("interleaved", interleaved);
    s.attribute("num_heads", num_heads);
    s.attribute("rotary_embedding_dim", rotary_embedding_dim);
    s.legacy_attribute("scale");
    s.legacy_attribute("is_packed_batching");
  }

  Status infer(InferContext& ctx) const {
    const bool counts_heads = num_heads != 0 || rotary_embedding_dim != 0;
    OPKIT_TRY_ASSIGN(const Heads x, heads_of(ctx, input, "num_heads", counts_heads ? num_heads : 1));
    OPKIT_TRY_ASSIGN(const Dim width, check_rotary_caches(ctx, cos_cache, 2, x.size));
    if (rotary_embedding_dim < 0 || rotary_embedding_dim % 2 != 0 || provably_less(width, rotary_embedding_dim))
      return invalid("attribute rotary_embedding_dim is {}, expected an even number up to {}",
                     rotary_embedding_dim, width);
    OPKIT_TRY(ctx.input(position_ids).rank() < 2 ? expect_one_element(ctx, position_ids)
                                                 : expect_broadcast_to(ctx, position_ids, {x.batch, x.length}));
    return ctx.set_shape_like(0, ctx.input(input));
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    const Term x(b, input);
    Term positions(b, position_ids);
    if (positions.rank() < 2)
      positions = unsqueeze(iota(size_along(x, -2)) + positions, {0});  // it is the first one

    terms::Rotation rotation =
        terms::Rotation{Term(b, cos_cache), Term(b, sin_cache), interleaved}.at(positions);
    if (rotary_embedding_dim != 0) {
      rotation.cos = slice(rotation.cos, 2, 0, rotary_embedding_dim / 2);
      rotation.sin = slice(rotation.sin, 2, 0, rotary_embedding_dim / 2);
    }
    if (num_heads != 0) return terms::replace(b, {rotation.apply(x, {0, 0, num_heads, -1})});
    return terms::replace(b, {rotation.apply(x, {0, 0, -1, size_along(rotation.cos, 2) * 2})});
  }
};

}  // namespace opkit::ops::microsoft
