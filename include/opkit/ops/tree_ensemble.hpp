// The decision forests of ai.onnx.ml. The rules check the lengths of the lists; whether those make trees is
// checked once, when a kernel packs them.
#pragma once

#include <algorithm>
#include <array>

#include "opkit/ops/rules/ranks.hpp"
#include "opkit/ops/rules/scores.hpp"

namespace opkit::ops {

/// In the order of TreeEnsemble's numbers.
enum class Aggregate : std::uint8_t { average, sum, min, max };

/// The lists that describe one kind of thing, such as the nodes, and so have one length.
struct ParallelList {
  std::string_view attribute;
  AttributeList list;
  bool is_optional = false;
};

inline Status expect_parallel(Span<ParallelList> lists) {
  for (const auto& [attribute, list, is_optional] : lists) {
    if (!is_optional || !list.empty()) OPKIT_TRY(expect_length(attribute, list.size(), lists[0].list.size()));
  }
  return {};
}

inline Status expect_numbers(Span<AttributeList> lists) {
  for (const AttributeList& list : lists) {
    if (!list.has_numbers()) return invalid("a tensor attribute is of {}, expected numbers", list.dtype());
  }
  return {};
}

inline Status expect_features(InferContext& ctx, const Ints& feature_ids) {
  std::int64_t highest = -1;
  for (const std::int64_t id : feature_ids) highest = std::max(highest, id);
  return ctx.require(at_most(highest, count_features(ctx) - 1), "a node tests feature {}, and the input is {}",
                     highest, ctx.input(0));
}

/// What each leaf adds to which score.
struct LeafVotes {
  const Ints& tree_ids;
  const Ints& node_ids;
  const Ints& columns;
  AttributeList weights;
};

/// Before opset 5, branches and leaves are listed together, and known by the ids of their tree and their own.
struct NodeListOp : ScoringOp {
  Ints nodes_treeids{};
  Ints nodes_nodeids{};
  Ints nodes_featureids{};
  Floats nodes_values{};
  Tensor nodes_values_as_tensor{};
  Floats nodes_hitrates{};
  Tensor nodes_hitrates_as_tensor{};
  Strings nodes_modes{};
  Ints nodes_truenodeids{};
  Ints nodes_falsenodeids{};
  Ints nodes_missing_value_tracks_true{};
  Floats base_values{};
  Tensor base_values_as_tensor{};

  AttributeList thresholds() const { return first_given({nodes_values_as_tensor, nodes_values}); }
  AttributeList bases() const { return first_given({base_values_as_tensor, base_values}); }

 protected:
  void describe_nodes(Schema& s) {
    s.until(5);
    s.attribute("nodes_treeids", nodes_treeids);
    s.attribute("nodes_nodeids", nodes_nodeids);
    s.attribute("nodes_featureids", nodes_featureids);
    s.attribute("nodes_values", nodes_values);
    s.attribute("nodes_values_as_tensor", nodes_values_as_tensor).since(3);
    s.attribute("nodes_hitrates", nodes_hitrates);
    s.attribute("nodes_hitrates_as_tensor", nodes_hitrates_as_tensor).since(3);
    s.attribute("nodes_modes", nodes_modes);
    s.attribute("nodes_truenodeids", nodes_truenodeids);
    s.attribute("nodes_falsenodeids", nodes_falsenodeids);
    s.attribute("nodes_missing_value_tracks_true", nodes_missing_value_tracks_true);
    s.attribute("base_values", base_values);
    s.attribute("base_values_as_tensor", base_values_as_tensor).since(3);
  }

  Status check_lists(InferContext& ctx, const LeafVotes& votes, std::int64_t columns) const {
    OPKIT_TRY(expect_numbers({thresholds(), bases(), votes.weights}));
    OPKIT_TRY(expect_parallel({{"nodes_treeids", nodes_treeids},
                               {"nodes_nodeids", nodes_nodeids},
                               {"nodes_featureids", nodes_featureids},
                               {"nodes_values", thresholds()},
                               {"nodes_modes", nodes_modes},
                               {"nodes_truenodeids", nodes_truenodeids},
                               {"nodes_falsenodeids", nodes_falsenodeids},
                               {"nodes_missing_value_tracks_true", nodes_missing_value_tracks_true, true}}));
    OPKIT_TRY(expect_parallel({{"*_treeids", votes.tree_ids},
                               {"*_nodeids", votes.node_ids},
                               {"*_ids", votes.columns},
                               {"*_weights", votes.weights}}));
    const bool has_one_base_for_a_pair = bases().size() == 1 && columns == 2;  // as exporters write it
    if (!bases().empty() && !has_one_base_for_a_pair)
      OPKIT_TRY(expect_length("base_values", bases().size(), columns));
    return expect_features(ctx, nodes_featureids);
  }
};

struct TreeEnsembleRegressor final : NodeListOp {
  static constexpr std::string_view name = "TreeEnsembleRegressor";
  static constexpr std::array<std::string_view, 4> aggregates{"AVERAGE", "SUM", "MIN", "MAX"};

  Aggregate aggregate_function = Aggregate::sum;
  std::int64_t n_targets = 1;
  Ints target_treeids{};
  Ints target_nodeids{};
  Ints target_ids{};
  Floats target_weights{};
  Tensor target_weights_as_tensor{};

  void describe(Schema& s) {
    describe_regressor(s);
    describe_nodes(s);
    s.choice("aggregate_function", aggregate_function, aggregates);
    s.attribute("n_targets", n_targets);
    s.attribute("target_treeids", target_treeids);
    s.attribute("target_nodeids", target_nodeids);
    s.attribute("target_ids", target_ids);
    s.attribute("target_weights", target_weights);
    s.attribute("target_weights_as_tensor", target_weights_as_tensor).since(3);
  }

