#include <doctest/doctest.h>

#include <memory>
#include <string>

#include "compiled/compiled.hpp"
#include "support/notation.hpp"

namespace opkit::test {
namespace {

void define(Graph& model, const std::string& name, Graph body, Graph::Function function = {}) {
  function.domain = "local";
  function.name = name;
  function.body = std::make_shared<const Graph>(std::move(body));
  model.functions.push_back(std::move(function));
}

/// The types of the outputs, or the error.
std::string outcome_of(const Graph& graph) {
  const auto model = compiled::analyze(std::make_shared<Graph>(graph));
  if (!model) return std::string(model.status().message());
  std::string types;
  for (const Value* output : model->outputs()) types += (types.empty() ? "" : "; ") + to_string(output->type);
  return types;
}

bool fails_with(const Graph& graph, std::string_view fragment) {
  return outcome_of(graph).find(fragment) != std::string::npos;
}

Graph flatten_at_callers_axis() {
  Graph body = parse_graph("(x) { return Flatten(x) }");
  body.nodes[0].attributes.push_back({"axis", Graph::Reference{"cut"}});
  return body;
}

TEST_CASE("A reference takes the call's attribute, or the function's default, or the op's") {
  Graph model = parse_graph("(x: f32[2, 3, 4]) { return local.F<cut=2>(x), local.F(x), local.G(x) }");
  define(model, "F", flatten_at_callers_axis(), {.defaults = {{"cut", std::int64_t{0}}}});
  define(model, "G", flatten_at_callers_axis());
  CHECK(outcome_of(model) == "f32[6, 4]; f32[1, 24]; f32[2, 12]");
}

TEST_CASE("References reach through nested calls and subgraphs") {
  Graph branch = parse_graph("{ return local.Inner(x) }");
  branch.nodes[0].attributes.push_back({"cut", Graph::Reference{"place"}});
  Graph outer = parse_graph("(x, c) { return If(c) }");
  outer.nodes[0].attributes = {{"then_branch", std::make_shared<const Graph>(branch)},
                               {"else_branch", Graph::Reference{"otherwise"}}};
  Graph model = parse_graph("(y: f32[n, 4]) { return local.Outer<place=0, otherwise={return y}>(y, bool[]) }");
  define(model, "Outer", outer);
  define(model, "Inner", flatten_at_callers_axis());
  CHECK(outcome_of(model) == "f32[_1, _2]");
}

TEST_CASE("A function has its own opsets, and overloads") {
  Graph model = parse_graph("(x: f32[2]) { return local.F(x), local.F(x), Identity@18(x) }");
  model.nodes[1].overload = "last";
  define(model, "F", parse_graph("(x) { return Unsqueeze@11<axes=[0]>(x) }"));
  define(model, "F", parse_graph("(x) { return Unsqueeze(x, i64[1]{1}) }"), {.overload = "last"});
  CHECK(outcome_of(model) == "f32[1, 2]; f32[2, 1]; f32[2]");
}

TEST_CASE("A call may leave out inputs and outputs, and names its results") {
  Graph model = parse_graph("(x: f32[1, 2, 1]) { y = local.F(x)  return y }");
  define(model, "F", parse_graph("(data, axes) { x = Squeeze(data, axes)  return x, data }"));
  const auto analyzed = compiled::analyze(std::make_shared<Graph>(model));
  REQUIRE(analyzed.ok());
  CHECK(to_string(analyzed->type("y")) == "f32[2]");
  CHECK(analyzed->outputs()[0]->name == "y");
  CHECK(analyzed->nodes()[0]->source->outermost_call().op == "F");
  CHECK(to_string(*analyzed->nodes()[0]) == "node 0 (Squeeze) inside node 0 (local.F)");
}

TEST_CASE("Faulty calls are refused") {
  const auto calling = [](std::string_view body) {
    Graph model = parse_graph("(secret: f32[2]) { return local.F(secret) }");
    define(model, "F", parse_graph(body));
    define(model, "G", parse_graph("(x) { return local.F(x) }"));
    return model;
  };
  CHECK(fails_with(calling("(x) { return local.G(x) }"), "function F calls itself"));
  CHECK(fails_with(calling("(x) { return Identity(secret) }"), "\"secret\", which nothing defines"));
  CHECK(fails_with(calling("{ return f32[1]{1} }"), "it has 1 inputs, expected at most 0"));
  CHECK(fails_with(calling("(x, y) { return y }"), "an input that the call leaves out"));
  CHECK(fails_with(calling("(x) { return Flatten<axis=3>(x) }"), "(local.F): node 0 (Flatten): axis 3"));
}

TEST_CASE("Functions that double at every level are refused") {
  Graph model = parse_graph("local.F40(f32[2])");
  Graph leaf = parse_graph("(x) { return Identity(x) }");
  leaf.nodes[0].attributes.push_back({"__note", std::string(100000, 'x')});
  define(model, "F0", leaf);
  for (int level = 1; level <= 40; ++level) {
    const std::string lower = format("local.F{}", level - 1);
    define(model, format("F{}", level), parse_graph("(x) { return " + lower + "(" + lower + "(x)) }"));
  }
  CHECK(fails_with(model, "the functions expand to too many nodes"));
}

}  // namespace
}  // namespace opkit::test
