// Makes a `Forest` of the lists of a tree ensemble op, whose rule has checked their lengths.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "opkit/core/hash_index.hpp"
#include "opkit/cpu/reference/forest.hpp"

namespace opkit::inline OPKIT_FLAGS::cpu {

inline bool is_flag_set(const Ints& flags, std::int64_t k) { return k < flags.size() && flags[k] != 0; }

/// Finds the position of a node from its ids.
class NodeIds {
 public:
  explicit NodeIds(const ops::NodeListOp& op) : op_(op) {}

  Status add(std::int64_t position) {
    const std::int64_t tree = op_.nodes_treeids[position];
    const std::int64_t node = op_.nodes_nodeids[position];
    if (search(tree, node)) return invalid("tree {} has two nodes {}", tree, node);
    index_.insert(hash(tree, node), to_size(position));
    return {};
  }

  Result<std::int64_t> find(std::int64_t tree, std::int64_t node) const {
    const std::optional<std::size_t> position = search(tree, node);
    if (!position) return invalid("tree {} has no node {}", tree, node);
    return static_cast<std::int64_t>(*position);
  }

 private:
  static std::size_t hash(std::int64_t tree, std::int64_t node) {
    constexpr std::size_t prime = 1000003;
    return hash_of(tree) * prime + hash_of(node);
  }

  std::optional<std::size_t> search(std::int64_t tree, std::int64_t node) const {
    return index_.find(hash(tree, node), [&](std::size_t k) {
      const auto position = static_cast<std::int64_t>(k);
      return op_.nodes_treeids[position] == tree && op_.nodes_nodeids[position] == node;
    });
  }

  const ops::NodeListOp& op_;
  HashIndex index_;
};

inline Result<Forest::Branch> read_branch(const ops::NodeListOp& op, const NodeIds& ids, std::int64_t k) {
  static constexpr std::array<std::string_view, 6> tests{"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                         "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
  const std::string& mode = op.nodes_modes[to_size(k)];
  const auto* test = std::find(tests.begin(), tests.end(), mode);
  if (test == tests.end())
    return invalid("a node has the mode \"{}\", expected LEAF or one of {}", mode, tests);
  OPKIT_TRY_ASSIGN(const std::int64_t if_true, ids.find(op.nodes_treeids[k], op.nodes_truenodeids[k]));
  OPKIT_TRY_ASSIGN(const std::int64_t if_false, ids.find(op.nodes_treeids[k], op.nodes_falsenodeids[k]));
  return Forest::Branch{static_cast<Forest::Test>(test - tests.begin()),
                        op.nodes_featureids[k],
                        op.thresholds().real(k),
                        if_true,
                        if_false,
                        is_flag_set(op.nodes_missing_value_tracks_true, k)};
}

/// The root of a tree is the first of its nodes that none leads to.
inline Result<Forest> read_forest(const ops::NodeListOp& op, const ops::LeafVotes& listed,
                                  std::int64_t columns) {
  const std::int64_t count = op.nodes_treeids.size();
  NodeIds ids(op);
  for (std::int64_t k = 0; k < count; ++k) OPKIT_TRY(ids.add(k));

  Forest forest(count);
  std::vector<bool> is_child(to_size(count));
  for (std::int64_t k = 0; k < count; ++k) {
    if (op.nodes_modes[to_size(k)] == "LEAF") continue;
    OPKIT_TRY_ASSIGN(const Forest::Branch branch, read_branch(op, ids, k));
    OPKIT_TRY(forest.set_branch(k, branch));
    is_child[to_size(branch.if_true)] = is_child[to_size(branch.if_false)] = true;
  }
  HashIndex rooted_trees;
  for (std::int64_t k = 0; k < count; ++k) {
    const std::int64_t tree = op.nodes_treeids[k];
    const auto is_its_root = [&](std::size_t root) {
      return op.nodes_treeids[static_cast<std::int64_t>(root)] == tree;
    };
    if (is_child[to_size(k)] || rooted_trees.find(hash_of(tree), is_its_root)) continue;
    rooted_trees.insert(hash_of(tree), to_size(k));
    forest.add_root(k);
  }

  std::vector<Forest::Vote> votes;
  for (std::int64_t k = 0; k < listed.columns.size(); ++k) {
    OPKIT_TRY_ASSIGN(const std::int64_t leaf, ids.find(listed.tree_ids[k], listed.node_ids[k]));
    votes.push_back({leaf, listed.columns[k], listed.weights.real(k)});
  }
  OPKIT_TRY(forest.finish(votes, columns));
  return forest;
}

/// Reads the set that starts at `next`, and moves past the NaN that ends it.
inline Result<std::vector<double>> read_members(const ops::AttributeList& sets, std::int64_t& next) {
  if (next >= sets.size()) return invalid("attribute membership_values has fewer sets than there are tests");
  std::vector<double> members;
  for (; next < sets.size() && !is_nan(sets.real(next)); ++next) members.push_back(sets.real(next));
  ++next;
  return members;
}

/// The leaves come after the branches.
inline Result<Forest> read_forest(const ops::TreeEnsemble& op) {
  const std::int64_t branches = op.nodes_featureids.size();
  const std::int64_t leaves = op.leaf_targetids.size();
  const auto locate = [&](std::int64_t index, bool is_leaf) -> Result<std::int64_t> {
    if (index < 0 || index >= (is_leaf ? leaves : branches))
      return invalid("there is no {} {}", is_leaf ? "leaf" : "node", index);
    return is_leaf ? branches + index : index;
  };

  Forest forest(branches + leaves);
  std::int64_t next_member = 0;
  for (std::int64_t k = 0; k < branches; ++k) {
    const std::int64_t mode = truncate_to_integer(read_real(op.nodes_modes, k));
    if (mode < 0 || mode > static_cast<int>(Forest::Test::member))
      return invalid("a node has the mode {}, expected 0 to 6", mode);
    const auto test = static_cast<Forest::Test>(mode);
    std::vector<double> members;
    if (test == Forest::Test::member) {
      OPKIT_TRY_ASSIGN(members, read_members(op.membership_values, next_member));
    }
    OPKIT_TRY_ASSIGN(const std::int64_t if_true, locate(op.nodes_truenodeids[k], op.nodes_trueleafs[k] != 0));
    OPKIT_TRY_ASSIGN(const std::int64_t if_false,
                     locate(op.nodes_falsenodeids[k], op.nodes_falseleafs[k] != 0));
    OPKIT_TRY(forest.set_branch(k, {test, op.nodes_featureids[k], read_real(op.nodes_splits, k), if_true,
                                    if_false, is_flag_set(op.nodes_missing_value_tracks_true, k), members}));
  }
  for (const std::int64_t root : op.tree_roots) {
    OPKIT_TRY(locate(root, false).status());
    forest.add_root(root);
  }
  std::vector<Forest::Vote> votes;
  for (std::int64_t k = 0; k < leaves; ++k)
    votes.push_back({branches + k, op.leaf_targetids[k], read_real(op.leaf_weights, k)});
  OPKIT_TRY(forest.finish(votes, op.n_targets));
  return forest;
}

}  // namespace opkit::inline OPKIT_FLAGS::cpu
