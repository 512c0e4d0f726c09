// The kernel of TfIdfVectorizer: the pool becomes a trie, which each run of tokens follows as far as it can.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "opkit/cpu/reference/feature_table.hpp"
#include "opkit/cpu/reference/lookup.hpp"
#include "opkit/ops/text.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

/// A token is known by its last position in the pool.
class NgramTrie {
 public:
  static constexpr std::size_t root = 0;

  std::optional<std::size_t> follow(std::size_t from, std::int64_t token) const {
    return edges_.find(hash(from, token),
                       [&](std::size_t k) { return nodes_[k].parent == from && nodes_[k].token == token; });
  }

  std::size_t extend(std::size_t from, std::int64_t token) {
    if (const std::optional<std::size_t> known = follow(from, token)) return *known;
    edges_.insert(hash(from, token), nodes_.size());
    nodes_.push_back({from, token});
    return nodes_.size() - 1;
  }

  /// Which n-gram of the pool ends at this node, if any.
  std::optional<std::int64_t> ngram(std::size_t node) const { return nodes_[node].ngram; }
  void set_ngram(std::size_t node, std::int64_t ngram) { nodes_[node].ngram = ngram; }

 private:
  struct Node {
    std::size_t parent = root;
    std::int64_t token = 0;
    std::optional<std::int64_t> ngram{};
  };

  static std::size_t hash(std::size_t from, std::int64_t token) {
    constexpr std::size_t prime = 1000003;
    return from * prime + hash_of(token);
  }

  std::vector<Node> nodes_{1};
  HashIndex edges_;
};

struct TfIdfKernel {
  using Ops = registry<ops::TfIdfVectorizer>;
  using Op = ops::TfIdfVectorizer;
  static constexpr std::string_view name = "tf_idf";

  struct Pool {
    KeyIndex tokens;
    NgramTrie trie{};
  };

  static Status pack(const Op& op, PackContext& ctx) {
    OPKIT_TRY(op.check_pool(ctx.input(0).dtype));  // the rule has not run if the input's rank is unknown
    OPKIT_TRY_ASSIGN(KeyIndex tokens, KeyIndex::of(op.pool()));
    Pool pool{std::move(tokens)};
    std::int64_t ngram = 0;
    for (std::int64_t length = 1; length <= op.ngram_counts.size(); ++length) {
      for (std::int64_t start = op.ngram_counts[length - 1]; start < op.end_of(length);
           start += length, ++ngram) {
        if (length < op.min_gram_length || length > op.max_gram_length) continue;
        std::size_t node = NgramTrie::root;
        for (std::int64_t k = start; k < start + length; ++k)
          node = pool.trie.extend(node, token_at(pool, pool.tokens.keys(), k));
        pool.trie.set_ngram(node, ngram);
      }
    }
    return pack_object(ctx, std::move(pool));
  }

  struct Params {
    const Op* op;
    std::int64_t tokens;  ///< An offset in the scratch.
  };

  static Result<Params> prepare(const Op& op, PrepareContext& ctx) {
    return Params{&op, ctx.request_scratch<std::int64_t>(FeatureTable(ctx.input(0)).features)};
  }

  static void run(const Params& params, RunContext& ctx) {
    const Pool& pool = *ctx.packed<Pool>(0);
    const FeatureTable x(ctx.input(0));
    auto* tokens = ctx.scratch<std::int64_t>(params.tokens);
    std::fill_n(ctx.out<float>(0), ctx.output(0).size(), 0.0F);
    for (std::int64_t row = 0; row < x.rows; ++row) {
      for (std::int64_t k = 0; k < x.features; ++k) tokens[k] = token_at(pool, x.tensor, row * x.features + k);
      count_row(*params.op, pool.trie, Span<std::int64_t>::of(tokens, x.features),
                ctx.out<float>(0) + row * ctx.output(0).shape.back());
    }
  }

 private:
  static std::int64_t token_at(const Pool& pool, const Tensor& tensor, std::int64_t k) {
    return pool.tokens.find(LookupKey::at(tensor, k)).value_or(-1);
  }

  static void count_row(const Op& op, const NgramTrie& trie, Span<std::int64_t> tokens, float* y) {
    const std::int64_t max_skip = op.max_gram_length > 1 ? std::min(op.max_skip_count, tokens.size()) : 0;
    for (std::int64_t skip = 0; skip <= max_skip; ++skip) {
      for (std::int64_t start = 0; start < tokens.size(); ++start) {
        std::optional<std::size_t> node = NgramTrie::root;
        for (std::int64_t k = start; k < tokens.size() && (node = trie.follow(*node, tokens[k]));
             k += skip + 1) {
          const std::optional<std::int64_t> ngram = trie.ngram(*node);
          if (ngram && (skip == 0 || k > start)) count(op, *ngram, y);  // skipping finds no new 1-gram
        }
      }
    }
  }

  static void count(const Op& op, std::int64_t ngram, float* y) {
    const float weight = op.mode == Op::Mode::tf || op.weights.empty() ? 1 : op.weights[ngram];
    const std::int64_t column = op.ngram_indexes[ngram];
    y[column] = op.mode == Op::Mode::idf ? weight : y[column] + weight;
  }
};

}  // namespace opkit::inline OPKIT_FLAGS::cpu
