// opkit shapes: lists the inferred type of every value, and saves them in the model.
#include <array>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "cli/model.hpp"
#include "cli/printing.hpp"
#include "opkit/analysis/cost.hpp"
#include "opkit/io/onnx_file.hpp"
#include "opkit/symbolic/evaluate.hpp"

namespace opkit::cli {
namespace {

struct ListedValue {
  std::string_view name;
  std::string_view origin;  ///< "input", or the op that makes it.
  Type type;
};

/// The inputs, and then what the top-level nodes make, in the file's order.
std::vector<ListedValue> list_values(const OpenModel& opened) {
  std::vector<ListedValue> values;
  for (const Value* input : opened.model.inputs()) values.push_back({input->name, "input", input->type});
  for (const Graph::Node& node : opened.graph->nodes) {
    for (const std::string& name : node.outputs) {
      if (!name.empty()) values.push_back({name, node.op, opened.model.type(name)});
    }
  }
  return values;
}

/// A size that depends on data has no expression over the inputs' dimensions, so it stays unnamed.
DeclaredDim declared_dim(Dim dim) {
  if (dim.is_known()) return dim.value();
  return dim.is_valid() && !depends_on_fresh(dim) ? DeclaredDim(to_string(dim)) : DeclaredDim();
}

/// What inference did not find stays as the file declares it.
void declare(DeclaredType& declared, const Type& type) {
  if (type.dtype == DType::undefined) return;
  declared.dtype = type.dtype;
  declared.container = type.container;
  declared.key = type.key;
  if (!type.has_rank) return;
  declared.shape.emplace();
  for (const Dim dim : type.dims) declared.shape->push_back(declared_dim(dim));
}

Status save_shapes(const OpenModel& opened, Span<ListedValue> values, const std::string& path) {
  Graph graph = *opened.graph;  // shares the weights
  for (const ListedValue& value : values) declare(graph.value(value.name).type, value.type);
  for (const std::string& name : graph.outputs) declare(graph.value(name).type, opened.model.type(name));
  return write_onnx(graph, path);
}

std::vector<std::string> unknown_nodes(const AnyModel& model) {
  std::vector<std::string> nodes;
  for (const Node* node : model.nodes()) {
    if (!node->op) nodes.push_back(to_string(*node));
  }
  return nodes;
}

std::string origin_of(const ModelCondition& condition) {
  return condition.node != nullptr ? to_string(*condition.node) : "--fact";
}

Json dim_json(Dim dim) {
  if (dim.is_known()) return dim.value();
  return dim.is_valid() ? Json(to_string(dim)) : Json();
}

Json cost_json(const ModelCost& cost) {
  std::vector<Json> nodes;
  for (const NodeCost& entry : cost.nodes) {
    nodes.push_back(Json::object({{"node", to_string(*entry.node)},
                                  {"multiply_adds", dim_json(entry.multiply_adds)},
                                  {"weight_bytes", dim_json(entry.weight_bytes)},
                                  {"live_bytes", dim_json(entry.live_bytes)}}));
  }
  return Json::object({{"multiply_adds", dim_json(cost.multiply_adds)},
                       {"weight_bytes", dim_json(cost.weight_bytes)},
                       {"peak_bytes", dim_json(cost.peak_bytes)},
                       {"nodes", Json::array(nodes)}});
}

Json value_json(const ListedValue& value) {
  std::vector<Json> dims;
  for (const Dim dim : value.type.dims) dims.push_back(dim_json(dim));
  return Json::object({{"name", value.name},
                       {"origin", value.origin},
                       {"type", to_string(value.type)},
                       {"dtype", to_string(value.type.dtype)},
                       {"shape", value.type.has_rank ? Json::array(dims) : Json()}});
}

Json conditions_json(const AnyModel& model, bool assumed) {
  std::vector<Json> list;
  for (const ModelCondition& entry : model.conditions()) {
    if (entry.is_assumed == assumed)
      list.push_back(Json::object({{"condition", to_string(entry)}, {"node", origin_of(entry)}}));
  }
  return Json::array(list);
}

std::string shapes_json(const AnyModel& model, Span<ListedValue> values, bool with_cost) {
  std::vector<Json> list;
  for (const ListedValue& value : values) list.push_back(value_json(value));
  const std::vector<std::string> unknown = unknown_nodes(model);
  return Json::object({{"values", Json::array(list)},
                       {"assumptions", conditions_json(model, true)},
                       {"requirements", conditions_json(model, false)},
                       {"unknown_ops", Json::array(std::vector<Json>(unknown.begin(), unknown.end()))},
                       {"cost", with_cost ? cost_json(cost_of(model)) : Json()}})
      .line();
}

std::string shapes_text(const AnyModel& model, Span<ListedValue> values) {
  Table types;
  for (const ListedValue& value : values) types.add({value.name, value.origin, to_string(value.type)});
  Table assumed("  ");
  Table required("  ");
  for (const ModelCondition& entry : model.conditions()) {
    (entry.is_assumed ? assumed : required).add({to_string(entry), origin_of(entry)});
  }
  Table unknown("  ");
  for (const std::string& node : unknown_nodes(model)) unknown.add({node});
  return types.text() + section("These shapes assume:", assumed) +
         section("The model runs only if:", required) +
         section("Unknown ops, whose outputs are listed as the file declares them:", unknown);
}

std::string cost_text(const ModelCost& cost) {
  Table nodes("  ");
  nodes.add({"", "multiply-adds", "weight bytes", "live activation bytes"});
  for (const NodeCost& entry : cost.nodes) {
    nodes.add({to_string(*entry.node), to_string(entry.multiply_adds), to_string(entry.weight_bytes),
               to_string(entry.live_bytes)});
  }
  Table totals("  ");
  totals.add({"multiply-adds", to_string(cost.multiply_adds)});
  totals.add({"weight bytes", to_string(cost.weight_bytes)});
  totals.add({"peak activation bytes", to_string(cost.peak_bytes)});
  return section("Each node costs:", nodes) + section("The model costs:", totals);
}

Result<std::string> show_shapes(const Request& request) {
  OPKIT_TRY_ASSIGN(const OpenModel opened, open_model(request));
  const std::vector<ListedValue> values = list_values(opened);
  if (!request.output_model.empty()) OPKIT_TRY(save_shapes(opened, values, request.output_model));
  if (request.json) return shapes_json(opened.model, values, request.cost);
  return shapes_text(opened.model, values) + (request.cost ? cost_text(cost_of(opened.model)) : "");
}

constexpr std::array shapes_options{&options::output_model, &options::cost};

}  // namespace

const Command shapes_command{
    "shapes", "List every value's type and shape, and what they assume",
    "With -o they are saved as value_info and output shapes. Each dim_param is a Python expression over\n"
    "the inputs' dimension names, with min, max and broadcast(a, b).",
    shapes_options, show_shapes};

}  // namespace opkit::cli
