#include "convert.hpp"

#include "compiled.hpp"
#include "opkit/graph/graph_rewriter.hpp"
#include "opkit/rewrite/convert.hpp"
#include "opkit/runtime/constant_folder.hpp"

opkit::Result<opkit::Conversion> compiled::convert(opkit::Graph& graph, int opset,
                                                   opkit::ConvertOptions options) {
  const opkit::Backend kernels = reference_kernels();
  opkit::detail::ConstantFolder folder(kernels, {});
  options.evaluator = &folder;
  return opkit::convert(all_ops(), graph, opset, options);
}
