// Puts the rules of a profile to one op, for a verdict on each platform and the reasons for it.
#pragma once

#include <algorithm>
#include <cstdint>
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

}  // namespace detail::support

}  // namespace opkit
