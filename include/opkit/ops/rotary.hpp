// Rotary position embedding: pairs of each head's elements turn by angles that depend on the token's position.
#pragma once

#include "opkit/ops/rules/broadcast.hpp"
#include "opkit/ops/rules/heads.hpp"
#include "opkit/ops/term.hpp"

namespace opkit::ops {
namespace terms {

/// `cos` and `sin` are [batch, length, pairs]. Elements beyond those pairs stay as they are.
struct Rotation {
  Term cos;
  Term sin;
  bool interleaved = false;  ///< A pair is two neighbours, and not one element from each half.

  /// The rows of the caches at `positions`, or all of them if that is absent.
  Rotation at(Term positions) const {
    return positions ? Rotation{gather(cos, 0, positions), gather(sin, 0, positions), interleaved} : *this;
  }

  /// `x` is [batch, heads, length, size], or merges heads that a reshape to `split` takes apart.
  Term apply(Term x, Sizes split = {}) const {
    return x.rank() == 4 ? turn(x, 1) : reshape(turn(reshape(x, split), 2), {0, 0, -1});
  }

 private:
  Term turn(Term x, std::int64_t head_axis) const {
    const Term pairs = size_along(cos, -1);
    const Term width = pairs * 2;
    const Term real = interleaved ? slice(x, 3, 0, width, 2) : slice(x, 3, 0, pairs);
    const Term imaginary = interleaved ? slice(x, 3, 1, width, 2) : slice(x, 3, pairs, width);
    const Term c = unsqueeze(cos, {head_axis});
    const Term s = unsqueeze(sin, {head_axis});
    const Term first = real * c - imaginary * s;
    const Term second = real * s + imaginary * c;
    const Term turned = interleaved
                            ? reshape(concat(4, {unsqueeze(first, {4}), unsqueeze(second, {4})}), {0, 0, 0, -1})
                            : concat(3, {first, second});
    if (provably_equal(cos.dim(-1) * 2, x.dim(3))) return turned;
    return concat(3, {turned, slice(x, 3, width, to_the_end)});
  }
};

}  // namespace terms

/// Checks the cosines in input `k` and the sines after them. Returns how many elements of a head they turn.
inline Result<Dim> check_rotary_caches(InferContext& ctx, std::int64_t k, std::int64_t rank, Dim head) {
  OPKIT_TRY(expect_rank(ctx, k, rank));
  OPKIT_TRY(expect_shape(ctx, k + 1, ctx.input(k).dims));
  const Dim width = ctx.input(k).dim(-1) * 2;
  OPKIT_TRY(ctx.require(at_most(width, head), "the caches turn {} elements, but a head has {}", width, head));
  return width;
}

struct RotaryEmbedding final {
  static constexpr std::string_view name = "RotaryEmbedding";
  enum Input : std::uint8_t { X, cos_cache, sin_cache, position_ids };
  using Parts = term_parts;

  bool interleaved = false;
  std::optional<std::int64_t> num_heads{};
  std::int64_t rotary_embedding_dim = 0;  ///< 0 for the whole head.

  void describe(Schema& s) {
    s.since(23);
    const TypeVar t = s.type(f32 | f16 | bf16);
    s.input("X", t);
    s.input("cos_cache", t);
    s.input("sin_cache", t);
    s.input("position_ids", i64).optional();
    s.output("Y", t);
    s.attribute("interleaved", interleaved);
    s.attribute("num_heads", num_heads);
    s.attribute("rotary_embedding_dim", rotary_embedding_dim);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Heads x, heads_of(ctx, X, "num_heads", num_heads.value_or(0)));
    const bool has_positions = ctx.has_input(position_ids);
    OPKIT_TRY_ASSIGN(const Dim width, check_rotary_caches(ctx, cos_cache, has_positions ? 2 : 3, x.size));
    const Dim wanted = rotary_embedding_dim != 0 ? rotary_embedding_dim : x.size;
    OPKIT_TRY(ctx.match(width, wanted, "twice the width of the caches").status());
    OPKIT_TRY(expect_rank(ctx, position_ids, 2));
    OPKIT_TRY(has_positions
                  ? expect_broadcast_to(ctx, position_ids, {x.batch, x.length})
                  : expect_broadcast_to(ctx, cos_cache, {x.batch, x.length, ctx.input(cos_cache).dim(-1)}));
    return ctx.set_shape_like(0, ctx.input(X));
  }

  Status decompose(Builder& b) const {
    OPKIT_TRY(expect_known_ranks(b));
    const terms::Rotation caches{Term(b, cos_cache), Term(b, sin_cache), interleaved};
    return terms::replace(
        b, {caches.at(Term(b, position_ids)).apply(Term(b, X), {0, 0, num_heads.value_or(0), -1})});
  }
};

}  // namespace opkit::ops