  LeafVotes votes() const {
    return {target_treeids, target_nodeids, target_ids,
            first_given({target_weights_as_tensor, target_weights})};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY(check_lists(ctx, votes(), n_targets));
    return set_scores(ctx, 0, n_targets);
  }
};

struct TreeEnsembleClassifier final : NodeListOp {
  static constexpr std::string_view name = "TreeEnsembleClassifier";
  Ints class_treeids{};
  Ints class_nodeids{};
  Ints class_ids{};
  Floats class_weights{};
  Tensor class_weights_as_tensor{};
  Strings classlabels_strings{};
  Ints classlabels_int64s{};

  void describe(Schema& s) {
    describe_classifier(s);
    describe_nodes(s);
    s.attribute("class_treeids", class_treeids);
    s.attribute("class_nodeids", class_nodeids);
    s.attribute("class_ids", class_ids);
    s.attribute("class_weights", class_weights);
    s.attribute("class_weights_as_tensor", class_weights_as_tensor).since(3);
    s.attribute("classlabels_strings", classlabels_strings);
    s.attribute("classlabels_int64s", classlabels_int64s);
  }

  AttributeList labels() const { return first_given({classlabels_strings, classlabels_int64s}); }
  LeafVotes votes() const {
    return {class_treeids, class_nodeids, class_ids, first_given({class_weights_as_tensor, class_weights})};
  }

  Status infer(InferContext& ctx) const {
    OPKIT_TRY_ASSIGN(const AttributeList classes,
                     only_given("labels", {classlabels_strings, classlabels_int64s}));
    OPKIT_TRY(check_lists(ctx, votes(), classes.size()));
    return set_labels_and_scores(ctx, classes, classes.size());
  }
};

/// Branches and leaves are listed apart, and known by their positions.
struct TreeEnsemble final {
  static constexpr std::string_view name = "TreeEnsemble";
  static constexpr Domain domain = ml_domain;

  std::int64_t aggregate_function = 1;  ///< An `Aggregate`.
  std::int64_t post_transform = 0;      ///< A `PostTransform`.
  std::int64_t n_targets = 1;
  Ints tree_roots{};
  Ints nodes_featureids{};
  Tensor nodes_splits{};
  Tensor nodes_hitrates{};
  Tensor nodes_modes{};
  Ints nodes_truenodeids{};
  Ints nodes_falsenodeids{};
  Ints nodes_trueleafs{};
  Ints nodes_falseleafs{};
  Ints nodes_missing_value_tracks_true{};
  Tensor membership_values{};  ///< The set of each membership test in turn, with a NaN after it.
  Ints leaf_targetids{};
  Tensor leaf_weights{};

  void describe(Schema& s) {
    s.since(5);
    s.handles_unknown_rank = true;
    const TypeVar t = s.type(floats);
    s.input("X", t);
    s.output("Y", t);
    s.attribute("aggregate_function", aggregate_function);
    s.attribute("post_transform", post_transform);
    s.attribute("n_targets", n_targets);
    s.attribute("tree_roots", tree_roots).required();
    s.attribute("nodes_featureids", nodes_featureids).required();
    s.attribute("nodes_splits", nodes_splits).required();
    s.attribute("nodes_hitrates", nodes_hitrates);
    s.attribute("nodes_modes", nodes_modes).required();
    s.attribute("nodes_truenodeids", nodes_truenodeids).required();
    s.attribute("nodes_falsenodeids", nodes_falsenodeids).required();
    s.attribute("nodes_trueleafs", nodes_trueleafs).required();
    s.attribute("nodes_falseleafs", nodes_falseleafs).required();
    s.attribute("nodes_missing_value_tracks_true", nodes_missing_value_tracks_true);
    s.attribute("membership_values", membership_values);
    s.attribute("leaf_targetids", leaf_targetids).required();
    s.attribute("leaf_weights", leaf_weights).required();
  }

  Status infer(InferContext& ctx) const {
    if (aggregate_function < 0 || aggregate_function > static_cast<int>(Aggregate::max))
      return invalid("attribute aggregate_function is {}, expected 0 to 3", aggregate_function);
    if (post_transform < 0 || post_transform > static_cast<int>(PostTransform::probit))
      return invalid("attribute post_transform is {}, expected 0 to 4", post_transform);
    OPKIT_TRY(expect_numbers({nodes_splits, nodes_modes, membership_values, leaf_weights}));
    OPKIT_TRY(expect_parallel({{"nodes_featureids", nodes_featureids},
                               {"nodes_splits", nodes_splits},
                               {"nodes_modes", nodes_modes},
                               {"nodes_truenodeids", nodes_truenodeids},
                               {"nodes_falsenodeids", nodes_falsenodeids},
                               {"nodes_trueleafs", nodes_trueleafs},
                               {"nodes_falseleafs", nodes_falseleafs},
                               {"nodes_missing_value_tracks_true", nodes_missing_value_tracks_true, true}}));
    OPKIT_TRY(expect_parallel({{"leaf_targetids", leaf_targetids}, {"leaf_weights", leaf_weights}}));
    OPKIT_TRY(expect_rank(ctx, 0, 2));
    OPKIT_TRY(expect_features(ctx, nodes_featureids));
    return ctx.set_shape(0, {*count_rows(ctx), n_targets});
  }
};

using tree_ensembles = registry<TreeEnsembleRegressor, TreeEnsembleClassifier, TreeEnsemble>;

}  // namespace opkit::ops
