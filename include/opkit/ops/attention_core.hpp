// Scaled dot-product attention in standard ops. Every attention op prepares its operands and masks, and then
// decomposes through this.
#pragma once

#include <limits>

#include "opkit/ops/matmul.hpp"
#include "opkit/ops/rules/heads.hpp"
#include "opkit/ops/softmax.hpp"
#include "opkit/ops/term.hpp"
#include "opkit/ops/unary.hpp"

namespace opkit::ops {
namespace terms {

inline constexpr double minus_infinity = -std::numeric_limits<double>::infinity();

/// From [batch, length, heads * size] to [batch, heads, length, size], unless it has that form already.
inline Term split_heads(Term x, std::int64_t count) {
  return x.rank() == 4 ? x : transpose(reshape(x, {0, 0, count, -1}), {0, 2, 1, 3});
}

inline Term merge_heads(Term x) { return reshape(transpose(x, {0, 2, 1, 3}), {0, 0, -1}); }
inline Term after_past(Term past, Term x) { return past ? concat(2, {past, x}) : x; }

/// Heads of `x` that share a head of `shared` are stacked into one matrix, so that nothing is repeated.
inline Term product_by_head(Term x, Term shared) {
  if (provably_equal(x.dim(1), shared.dim(1))) return x.then(MatMul{}, {shared});
  const Term stacked = reshape(x, {0, size_along(shared, 1), -1, 0});
  return reshape(stacked.then(MatMul{}, {shared}), {0, size_along(x, 1), -1, 0});
}

/// The default scale is one over the root of the head size. Scaling first keeps half floats in range.
inline Term scaled_scores(Term query, Term key, std::optional<float> scale) {
  const Term factor = scale ? scalar_like(query, *scale)
                            : scalar_like(query, 1) / cast(size_along(query, 3), query.dtype()).then(Sqrt{});
  return product_by_head(query * factor, transpose(key, {0, 1, 3, 2}));
}

/// A column of the queries' places among the keys. `offset` is absent, a scalar, or [batch, 1, 1, 1].
inline Term query_positions(Term query, Term offset) {
  return sum_of(unsqueeze(iota(size_along(query, 2)), {1}), offset);
}
inline Term key_positions(Term key) { return iota(size_along(key, 2)); }

/// From one integer for each entry of the batch, to a shape that broadcasts with the scores.
inline Term per_sequence(Term integers) { return reshape(cast(integers, i64), {-1, 1, 1, 1}); }

/// `bias`, or 0 if that is absent, where a key is `allowed`; and `filler` elsewhere.
inline Term masked(Term bias, Term allowed, DType dtype, double filler) {
  return allowed ? where(allowed, bias ? bias : scalar(allowed.builder(), dtype, 0), filler) : bias;
}

/// Operands are split into heads.
struct DotProductAttention {
  Term query;
  Term key;
  Term value;
  std::optional<float> scale{};
  Term bias{};
  float softcap = 0;                    ///< If positive, scores are squashed to within it, before the bias.
  DType softmax_precision = undefined;  ///< That of the queries by default.
  Term sink{};                          ///< A further score of each head, which takes weight but has no value.

  /// Some ops show a stage as an output.
  struct Stages {
    Term scores;
    Term capped;
    Term biased;
    Term weights;
    Term result;
  };

  Stages build() const {
    const Term scores = scaled_scores(query, key, scale);
    const Term capped = softcap > 0 ? (scores / softcap).then(Tanh{}) * softcap : scores;
    const Term biased = sum_of(capped, bias);
    const Term precise = softmax_precision != undefined ? cast(biased, softmax_precision) : biased;
    const Term weights = cast(normalized(precise), query.dtype());
    return {scores, capped, biased, weights, product_by_head(weights, cast(value, query.dtype()))};
  }

 private:
  Term normalized(Term scores) const {
    const Softmax softmax{.axis = -1};
    if (!sink) return scores.then(softmax);
    const Term shape =
        list_of(sink.builder(), {size_along(query, 0), size_along(query, 1), size_along(query, 2), 1});
    const Term column = reshape(sink, {-1, 1, 1}).then(Expand{}, {shape});
    return slice(concat(3, {scores, column}).then(softmax), 3, 0, -1);
  }
};

}  // namespace terms

using attention_parts = registry<term_parts, MatMul, Softmax, Sqrt, Tanh>;

}  // namespace opkit::ops
