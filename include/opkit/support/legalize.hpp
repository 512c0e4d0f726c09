// Rewrites a graph so that a back end takes more of it. The results are the same up to rounding.
//
//   Result<Legalization> done = opkit::legalize<opkit::ops::all>(graph, npu, {.sdk = "2.1"});
//
// A remedy is first tried on a copy of the graph, and then applied to those nodes alone whose whole replacement
// the profile takes. So rules need not be understood, only asked, and a user's predicate works like any other.
// The graph needs `rewrite_traits`, and its copies should share their weights.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "opkit/analysis/analyze.hpp"
#include "opkit/rewrite/convert.hpp"
#include "opkit/support/blockers.hpp"
#include "opkit/support/legalization.hpp"
#include "opkit/support/remedy.hpp"

namespace opkit {
namespace detail::support {

/// That of the default domain.
inline int opset_of(const AnyReport& report) {
  for (const NodeVerdict& verdict : report.nodes()) {
    if (verdict.node->domain.empty() && verdict.node->opset > 0) return verdict.node->opset;
  }
  return onnx_domain.latest_opset;
}

/// The graph's own; then, from the highest, those at which an unsupported op takes its operands otherwise.
inline SmallVector<int> opsets_to_try(const AnyReport& report, bool keeps_opset) {
  const int own = std::max(opset_of(report), keeps_opset ? 0 : oldest_target_opset);
  SmallVector<int> opsets{own};
  for (const NodeVerdict& verdict : keeps_opset ? Span<NodeVerdict>() : report.nodes()) {
    for (const Subject* subject : report.details().outline.node(verdict.node->position).subjects) {
      if (verdict.verdict != Verdict::unsupported || !subject->op || !subject->domain.empty()) continue;
      if (!report.profile().is_listed(subject->name, report.platform())) continue;
      for (const OperandRow& row : subject->op.def->schema().inputs) {
        const int before = row.opsets.since - 1;
        if (before >= oldest_target_opset && before < own && !opsets.contains(before)) opsets.push_back(before);
      }
    }
  }
  std::sort(opsets.begin(), opsets.end(), [](int a, int b) { return a > b; });
  return opsets;
}

/// Clears the choice of each node that has a piece which is unsupported in `after`.
inline void keep_cured(std::vector<bool>& is_chosen, const AnyReport& before, const AnyReport& after,
                       Span<std::int32_t> origins) {
  for (std::int64_t k = 0; k < origins.size(); ++k) {
    if (after.nodes()[k].verdict == Verdict::unsupported)
      is_chosen[to_size(before.nodes()[origins[k]].node->id)] = false;
  }
}

inline std::vector<bool> choose_unsupported(const AnyReport& report) {
  std::vector<bool> is_chosen;
  for (const NodeVerdict& verdict : report.nodes()) {
    is_chosen.resize(std::max(is_chosen.size(), to_size(verdict.node->id) + 1));
    is_chosen[to_size(verdict.node->id)] = verdict.verdict == Verdict::unsupported;
  }
  return is_chosen;
}

/// With more supported nodes, parts may merge into one that a rule on whole parts declines.
inline bool loses_parts(const AnyReport& before, const AnyReport& after) {
  const auto offload = [](const AnyReport& report) {
    const SmallVector<const AnyReport*, 1> reports{&report};
    const Partitioner partitioner(reports);
    return offload_of(partitioner, partitioner.group({.takes_conditional = true})).nodes;
  };
  const std::int64_t gained = offload(after) - offload(before);
  return gained < 0 && gained < after.details().outline.size() - before.details().outline.size();
}

template <class G>
class Legalizer {
 public:
  Legalizer(OpTable ops, const Profile& profile, Platform platform, const LegalizeOptions& options)
      : ops_(ops), profile_(profile), platform_(platform), options_(options) {}

  Result<Legalization> legalize(G& graph) const {
    OPKIT_TRY_ASSIGN(const Candidate original, checked(graph, {}));
    Candidate best = original;
    const int own = opset_of(original.report);
    for (const int opset : opsets_to_try(original.report, options_.keeps_opset)) {
      Result<Candidate> moved = opset == own ? original : converted(original, opset, nullptr);
      if (!moved) continue;
      Candidate candidate = cured(*std::move(moved), opset);
      if (candidate.is_better_than(best) && !loses_parts(original.report, candidate.report))
        best = std::move(candidate);
    }
    if (best.graph != original.graph) graph = *best.graph;
    return Legalization{best.rewritten_nodes, own, opset_of(best.report)};
  }

