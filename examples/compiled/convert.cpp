#include "convert.hpp"

#include "compiled.hpp"
#include "opkit/graph/graph_rewriter.hpp"
#include "opkit/rewrite/convert.hpp"
#include "opkit/runtime/constant_folder.hpp"
#include "opkit/support/legalize.hpp"

opkit::Result<opkit::Conversion> compiled::convert(opkit::Graph& graph, int opset,
                                                   opkit::ConvertOptions options) {
  const opkit::Backend kernels = reference_kernels();
  opkit::ConstantFolder folder(kernels, {.memory = opkit::MemoryBudget(options.limits.max_memory)});
  options.evaluator = &folder;
  return opkit::convert(all_ops(), graph, opset, options);
}

opkit::Result<opkit::Legalization> compiled::legalize(opkit::Graph& graph, const opkit::Profile& profile,
                                                      opkit::Platform platform,
                                                      opkit::LegalizeOptions options) {
  const opkit::Backend kernels = reference_kernels();
  opkit::ConstantFolder folder(kernels, {.memory = opkit::MemoryBudget(options.limits.max_memory)});
  options.evaluator = &folder;
  return opkit::legalize(all_ops(), graph, profile, platform, options);
}
