// opkit convert: brings a model to another opset, or lists the nodes that prevent it.
#include "compiled/convert.hpp"

#include <array>
#include <string>

#include "cli/command.hpp"
#include "cli/model.hpp"
#include "cli/printing.hpp"
#include "compiled/compiled.hpp"
#include "opkit/io/onnx_file.hpp"

namespace opkit::cli {
namespace {

Status blocked(const Conversion& conversion, int opset) {
  std::string text = format("cannot convert to opset {}", opset);
  if (conversion.lowest_opset) text += format("; the lowest that works is {}", *conversion.lowest_opset);
  for (const Blocker& blocker : conversion.blockers) {
    text += format("\n  {}: {}", printable(blocker.node), printable(blocker.reason));
    if (blocker.lowest_opset) text += format(" (converts to opset {})", *blocker.lowest_opset);
  }
  return {ErrorCode::unsupported, text};
}

std::string summary(const Conversion& conversion, int old_opset, const Request& request) {
  if (request.json) {
    std::vector<Json> dropped(conversion.dropped_functions.begin(), conversion.dropped_functions.end());
    return Json::object({{"from", old_opset},
                         {"to", request.opset},
                         {"rewritten_nodes", conversion.rewritten_nodes},
                         {"dropped_functions", Json::array(dropped)}})
        .line();
  }
  std::string text =
      format("opset {} to {}; nodes rewritten: {}\n", old_opset, request.opset, conversion.rewritten_nodes);
  for (const std::string& name : conversion.dropped_functions)
    text += format("dropped function {}: nothing calls it, and it converts only for a call\n", printable(name));
  return text;
}

Result<std::string> convert_model(const Request& request) {
  OPKIT_TRY_ASSIGN(Graph graph, read_onnx(request.model, request.limits()));
  OPKIT_TRY(fix_input_sizes(graph, request.sizes));
  const int old_opset = graph_traits<Graph>::opset(graph, {});
  const std::vector<std::string_view> domains(request.expanded_domains.begin(), request.expanded_domains.end());
  OPKIT_TRY_ASSIGN(
      const Conversion conversion,
      compiled::convert(graph, request.opset, {.expanded_domains = domains, .limits = request.limits()}));
  if (!conversion.is_done()) return blocked(conversion, request.opset);
  const auto is_expanded = [&](const Graph::Opset& opset) {
    return !opset.domain.empty() && Span<std::string_view>(domains).contains(opset.domain);
  };
  if (graph.functions.empty()) std::erase_if(graph.opsets, is_expanded);
  OPKIT_TRY(write_onnx(graph, request.output_model));
  return summary(conversion, old_opset, request);
}

constexpr std::array convert_options{&options::opset, &options::output_model, &options::expand};
constexpr std::array needed_options{&options::opset, &options::output_model};

}  // namespace

const Command convert_command{
    "convert",
    "Convert a model to another opset, up or down",
    "It needs --opset and -o. The result is right for every input size. If some nodes have no equivalent,\n"
    "each is listed with its reason and the lowest opset that takes it, and nothing is written.",
    convert_options,
    convert_model,
    needed_options,
    true,
    refuse_facts};

}  // namespace opkit::cli
