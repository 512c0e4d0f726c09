// Resolves, validates and infers a whole graph.
//
//   auto model = opkit::analyze<opkit::ops::all>(graph);
//   if (!model) return model.status();
//   model->type(value);  // f32[batch, 12, seq, past + seq]
//
// An op that the registry lacks is not an error here: its node has no op, and its outputs have their declared
// types.
#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "opkit/analysis/analyzer.hpp"
#include "opkit/analysis/model.hpp"
#include "opkit/registry/registry.hpp"

namespace opkit {

namespace detail {

template <class G>
Result<GraphModel<G>> analyze_once(OpTable ops, const std::shared_ptr<const G>& graph,
                                   const AnalysisOptions& options, RepeatedNames repeated) {
  return catching_bad_alloc([&]() -> Result<GraphModel<G>> {
    auto module = std::make_shared<Module>();
    module->shared = std::make_shared<Module::Shared>();
    auto& erased = module->shared->ops.make<ErasedGraph<G>>();
    OPKIT_TRY(erased.read(*graph, options.limits));
    module->shared->origin = graph;
    OPKIT_TRY_ASSIGN(module->written, Analyzer(*module, erased, ops, options, repeated).analyze());
    return GraphModel<G>(std::move(module), erased);
  });
}

}  // namespace detail

/// For a registry whose table is compiled elsewhere. The model shares the ownership of the graph, if `graph`
/// has any.
template <class G>
Result<GraphModel<G>> analyze(OpTable ops, std::shared_ptr<const G> graph,
                              const AnalysisOptions& options = {}) {
  Result<GraphModel<G>> model = detail::analyze_once(ops, graph, options, detail::RepeatedNames::are_one_size);
  const bool is_refused = model ? !model->faults().empty() : model.status().is(ErrorCode::invalid);
  if (!is_refused || !options.facts.empty()) return model;

  // Some exporters give one name to every dynamic axis, and runtimes let them.
  Result<GraphModel<G>> lenient = detail::analyze_once(ops, graph, options, detail::RepeatedNames::may_differ);
  if (lenient && lenient->faults().empty()) return lenient;
  return model;
}

/// A graph that is passed by reference must outlive the model and every program made from it. One that is moved
/// in is kept by them.
template <class Ops, class GraphReference, class G = std::remove_cvref_t<GraphReference>>
auto analyze(GraphReference&& graph, const AnalysisOptions& options = {}) {
  if constexpr (detail::check_traits<G>()) {
    std::shared_ptr<const G> shared;
    if constexpr (std::is_lvalue_reference_v<GraphReference>) {
      shared = std::shared_ptr<const G>(shared, &graph);
    } else {
      shared = std::make_shared<const G>(std::forward<GraphReference>(graph));
    }
    Result<GraphModel<G>> model = analyze(Ops::table(), std::move(shared), options);
    using Analyzed = Result<Model<Ops, G>>;
    return model ? Analyzed(Model<Ops, G>(*std::move(model))) : Analyzed(std::move(model).status());
  } else {
    return Status();
  }
}

}  // namespace opkit
