// All of opkit, compiled once. The tool and the tests link this, and a large program can do the same: what
// includes this header compiles no shape rule and no kernel.
#pragma once

#include <memory>

#include "opkit/analysis/model.hpp"
#include "opkit/analysis/options.hpp"
#include "opkit/dispatch/backend.hpp"
#include "opkit/graph/erased_graph.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/runtime/program.hpp"

namespace compiled {

using Model = opkit::GraphModel<opkit::Graph>;

opkit::OpTable all_ops();
opkit::Backend all_kernels();
opkit::Backend reference_kernels();
opkit::Backend firmware_kernels();

opkit::Result<Model> analyze(std::shared_ptr<const opkit::Graph> graph,
                             const opkit::AnalysisOptions& options = {});

opkit::Result<opkit::Program> compile(const opkit::AnyModel& model, const opkit::CompileOptions& options = {},
                                      const opkit::Backend& backend = all_kernels());

}  // namespace compiled
