#include "support/substitution.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "compiled/compiled.hpp"
#include "opkit/analysis/input_sizes.hpp"

namespace opkit::test {
namespace {

constexpr int draws = 8;

/// Each symbol's value in the graph as it was written.
using Sizes = std::map<std::string, std::int64_t>;

/// Axes of one size get one symbol, so that most draws keep the graph valid.
Sizes generalize(Graph& graph) {
  Sizes written;
  for (const std::string& input : graph.inputs) {
    DeclaredType& type = graph.value(input).type;
    if (!type.shape || type.container != Container::tensor) continue;
    for (DeclaredDim& dim : *type.shape) {
      if (dim.size < 0) continue;
      const std::string name = format("was{}", dim.size);
      written[name] = dim.size;
      dim = name;
    }
  }
  return written;
}

/// A symbol keeps its size half of the time. Nothing if an axis comes out negative.
std::optional<AnalysisOptions> draw_shapes(const AnyModel& symbolic, const Sizes& written,
                                           std::mt19937& random) {
  constexpr std::array<std::int64_t, 8> others{0, 0, 1, 1, 2, 3, 6, 17};
  Sizes drawn;
  const auto size_of_symbol = [&](Dim symbol) -> std::optional<std::int64_t> {
    const std::string name = to_string(symbol);
    const bool keeps = random() % 2 == 0 && written.contains(name);
    return drawn.try_emplace(name, keeps ? written.at(name) : others[random() % others.size()]).first->second;
  };
  AnalysisOptions options;
  for (const Value* input : symbolic.inputs()) {
    if (!input->type.is_tensor() || !input->type.has_rank) continue;
    Ints shape;
    for (const Dim dim : input->type.dims) shape.push_back(evaluate(dim, size_of_symbol).value_or(-1));
    if (!checked_element_count(shape)) return std::nullopt;
    options.shapes.push_back({std::string(input->name), shape});
  }
  return options;
}

bool agree(Span<Dim> symbolic, Span<Dim> concrete, const InputSizes& sizes) {
  return std::equal(
      symbolic.begin(), symbolic.end(), concrete.begin(), concrete.end(), [&](Dim claim, Dim truth) {
        return !truth.is_known() || sizes.value_of(claim).value_or(truth.value()) == truth.value();
      });
}

Status compare(const Value& symbolic, const Value& concrete, const InputSizes& sizes) {
  const bool have_ranks = symbolic.type.has_rank && concrete.type.has_rank;
  if (symbolic.type.dtype != concrete.type.dtype ||
      (have_ranks && !agree(symbolic.type.dims, concrete.type.dims, sizes)))
    return invalid("an output is {}, but symbolically {}", concrete.type, symbolic.type);
  if (symbolic.contents.empty() || concrete.contents.empty() || !is_integral(concrete.type.dtype)) return {};
  if (agree(*dims_of(symbolic), *dims_of(concrete), sizes)) return {};
  return invalid("an output holds {}, but symbolically {}", *dims_of(concrete), *dims_of(symbolic));
}

Status compare(const AnyModel& symbolic, const AnyModel& concrete) {
  InputSizes sizes;
  for (std::int64_t k = 0; k < symbolic.inputs().size(); ++k) {
    if (const auto shape = concrete.inputs()[k]->type.static_shape()) sizes.add(*symbolic.inputs()[k], *shape);
  }
  for (const ModelCondition& entry : symbolic.conditions()) {
    if (!sizes.breaks(entry)) continue;
    return entry.is_assumed ? Status() : invalid("it is valid, though {}", sizes.complaint(entry));
  }
  for (std::int64_t k = 0; k < symbolic.outputs().size(); ++k)
    OPKIT_TRY(compare(*symbolic.outputs()[k], *concrete.outputs()[k], sizes));
  return {};
}

}  // namespace

Status expect_substitution_holds(const Graph& graph) {
  const auto general = std::make_shared<Graph>(graph);
  const Sizes written = generalize(*general);
  const Result<compiled::Model> symbolic = compiled::analyze(general);
  // Some old forms of ops can be read only if sizes are known.
  if (symbolic.status().is(ErrorCode::unsupported)) return {};
  OPKIT_TRY(symbolic.status().within("with symbols for its sizes"));

  std::mt19937 random(static_cast<unsigned>(graph.nodes.size() + written.size()));
  for (int draw = 0; draw < draws; ++draw) {
    const std::optional<AnalysisOptions> options = draw_shapes(*symbolic, written, random);
    if (!options) continue;
    const Result<compiled::Model> concrete = compiled::analyze(general, *options);
    if (!concrete) continue;
    std::string shapes = "for inputs of";
    for (const auto& fixed : options->shapes) shapes += format(" {}", fixed.shape);
    OPKIT_TRY(compare(*symbolic, *concrete).within(shapes));
  }
  return {};
}

}  // namespace opkit::test