 private:
  struct Candidate {
    std::shared_ptr<const G> graph;
    AnyReport report;
    std::vector<std::int32_t> origins;  // in the candidate that it was made from
    std::int64_t rewritten_nodes = 0;

    bool is_better_than(const Candidate& other) const {
      return report.count(Verdict::unsupported) < other.report.count(Verdict::unsupported);
    }
  };

  Result<Candidate> checked(G graph, std::vector<std::int32_t> origins) const {
    auto shared = std::make_shared<const G>(std::move(graph));
    OPKIT_TRY_ASSIGN(const AnyModel model, opkit::analyze(ops_, shared, {.limits = options_.limits}));
    OPKIT_TRY_ASSIGN(AnyReport report, opkit::check(model, profile_, platform_));
    return Candidate{std::move(shared), std::move(report), std::move(origins)};
  }

  Result<Candidate> converted(const Candidate& from, int opset, const NodeRewriter* rewriter) const {
    G graph = *from.graph;
    OPKIT_TRY_ASSIGN(
        Conversion conversion,
        opkit::convert(ops_, graph, opset,
                       {.evaluator = options_.evaluator, .rewriter = rewriter, .limits = options_.limits}));
    if (!conversion.is_done()) return unsupported("{}", conversion.blockers.front().reason);
    OPKIT_TRY_ASSIGN(Candidate result, checked(std::move(graph), std::move(conversion.origins)));
    result.rewritten_nodes = from.rewritten_nodes + conversion.rewritten_nodes;
    return result;
  }

  /// Curing a node may cure its neighbours, or let another remedy do so.
  Candidate cured(Candidate candidate, int opset) const {
    constexpr int most_rounds = 3;
    bool has_improved = true;
    for (int round = 0; round < most_rounds && std::exchange(has_improved, false); ++round) {
      for (const Remedy remedy : {Remedy::restate, Remedy::substitute, Remedy::decompose}) {
        Result<Candidate> next = apply(remedy, candidate, opset);
        if (!next || !next->is_better_than(candidate)) continue;
        candidate = *std::move(next);
        has_improved = true;
      }
    }
    return candidate;
  }

  Result<Candidate> apply(Remedy remedy, const Candidate& from, int opset) const {
    std::vector<bool> is_chosen = choose_unsupported(from.report);
    const auto count_chosen = [&] { return std::count(is_chosen.begin(), is_chosen.end(), true); };
    const RemedyRewriter rewriter(remedy, is_chosen, from.report, options_.evaluator);
    if (count_chosen() == 0) return from;
    OPKIT_TRY_ASSIGN(const Candidate trial, converted(from, opset, &rewriter));
    keep_cured(is_chosen, from.report, trial.report, trial.origins);
    if (count_chosen() == 0) return from;
    OPKIT_TRY_ASSIGN(Candidate result, converted(from, opset, &rewriter));
    result.rewritten_nodes = from.rewritten_nodes + count_chosen();  // those that were folded away too
    return result;
  }

  OpTable ops_;
  const Profile& profile_;
  Platform platform_;
  const LegalizeOptions& options_;
};

}  // namespace detail::support

/// For a registry whose table is compiled elsewhere. The graph changes only if fewer nodes are then
/// unsupported.
template <RewritableGraph G>
  requires std::copyable<G>
Result<Legalization> legalize(OpTable ops, G& graph, const Profile& profile, Platform platform = {},
                              const LegalizeOptions& options = {}) {
  return detail::support::Legalizer<G>(ops, profile, platform, options).legalize(graph);
}

template <class Ops, RewritableGraph G>
  requires std::copyable<G>
Result<Legalization> legalize(G& graph, const Profile& profile, Platform platform = {},
                              const LegalizeOptions& options = {}) {
  return legalize(Ops::table(), graph, profile, platform, options);
}

}  // namespace opkit
