// From the file that a request names to an analysed model, and on to a program.
#pragma once

#include <memory>

#include "cli/options.hpp"
#include "compiled/compiled.hpp"
#include "opkit/runtime/thread_pool.hpp"

namespace opkit::cli {

struct OpenModel {
  std::shared_ptr<const Graph> graph;
  compiled::Model model;  ///< With the sizes that --dim and --shape fix.
};

Result<OpenModel> open_model(const Request& request);

/// A rewritten model may rely on the sizes that the request fixes, so its inputs declare them.
Status fix_input_sizes(Graph& graph, const AnalysisOptions& sizes);

/// For the target that OPKIT_TARGET names, or else the best one of this CPU.
Result<Program> load_program(const Request& request);

/// As many as --threads asks for.
Result<std::unique_ptr<ThreadPool>> start_threads(const Request& request);

}  // namespace opkit::cli
