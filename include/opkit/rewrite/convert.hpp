// Converts a graph, in place, to another opset of ONNX's default domain.
//
//   Result<Conversion> outcome = opkit::convert<opkit::ops::all>(graph, 11);
//   if (outcome && !outcome->is_done()) report(outcome->blockers);  // the graph is unchanged
//
// The result is right for every input size. Nodes that mean the same at the target stay untouched, and no
// weight is copied. The graph needs `rewrite_traits`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "opkit/analysis/analyzer.hpp"
#include "opkit/rewrite/adapters/all.hpp"
#include "opkit/rewrite/conversion_planner.hpp"
#include "opkit/rewrite/graph_editor.hpp"

namespace opkit {
namespace detail {

/// Analyses a graph once, and plans its conversion to any opset.
class Converter {
 public:
  Converter(const Source& source, OpTable ops, const ConvertOptions& options)
      : source_(source),
        ops_(ops),
        options_(options),
        adapters_(options.adapters.begin(), options.adapters.end()) {
    adapters::append_all(adapters_);
    options_.adapters = adapters_;
    module_.shared = std::make_shared<Module::Shared>();
  }

  Status analyze() {
    const AnalysisOptions options{.assumes_nothing = true, .limits = options_.limits};
    OPKIT_TRY_ASSIGN(WrittenGraph written, Analyzer(module_, source_, ops_, options).analyze());
    values_ = std::move(written.values);
    return {};
  }

  Edits plan(int opset) { return ConversionPlanner(module_, source_, ops_, values_, opset, options_).plan(); }

  Conversion report(const Edits& edits, int opset) {
    Conversion conversion;
    std::vector<const SourceNode*> blocked;
    list_blockers(edits.main, {}, conversion.blockers, blocked);
    for_each_edit(edits.main, [&](const NodeEdit& edit) {
      conversion.rewritten_nodes += edit.role == NodeRole::heir ? 1 : 0;
    });
    for (const NodeEdit& edit : edits.main.nodes) conversion.origins.push_back(edit.origin->position);

    while (!blocked.empty() && !conversion.lowest_opset && ++opset <= onnx_domain.latest_opset) {
      std::vector<const SourceNode*> left;
      for_each_edit(plan(opset).main, [&](const NodeEdit& edit) {
        if (!edit.fault.ok()) left.push_back(edit.origin);
      });
      for (std::size_t k = 0; k < blocked.size(); ++k) {
        std::optional<int>& lowest = conversion.blockers[k].lowest_opset;
        if (!lowest && !Span<const SourceNode*>(left).contains(blocked[k])) lowest = opset;
      }
      if (left.empty()) conversion.lowest_opset = opset;
    }
    return conversion;
  }

 private:
  static void list_blockers(const GraphEdit& graph, const std::string& outer, std::vector<Blocker>& blockers,
                            std::vector<const SourceNode*>& nodes) {
    for (const NodeEdit& edit : graph.nodes) {
      if (edit.fault.ok() && edit.bodies.empty()) continue;
      const std::string place = outer + to_string(*edit.origin);
      if (!edit.fault.ok()) {
        blockers.push_back({place, std::string(edit.fault.message())});
        nodes.push_back(edit.origin);
      }
      for (const GraphEdit& body : edit.bodies) list_blockers(body, place + ": ", blockers, nodes);
    }
  }

  const Source& source_;
  OpTable ops_;
  ConvertOptions options_;
  std::vector<Adapter> adapters_;
  Module module_;
  std::vector<const Value*> values_;
};

}  // namespace detail

/// For a registry whose table is compiled elsewhere. An error means that the graph is invalid.
template <RewritableGraph G>
Result<Conversion> convert(OpTable ops, G& graph, int opset, const ConvertOptions& options = {}) {
  if (opset < oldest_target_opset || opset > onnx_domain.latest_opset)
    return unsupported("the target is opset {}, expected {} to {}", opset, oldest_target_opset,
                       onnx_domain.latest_opset);
  ErasedGraph<G> source;
  OPKIT_TRY(source.read(graph, options.limits));
  detail::Converter converter(source, ops, options);
  OPKIT_TRY(converter.analyze());
  const detail::Edits edits = converter.plan(opset);
  Conversion conversion = converter.report(edits, opset);
  if (!conversion.is_done()) return conversion;

  detail::GraphEditor<G> editor(graph, source, edits);
  OPKIT_TRY(editor.check_reach());
  const auto converts = [&](G& function) {
    const Result<Conversion> outcome = convert(ops, function, opset, options);
    return outcome && outcome->is_done();
  };
  if constexpr (requires { rewrite_traits<G>::convert_uncalled_functions(graph, opset, converts); })
    conversion.dropped_functions = rewrite_traits<G>::convert_uncalled_functions(graph, opset, converts);
  editor.apply();
  rewrite_traits<G>::set_opset(graph, opset);
  return conversion;
}

template <class Ops, RewritableGraph G>
Result<Conversion> convert(G& graph, int opset, const ConvertOptions& options = {}) {
  return convert(Ops::table(), graph, opset, options);
}

}  // namespace opkit
