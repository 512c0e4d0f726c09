// Ops on strings, which hold UTF-8, and on n-grams of tokens.
#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/attribute_lists.hpp"
#include "opkit/ops/rules/broadcast.hpp"

namespace opkit::ops {

/// Drops the stop words from a list of words, and changes the case of the rest. If none is left, the result is
/// one empty string.
struct StringNormalizer final {
  static constexpr std::string_view name = "StringNormalizer";

  enum class CaseChange : std::uint8_t { none, lower, upper };
  static constexpr std::array<std::string_view, 3> case_changes{"NONE", "LOWER", "UPPER"};

  CaseChange case_change_action = CaseChange::none;
  bool is_case_sensitive = false;
  Strings stopwords{};
  std::string locale{};

  void describe(Schema& s) {
    s.since(10);
    s.input("X", string);
    s.output("Y", string);
    s.choice("case_change_action", case_change_action, case_changes);
    s.attribute("is_case_sensitive", is_case_sensitive);
    s.attribute("stopwords", stopwords);
    s.attribute("locale", locale);
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const Dim rows, count_rows(ctx));
    OPKIT_TRY(ctx.match(rows, 1, "the number of rows").status());
    Dims shape = ctx.input(0).dims;
    const Dim most = max(shape.back(), 1);
    shape.back() = stopwords.empty() || most == 1 ? most : ctx.fresh_dim(most);
    return ctx.set_shape(0, shape);
  }
};

struct StringConcat final {
  static constexpr std::string_view name = "StringConcat";

  void describe(Schema& s) {
    s.since(20);
    s.input("X", string);
    s.input("Y", string);
    s.output("Z", string);
  }

  Status infer(InferContext& ctx) const { return infer_broadcast(ctx); }
};

/// As Python's `str.split`. The parts lie along a new last axis, padded with empty strings; output 1 counts
/// them.
struct StringSplit final {
  static constexpr std::string_view name = "StringSplit";
  std::string delimiter{};  ///< If it is empty, any run of white space.
  std::optional<std::int64_t> maxsplit{};

  void describe(Schema& s) {
    s.since(20);
    s.input("X", string);
    s.output("Y", string);
    s.output("Z", i64);
    s.attribute("delimiter", delimiter);
    s.attribute("maxsplit", maxsplit);
  }

  Status infer(InferContext& ctx) const {
    Dims shape = ctx.input(0).dims;
    OPKIT_TRY(ctx.set_shape(1, shape));
    const Dim most = maxsplit.value_or(-1) >= 0 ? Dim(*maxsplit) + 1 : Dim::invalid();
    shape.push_back(product(shape) == 0 ? 0 : ctx.fresh_dim(most));
    return ctx.set_shape(0, shape);
  }
};

struct RegexFullMatch final {
  static constexpr std::string_view name = "RegexFullMatch";
  std::string pattern{};  ///< In RE2's syntax.

  void describe(Schema& s) {
    s.since(20);
    s.input("X", string);
    s.output("Y", boolean);
    s.attribute("pattern", pattern);
  }

  Status infer(InferContext& ctx) const { return ctx.set_shape_like(0, ctx.input(0)); }
};

/// Counts, in each row of tokens, the n-grams of a pool. The pool lists the 1-grams, then the 2-grams and so
/// on, each kind from its entry of `ngram_counts`; `ngram_indexes` gives each n-gram's column.
struct TfIdfVectorizer final {
  static constexpr std::string_view name = "TfIdfVectorizer";

  enum class Mode : std::uint8_t { tf, idf, tfidf };
  static constexpr std::array<std::string_view, 3> modes{"TF", "IDF", "TFIDF"};

  Mode mode = Mode::tf;
  std::int64_t min_gram_length = 1;
  std::int64_t max_gram_length = 1;
  std::int64_t max_skip_count = 0;
  Ints ngram_counts{};
  Ints ngram_indexes{};
  Ints pool_int64s{};
  Strings pool_strings{};
  Floats weights{};

  void describe(Schema& s) {
    s.since(9);
    s.input("X", string | indices);
    s.output("Y", f32);
    s.choice("mode", mode, modes).required();
    s.attribute("min_gram_length", min_gram_length).required();
    s.attribute("max_gram_length", max_gram_length).required();
    s.attribute("max_skip_count", max_skip_count).required();
    s.attribute("ngram_counts", ngram_counts).required();
    s.attribute("ngram_indexes", ngram_indexes).required();
    s.attribute("pool_int64s", pool_int64s);
    s.attribute("pool_strings", pool_strings);
    s.attribute("weights", weights);
  }

  AttributeList pool() const { return first_given({pool_strings, pool_int64s}); }

  /// Where the n-grams of this length end in the pool.
  std::int64_t end_of(std::int64_t length) const {
    return length < ngram_counts.size() ? ngram_counts[length] : pool().size();
  }

  Status infer(InferContext& ctx) const {
    if (min_gram_length < 1 || max_gram_length < min_gram_length)
      return invalid("the n-grams are {} to {} long, expected 1 or more", min_gram_length, max_gram_length);
    OPKIT_TRY(expect_at_least("max_skip_count", max_skip_count, 0));
    OPKIT_TRY(check_pool(ctx.input(0).dtype));
    const auto [lowest, highest] = std::minmax_element(ngram_indexes.begin(), ngram_indexes.end());
    if (ngram_indexes.empty() || *lowest < 0) return invalid("ngram_indexes is empty, or has a negative index");

    const Dim columns = Dim(*highest) + 1;
    if (ctx.input(0).rank() <= 1) return ctx.set_shape(0, {columns});
    OPKIT_TRY_ASSIGN(const Dim rows, count_rows(ctx));
    return ctx.set_shape(0, {rows, columns});
  }

  Status check_pool(DType token) const {
    OPKIT_TRY_ASSIGN(const AttributeList tokens, only_given("tokens", {pool_strings, pool_int64s}));
    if ((token == string) != (tokens.dtype() == string))
      return invalid("the tokens are {}, and the pool is of {}", token, tokens.dtype());
    std::int64_t count = 0;
    for (std::int64_t length = 1; length <= ngram_counts.size(); ++length) {
      const std::int64_t start = ngram_counts[length - 1];
      const std::int64_t end = end_of(length);
      if (start < 0 || start > end || end > tokens.size() || (end - start) % length != 0)
        return invalid("ngram_counts is {}, which does not cut a pool of {} into n-grams", ngram_counts,
                       tokens.size());
      count += (end - start) / length;
    }
    if (!weights.empty()) OPKIT_TRY(expect_length("weights", weights.size(), count));
    return expect_length("ngram_indexes", ngram_indexes.size(), count);
  }
};

using text_ops = registry<StringNormalizer, StringConcat, StringSplit, RegexFullMatch, TfIdfVectorizer>;

}  // namespace opkit::ops
