// Says of each top-level node whether a back end takes it, and if not, every reason.
//
//   auto report = opkit::check(*model, npu, {.sdk = "2.0", .device = "NPU"});
//   for (const Reason& reason : report->of(node).reasons) print(reason.message);  // group is 4, needs 1
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "opkit/support/examiner.hpp"
#include "opkit/support/rulebook.hpp"

namespace opkit {

struct Reason {
  std::string_view op;
  std::string_view id;            ///< Of the rule, if it has one.
  const Formula* test = nullptr;  ///< Null if the profile does not take the op at all.
  std::string message;
};

inline std::string to_string(const Reason& reason) {
  return reason.id.empty() ? reason.message : format("{}: {}", reason.id, reason.message);
}

/// Its views last as long as a copy of its report.
struct NodeVerdict {
  const SourceNode* node = nullptr;
  Verdict verdict = Verdict::supported;
  std::vector<Reason> reasons{};      ///< Each failed test; or if it is conditional, each undecided one.
  std::string condition{};            ///< If it is conditional: `seq <= 2048`.
  std::vector<Platform> passes_on{};  ///< If it is unsupported: where it is not.
};

namespace detail::support {

/// Judges one subject. A rule's tests do not depend on the platform, so each is asked at most once.
class Judge {
 public:
  Judge(const Outline& outline, Rulebook& book, const Subject& node)
      : book_(book),
        rules_(book.add(node)),
        examiner_(outline, node),
        answers_(std::ssize(rules_.accepting) + std::ssize(rules_.limiting), std::nullopt) {}

  Verdict verdict_on(std::int64_t platform) {
    Verdict verdict = Verdict::unsupported;
    std::int64_t k = 0;
    for (const ScopedRule& scoped : rules_.accepting) {
      if (scoped.in_force[platform]) verdict = std::min(verdict, answer(k, *scoped.rule));
      ++k;
    }
    for (const ScopedRule& scoped : rules_.limiting) {
      if (scoped.in_force[platform] && verdict != Verdict::unsupported)
        verdict = std::max(verdict, answer(k, *scoped.rule));
      ++k;
    }
    return verdict;
  }

  /// Adds a reason for each test that has this verdict on the chosen platform.
  void explain(Verdict verdict, std::vector<Reason>& reasons) {
    explain_accepting(verdict, reasons);
    std::int64_t k = std::ssize(rules_.accepting);
    for (const ScopedRule& scoped : rules_.limiting) {
      if (book_.in_force(scoped) && answer(k, *scoped.rule) == verdict) explain(*scoped.rule, verdict, reasons);
      ++k;
    }
  }

 private:
  Verdict answer(std::int64_t k, const Rule& rule) {
    if (answers_[k]) return *answers_[k];
    const bool wanted = rule.kind != RuleKind::reject;
    Verdict verdict = passes_if(wanted || !rule.tests.empty()).verdict;
    for (const Formula& test : rule.tests) verdict = std::max(verdict, examiner_.ask(test, wanted));
    answers_[k] = verdict;
    return verdict;
  }

  /// Of several ways to be accepted, the nearest is explained.
  void explain_accepting(Verdict verdict, std::vector<Reason>& reasons) {
    std::optional<std::vector<Reason>> nearest;
    std::int64_t k = 0;
    for (const ScopedRule& scoped : rules_.accepting) {
      const Verdict found = answer(k++, *scoped.rule);
      if (!book_.in_force(scoped) || found > verdict) continue;
      if (found < verdict) return;
      std::vector<Reason> own;
      explain(*scoped.rule, verdict, own);
      if (!nearest || own.size() < nearest->size()) nearest = std::move(own);
    }
    if (nearest) {
      reasons.insert(reasons.end(), nearest->begin(), nearest->end());
    } else {
      const std::string where = rules_.accepting.empty() ? "" : format(" for {}", book_.platforms().chosen());
      reasons.push_back({rules_.op, book_.listing_id(), nullptr, "the profile does not list this op" + where});
    }
  }

  void explain(const Rule& rule, Verdict verdict, std::vector<Reason>& reasons) const {
    if (rule.tests.empty()) reasons.push_back({rules_.op, rule.id, nullptr, "the profile rejects this op"});
    for (const Formula& test : rule.tests) {
      Finding finding = examiner_.explain(test, rule.kind != RuleKind::reject);
      if (finding.verdict == verdict) reasons.push_back({rules_.op, rule.id, &test, std::move(finding.text)});
    }
  }

  const Rulebook& book_;
  const OpRules& rules_;
  Examiner examiner_;
  SmallVector<std::optional<Verdict>, 32> answers_;  // the accepting rules', then the limiting ones'
};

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
