#include <string>

#include "support/checks.hpp"

namespace opkit::test {
namespace {

/// A test of feature 0 against 1, and a second tree that is one leaf.
std::string stump(const std::string& mode, const std::string& if_true = "1") {
  return R"(nodes_treeids=[0, 0, 0, 1], nodes_nodeids=[0, 1, 2, 0], nodes_featureids=[0, 0, 0, 0],
            nodes_values=[1.0, 0, 0, 0], nodes_falsenodeids=[2, 0, 0, 0], nodes_truenodeids=[)" +
         if_true + R"(, 0, 0, 0], nodes_modes=["BRANCH_)" + mode + R"(", "LEAF", "LEAF", "LEAF"], )";
}

std::string regressor(const std::string& attributes, const std::string& input) {
  return "ai.onnx.ml.TreeEnsembleRegressor@3<" + attributes +
         "target_treeids=[0, 0, 1], target_nodeids=[1, 2, 0], target_ids=[0, 0, 0], target_weights=[1.0, 0, "
         "4]>(" +
         input + ")";
}

TEST_CASE("Each kind of test in a tree") {
  const std::string x = "f32[4, 1]{0, 1, 2, nan}";
  check_run(regressor(stump("LEQ"), x), "f32[4, 1]{5, 5, 4, 4}");
  check_run(regressor(stump("LT"), x), "f32[4, 1]{5, 4, 4, 4}");
  check_run(regressor(stump("GTE"), x), "f32[4, 1]{4, 5, 5, 4}");
  check_run(regressor(stump("GT"), "i64[3, 1]{0..}"), "f32[3, 1]{4, 4, 5}");
  check_run(regressor(stump("EQ"), x), "f32[4, 1]{4, 5, 4, 4}");
  check_run(regressor(stump("NEQ"), x), "f32[4, 1]{5, 4, 5, 5}");
  check_run(regressor(stump("GT") + "nodes_missing_value_tracks_true=[1, 0, 0, 0], ", x),
            "f32[4, 1]{4, 4, 5, 5}");
}

TEST_CASE("TreeEnsembleRegressor") {
  check_types(regressor(stump("LT"), "f64[n, 3]"), "f32[n, 1]");
  check_run(regressor(stump("LT") + R"(aggregate_function="AVERAGE", base_values=[10.0], )", "f32[1]{0}"),
            "f32[1, 1]{12.5}");
  check_run(regressor(stump("LT") + R"(aggregate_function="MIN", n_targets=2, )", "f32[1]{0}"),
            "f32[1, 2]{1, 0}");
  check_run(regressor(stump("LT"), "f32[0, 1]{}"), "f32[0, 1]{}");
  check_tuned(regressor(stump("LT") + R"(aggregate_function="MAX", )", "f32[1000, 2]"));
  check_error(regressor(stump("LT", "0"), "f32[1]"), "a tree has a cycle");
  check_error(regressor(stump("LT", "5"), "f32[1]"), "tree 0 has no node 5");
  check_error(regressor(stump("ODD"), "f32[1]"), "the mode \"BRANCH_ODD\"");
  check_error(regressor(stump("LT"), "f32[1, 0]"), "a node tests feature 0, and the input is f32[1, 0]");
  check_error(regressor(stump("LT") + "n_targets=0, ", "f32[1]"), "a leaf adds to score 0");
}

TEST_CASE("TreeEnsembleClassifier") {
  const std::string op =
      "ai.onnx.ml.TreeEnsembleClassifier@1<" + stump("LT") + "class_treeids=[0, 0], class_nodeids=[1, 2], ";
  const std::string x = ">(f32[2, 1]{0, 2})*2";
  check_run(op + R"(classlabels_strings=["a", "b", "c"], class_ids=[2, 1], class_weights=[1.0, 2])" + x,
            R"(string[2]{"c", "b"}; f32[2, 3]{0, 0, 1, 0, 2, 0})");
  const std::string binary = op + "classlabels_int64s=[5, 6], class_ids=[0, 0], ";
  check_run(binary + "class_weights=[0.25, 0.75]" + x, "i64[2]{5, 6}; f32[2, 2]{0.75, 0.25, 0.25, 0.75}");
  check_run(binary + R"(class_weights=[1.0, -1], post_transform="LOGISTIC")" + x,
            "i64[2]{6, 5}; f32[2, 2]{0.268941, 0.731059, 0.731059, 0.268941}");
}

TEST_CASE("TreeEnsemble") {
  const std::string op =
      R"(ai.onnx.ml.TreeEnsemble<n_targets=2, nodes_featureids=[0, 0], nodes_splits=f32[2]{0, 2},
      nodes_modes=u8[2]{6, 1}, membership_values=f32[3]{1, 3, nan}, nodes_truenodeids=[1, 0], nodes_trueleafs=[0, 1],
      nodes_falsenodeids=[2, 1], nodes_falseleafs=[1, 1], leaf_targetids=[0, 1, 1], leaf_weights=f32[3]{5, 6, 7}, )";
  check_run(op + "tree_roots=[0]>(f64[3, 1]{1, 2, 3})", "f64[3, 2]{5, 0, 0, 7, 0, 6}");
  check_run(op + "tree_roots=[0, 1]>(f16[1, 1]{1})", "f16[1, 2]{10, 0}");
  check_error(op + "tree_roots=[2]>(f32[1, 1])", "there is no node 2");
  check_error(op + "tree_roots=[0], post_transform=5>(f32[1, 1])", "expected 0 to 4");
}

}  // namespace
}  // namespace opkit::test
