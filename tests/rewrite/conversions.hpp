// One-line checks of opset conversion on models in the notation of `support/notation.hpp`.
#pragma once

#include <doctest/doctest.h>

#include <climits>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "compiled/compiled.hpp"
#include "compiled/convert.hpp"
#include "opkit/io/serialize_onnx.hpp"
#include "support/contains.hpp"
#include "support/difference.hpp"
#include "support/notation.hpp"

namespace opkit::test::conversions {

/// `Transpose Softmax Transpose`.
inline std::string ops_of(const Graph& graph) {
  std::string names;
  for (const Graph::Node& node : graph.nodes) names += (names.empty() ? "" : " ") + node.op;
  return names;
}

inline std::string refusal_of(const Result<Conversion>& outcome) {
  std::string text(outcome.status().message());
  if (!outcome) return text;
  for (const Blocker& blocker : outcome->blockers) text += blocker.node + ": " + blocker.reason + "\n";
  return text;
}

inline Graph converted(Graph graph, int opset, const ConvertOptions& options = {}) {
  CHECK(refusal_of(compiled::convert(graph, opset, options)) == std::string());
  return graph;
}

/// Inputs without a literal are random, and have `free_size` on each axis that is not fixed.
inline Result<std::vector<Data>> results_of(const Graph& graph, std::vector<Data> feeds,
                                            std::int64_t free_size) {
  OPKIT_TRY_ASSIGN(const compiled::Model model,
                   compiled::analyze(std::make_shared<Graph>(graph), {.assumes_nothing = true}));
  feeds.resize(to_size(model.inputs().size()));
  for (std::size_t k = 0; k < feeds.size(); ++k) {
    const Type& type = model.inputs()[static_cast<std::int64_t>(k)]->type;
    Ints shape;
    for (const Dim dim : type.dims) shape.push_back(dim.known().value_or(free_size));
    if (feeds[k].is_none()) feeds[k] = random_tensor(type.dtype, shape, static_cast<unsigned>(k));
  }
  OPKIT_TRY_ASSIGN(const Program program, compiled::compile(model, {}, compiled::reference_kernels()));
  return program.runner().run(feeds);
}

/// Running a graph validates each of its nodes at the opset that it states.
inline void check_same_results(const Graph& before, const Graph& after, const std::vector<Data>& feeds = {},
                               Span<std::int64_t> free_sizes = {5}) {
  for (const std::int64_t size : free_sizes) {
    const auto want = results_of(before, feeds, size);
    const auto got = results_of(after, feeds, size);
    CHECK(std::string(want.status().message()) == std::string());
    CHECK(std::string(got.status().message()) == std::string());
    if (want && got) CHECK(difference(*got, *want, {1e-4, 1e-5}) == std::string());
  }
}

/// With its literals as initializers, the model becomes `ops`, if given, and computes the same.
inline void check_converts(std::string_view text, int opset, std::string_view ops = {},
                           Span<std::int64_t> free_sizes = {5}) {
  INFO(std::string(text), " to opset ", opset);
  const Graph before = parse_graph(text);
  const Graph after = converted(before, opset);
  if (!ops.empty()) CHECK(ops_of(after) == std::string(ops));
  check_same_results(before, after, {}, free_sizes);
}

/// The same, and also with its literals fed at run time.
inline void check_converts_fed(std::string_view text, int opset, Span<std::int64_t> free_sizes = {5}) {
  check_converts(text, opset, {}, free_sizes);
  INFO(std::string(text), " with its literals fed, to opset ", opset);
  const WrittenModel before = parse_model(text, INT_MAX);
  check_same_results(before.graph, converted(before.graph, opset), before.feeds, free_sizes);
}

inline void check_refused(std::string_view text, int opset, std::string_view reason) {
  Graph graph = parse_graph(text);
  const std::vector<std::byte> before = *serialize_onnx(graph);
  check_contains(refusal_of(compiled::convert(graph, opset)), reason);
  CHECK((*serialize_onnx(graph) == before));
}

}  // namespace opkit::test::conversions
