// What opkit does to a graph besides running it. Each may refuse, but must not change the results.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "compiled/convert.hpp"
#include "compiled/support.hpp"
#include "fuzz/profiles.hpp"
#include "fuzz/sample.hpp"
#include "opkit/io/parse_onnx.hpp"
#include "opkit/io/serialize_onnx.hpp"
#include "opkit/support/extract.hpp"

namespace opkit::test {

/// The graph may be invalid. If `want` is an error, a transform need only end.
struct Original {
  const Graph& graph;
  Span<Data> inputs;
  const Outcome& want;

  bool has(std::string_view op) const {
    return std::any_of(graph.nodes.begin(), graph.nodes.end(),
                       [&](const Graph::Node& node) { return node.op == op; });
  }

  Status check_results_of(const Graph& transformed) const {
    // A transform may leave a quantized convolution to floats, where Winograd's rounding would decide ties.
    const Outcome got =
        run_graph(transformed, inputs, {},
                  has("QuantizeLinear") ? compiled::reference_kernels() : compiled::all_kernels());
    return is_known_refusal(got.status()) ? Status() : expect_alike(got, want, along_a_chain);
  }

  /// A rank that a transform lost, or a pool that has become a Conv, on an image too short for one window.
  bool is_known_refusal(const Status& status) const {
    if (status.is(ErrorCode::unsupported) && status.message().ends_with("is not known")) return true;
    return (has("AveragePool") || has("LpPool")) &&
           status.message().find("is too short for a window") != std::string_view::npos;
  }
};

inline bool are_written_alike(const Graph& a, const Graph& b) {
  const auto first = serialize_onnx(a);
  const auto second = serialize_onnx(b);
  return first && second ? *first == *second : first.ok() == second.ok();
}

inline Status check_reread(const Original& original, Dice&) {
  Result<std::vector<std::byte>> file = serialize_onnx(original.graph);
  if (!file) return expect_alike(file.status(), original.want).within("writing");
  const Result<Graph> graph = parse_onnx(*std::move(file));
  if (!graph) return expect_alike(graph.status(), original.want).within("reading");
  if (!are_written_alike(*graph, original.graph)) return invalid("reading and writing changed the file");
  return original.check_results_of(*graph).within("read again");
}

/// A second conversion starts from an old opset, which most models do not have.
inline Status check_converted(const Original& original, Dice& dice) {
  static constexpr std::string_view expanded[] = {"com.microsoft"};
  Graph graph = original.graph;
  std::string route = "converted";
  for (int attempts = 0, conversions = 0; attempts < 4 && conversions < 2; ++attempts) {
    const int opset =
        oldest_target_opset + static_cast<int>(dice.below(onnx_domain.latest_opset + 1 - oldest_target_opset));
    const Graph before = graph;
    const Result<Conversion> outcome = compiled::convert(
        graph, opset,
        {.expanded_domains = Span<std::string_view>::of(expanded, dice.below(2)), .limits = modest_limits});
    if (!outcome || !outcome->is_done()) {
      if (!are_written_alike(graph, before))
        return invalid("{}: a refusal of opset {} changed the graph", route, opset);
      continue;
    }
    ++conversions;
    route += format(" to {}", opset);
    OPKIT_TRY(original.check_results_of(graph).within(route));
  }
  return {};
}

inline Status check_legalized(const Original& original, Dice& dice) {
  const Profile profile = random_profile(original.graph, dice);
  const auto count_unsupported = [&](const Graph& graph) -> Result<std::int64_t> {
    OPKIT_TRY_ASSIGN(const auto model, analyze_copy(graph));
    OPKIT_TRY_ASSIGN(const auto report, compiled::check(model, profile));
    return report.count(Verdict::unsupported);
  };
  Graph graph = original.graph;
  const Result<Legalization> done =
      compiled::legalize(graph, profile, {}, {.keeps_opset = dice.one_in(3), .limits = modest_limits});
  if (are_written_alike(graph, original.graph)) return {};
  OPKIT_TRY(done.status().within("a failed legalization changed the graph"));
  OPKIT_TRY_ASSIGN(const std::int64_t before, count_unsupported(original.graph));
  OPKIT_TRY_ASSIGN(const std::int64_t after, count_unsupported(graph));
  if (after >= before) return invalid("legalizing left {} unsupported nodes of {}", after, before);
  return original.check_results_of(graph).within(format("legalized for {}", profile.name));
}

/// Runs each step as a model of its own.
inline Outcome run_steps(const Graph& graph, const compiled::Model& model, const compiled::Partitioning& parts,
                         Span<Data> inputs) {
  std::map<std::string_view, Data> known;
  for (const Graph::Value& value : graph.values()) {
    if (value.initializer) known[value.name] = *value.initializer;
  }
  for (std::int64_t k = 0; k < inputs.size(); ++k) known[model.inputs()[k]->name] = inputs[k];
  const auto look_up = [&](const auto& names) -> Outcome {
    std::vector<Data> values;
    for (const std::string_view name : names) {
      if (!known.contains(name)) return invalid("no earlier step gives \"{}\"", name);
      values.push_back(known[name]);
    }
    return values;
  };
  for (const Part<Graph>& step : parts.steps) {
    OPKIT_TRY_ASSIGN(const std::vector<Data> feeds, look_up(step.inputs));
    if (step.outputs.empty()) continue;
    OPKIT_TRY_ASSIGN(const std::vector<Data> results, run_graph(extract(graph, model, step), feeds));
    for (std::size_t k = 0; k < results.size(); ++k) known[step.outputs[k]] = results[k];
  }
  return look_up(graph.outputs);
}

inline Status check_partitioned(const Original& original, Dice& dice) {
  const auto graph = std::make_shared<const Graph>(original.graph);
  const Result<compiled::Model> model = compiled::analyze(graph);
  if (!model) return {};
  OPKIT_TRY_ASSIGN(const auto first, compiled::check(*model, random_profile(*graph, dice)));
  OPKIT_TRY_ASSIGN(const auto second, compiled::check(*model, random_profile(*graph, dice)));
  SmallVector<const AnyReport*> reports{&first};
  if (dice.one_in(3)) reports.push_back(&second);
  const compiled::Partitioning parts =
      compiled::partition(*model, reports, {.takes_conditional = dice.one_in(2)});

  std::int64_t owned = 0;
  for (const Part<Graph>& step : parts.steps) {
    owned += std::ssize(step.nodes) - std::ssize(step.repeated);
  }
  if (owned != std::ssize(graph->nodes))
    return invalid("the steps own {} nodes of {}", owned, graph->nodes.size());

  // An extracted graph has no way to state Glow's quantized types.
  if (has_glow_op(*model)) return {};

  // The steps' types are those of analysis, so they rest on its conditions.
  if (!original.want ||
      !Sample(*model, {original.inputs.begin(), original.inputs.end()}).meets_conditions(*model))
    return {};
  return expect_alike(run_steps(*graph, *model, parts, original.inputs), original.want, along_a_chain)
      .within(format("in {} steps for {}", parts.steps.size(), first.profile().name));
}

using Transform = Status (*)(const Original&, Dice&);

inline constexpr Transform transforms[] = {check_reread, check_converted, check_converted, check_legalized,
                                           check_partitioned};

}  // namespace opkit::test
