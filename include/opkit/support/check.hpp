// Says of each top-level node whether a back end takes it, and if not, every reason.
//
//   auto report = opkit::check(*model, npu, {.sdk = "2.0", .device = "NPU"});
//   for (const Reason& reason : report->of(node).reasons) print(reason.message);  // group is 4, needs 1
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "opkit/support/judge.hpp"

namespace opkit {

/// Its views last as long as a copy of its report.
struct NodeVerdict {
  const SourceNode* node = nullptr;
  Verdict verdict = Verdict::supported;
  std::vector<Reason> reasons{};      ///< Each failed test; or if it is conditional, each undecided one.
  std::string condition{};            ///< If it is conditional: `seq <= 2048`.
  std::vector<Platform> passes_on{};  ///< If it is unsupported: where it is not.
};

namespace detail::support {

struct Checked {
  Checked(const AnyModel& model, const Profile& profile)
      : outline(model, profile.has_quantized_units), book(profile) {}

  Status check(Platform platform) {
    OPKIT_TRY(book.open(platform));
    verdicts.reserve(to_size(outline.nodes().size()));
    for (const OutlineNode& node : outline.nodes()) verdicts.push_back(judge(node));
    share_verdicts_of_units();
    return {};
  }

  Outline outline;
  Rulebook book;
  std::vector<NodeVerdict> verdicts;  // by position

 private:
  NodeVerdict judge(const OutlineNode& node) {
    NodeVerdict result{node.source};
    if (node.role != Role::computes) return result;
    const Platforms& platforms = book.platforms();
    judges_.clear();
    for (const Subject* subject : node.subjects) judges_.emplace_back(outline, book, *subject);
    result.verdict = verdict_on(platforms.chosen_index());
    if (result.verdict == Verdict::supported) return result;

    for (Judge& one : judges_) one.explain(result.verdict, result.reasons);
    if (result.verdict == Verdict::conditional) {
      std::vector<std::string> conditions;
      for (const Reason& reason : result.reasons) add_once(conditions, reason.message);
      result.condition = joined(conditions, " and ");
      return result;
    }
    for (std::int64_t k = 0; k < platforms.all().size(); ++k) {
      if (verdict_on(k) != Verdict::unsupported) result.passes_on.push_back(platforms.all()[k]);
    }
    return result;
  }

  Verdict verdict_on(std::int64_t platform) {
    Verdict verdict = Verdict::supported;
    for (Judge& one : judges_) verdict = std::max(verdict, one.verdict_on(platform));
    return verdict;
  }

  /// A DequantizeLinear that several units share has the best of their verdicts.
  void share_verdicts_of_units() {
    std::vector<bool> is_settled(verdicts.size());
    for (const OutlineNode& node : outline.nodes()) {
      const auto share = [&](Position member) {
        const NodeVerdict& unit = verdicts[to_size(node.unit)];
        NodeVerdict& own = verdicts[to_size(member)];
        if (outline.node(member).role == Role::computes ||
            (is_settled[to_size(member)] && own.verdict <= unit.verdict))
          return;
        is_settled[to_size(member)] = true;
        own = unit;
        own.node = outline.node(member).source;
      };
      std::for_each(node.dequantizers.begin(), node.dequantizers.end(), share);
      std::for_each(node.quantizers.begin(), node.quantizers.end(), share);
    }
  }

  std::vector<Judge> judges_;  // of the node at hand
};

}  // namespace detail::support

/// The part of a report that does not depend on the graph's type. Copies share everything, and keep the model.
class AnyReport {
 public:
  explicit AnyReport(std::shared_ptr<const detail::support::Checked> checked) : checked_(std::move(checked)) {}

  /// In the order in which the graph lists its nodes.
  Span<NodeVerdict> nodes() const { return checked_->verdicts; }
  const Profile& profile() const { return checked_->book.profile(); }
  const Platform& platform() const { return checked_->book.platforms().chosen(); }

  std::int64_t count(Verdict verdict) const {
    return std::count_if(nodes().begin(), nodes().end(),
                         [&](const NodeVerdict& node) { return node.verdict == verdict; });
  }

  const detail::support::Checked& details() const { return *checked_; }

 private:
  std::shared_ptr<const detail::support::Checked> checked_;
};

template <class G>
class Report : public AnyReport {
 public:
  Report(AnyReport report, GraphModel<G> model) : AnyReport(std::move(report)), model_(std::move(model)) {
    for (std::int64_t k = 0; k < nodes().size(); ++k) index_.insert(hash_of(handle(nodes()[k])), to_size(k));
  }

  NodeHandle<G> handle(const NodeVerdict& verdict) const { return model_.handle(*verdict.node); }

  /// `node` is one of the graph's top-level nodes.
  const NodeVerdict& of(const NodeHandle<G>& node) const {
    const NodeVerdict* all = nodes().data();
    return all[index_.find(hash_of(node), [&](std::size_t k) { return handle(all[k]) == node; }).value()];
  }

 private:
  GraphModel<G> model_;
  HashIndex index_;
};

/// Fails on a version or device that the profile does not know, and lists those that it does.
inline Result<AnyReport> check(const AnyModel& model, const Profile& profile, Platform platform = {}) {
  auto checked = std::make_shared<detail::support::Checked>(model, profile);
  OPKIT_TRY(checked->check(platform));
  return AnyReport(std::move(checked));
}

template <class G>
Result<Report<G>> check(const GraphModel<G>& model, const Profile& profile, Platform platform = {}) {
  OPKIT_TRY_ASSIGN(AnyReport report, opkit::check(static_cast<const AnyModel&>(model), profile, platform));
  return Report<G>(std::move(report), model);
}

}  // namespace opkit
