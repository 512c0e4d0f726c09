#include "opkit/analysis/analyze.hpp"

#include "compiled.hpp"

opkit::Result<compiled::Model> compiled::analyze(std::shared_ptr<const opkit::Graph> graph,
                                                 const opkit::AnalysisOptions& options) {
  return opkit::analyze(all_ops(), std::move(graph), options);
}
