// What the classifiers and regressors of ai.onnx.ml share: a table of features in, and rows of scores out.
#pragma once

#include <array>

#include "opkit/ops/common.hpp"
#include "opkit/ops/rules/attribute_lists.hpp"

namespace opkit::ops {

/// In the order of TreeEnsemble's numbers.
enum class PostTransform : std::uint8_t { none, softmax, logistic, softmax_zero, probit };

struct ScoringOp {
  static constexpr Domain domain = ml_domain;
  static constexpr std::array<std::string_view, 5> post_transforms{"NONE", "SOFTMAX", "LOGISTIC",
                                                                   "SOFTMAX_ZERO", "PROBIT"};

  PostTransform post_transform = PostTransform::none;

 protected:
  void describe_features(Schema& s) {
    s.handles_unknown_rank = true;
    s.input("X", feature_types);
    s.choice("post_transform", post_transform, post_transforms);
  }

  void describe_regressor(Schema& s) {
    describe_features(s);
    s.output("Y", f32);
  }

  void describe_classifier(Schema& s) {
    describe_features(s);
    s.output("Y", string | i64);
    s.output("Z", f32);
  }

  static Status set_scores(InferContext& ctx, std::int64_t k, std::int64_t columns) {
    OPKIT_TRY_ASSIGN(const Dim rows, count_rows(ctx));
    return ctx.set_shape(k, {rows, columns});
  }

  static Status set_labels_and_scores(InferContext& ctx, const AttributeList& labels, std::int64_t columns) {
    OPKIT_TRY(set_scores(ctx, 1, columns));
    ctx.set_dtype(0, labels.dtype());
    return ctx.set_shape(0, {ctx.output(1).dims[0]});
  }

  /// `attribute` holds `rows` vectors that are each as long as a row of features.
  static Status expect_feature_vectors(InferContext& ctx, std::string_view attribute, const Floats& vectors,
                                       std::int64_t rows) {
    if (rows < 1 || vectors.empty() || vectors.size() % rows != 0)
      return invalid("attribute {} has {} elements, expected {} vectors of one length", attribute,
                     vectors.size(), rows);
    return ctx.match(count_features(ctx), vectors.size() / rows, "the number of features").status();
  }
};

}  // namespace opkit::ops
