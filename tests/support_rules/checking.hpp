// Checks models that are written in the tests' notation.
#pragma once

#include <doctest/doctest.h>

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "compiled/compiled.hpp"
#include "opkit/support/check.hpp"
#include "opkit/support/parse_profile.hpp"
#include "support/contains.hpp"
#include "support/notation.hpp"

namespace opkit::test {

template <class T>
T must(Result<T> result) {
  REQUIRE_MESSAGE(result.ok(), std::string(result.status().message()));
  return *std::move(result);
}

inline Profile profile_of(std::string_view text) { return must(parse_profile(text, compiled::all_ops())); }

/// Invalid nodes are let through, since some rules reject nothing else.
struct Analyzed {
  explicit Analyzed(Graph written)
      : graph(std::make_shared<const Graph>(std::move(written))),
        model(must(compiled::analyze(graph, {.collects_faults = true}))) {}
  explicit Analyzed(std::string_view text) : Analyzed(parse_graph(text)) {}

  Report<Graph> check(const Profile& profile, Platform platform = {}) const {
    return must(opkit::check(model, profile, platform));
  }

  std::shared_ptr<const Graph> graph;
  compiled::Model model;
};

/// Of the last node: its reasons, or `if` and its condition; nothing if it is supported.
inline std::string objections(const Profile& profile, std::string_view model, Platform platform = {}) {
  const Report<Graph> report = Analyzed(model).check(profile, platform);
  const NodeVerdict& node = report.nodes().back();
  if (node.verdict == Verdict::conditional) return "if " + node.condition;
  CHECK(node.reasons.empty() == (node.verdict == Verdict::supported));
  std::string text;
  for (const Reason& reason : node.reasons) text += (text.empty() ? "" : " | ") + to_string(reason);
  return text;
}

}  // namespace opkit::test
