#include <set>

#include "compiled/compiled.hpp"
#include "support/checks.hpp"
#include "support/notation.hpp"

namespace opkit::test::analysis {

std::string output_type(const Graph& graph, const AnalysisOptions& options = {}) {
  const auto model = compiled::analyze(std::make_shared<Graph>(graph), options);
  return model ? to_string(model->outputs()[0]->type) : std::string(model.status().message());
}

TEST_CASE("faults of structure are named") {
  check_error("{ y = Relu(x) return y }", "node 0 (Relu) reads \"x\", which nothing defines");
  check_error("{ return y }", "the graph returns \"y\", which nothing defines");
  check_error("(x: f32[1]) { y = Relu(x) y = Tanh(x) return y }", "value \"y\" is defined twice");
  check_error("{ a = Relu(b) b = Tanh(a) return b }", "depends on its own result");
}

TEST_CASE("faults of a node say what was expected and what came") {
  check_error("Relu@14(f32[1], f32[1])", "node 0 (Relu, opset 14): it has 2 inputs, expected at most 1");
  check_error("Relu(f32[1])*2", "it has more than 1 outputs");
  check_error("Add(f32[1], _)", "input 1 (B) is missing");
  check_error("Relu(sequence<f32[1]>)", "is sequence<f32[1]>, expected a tensor");
  check_error("Flatten<axis=\"last\">(f32[1])", "attribute axis is a string, expected an integer");
  check_error("Flatten<axes=1>(f32[1])", "it has no attribute axes");
  check_error("Cast<to=99>(f32[1])", "attribute to is 99, which is no element type");
  check_error("Cast@13<to=f8e5m2>(f32[1])", "output 0 (output) is f8e5m2, expected one of");
  check_error("ConstantOfShape@8(i64[1])", "the op exists only from opset 9");
  check_error("Relu@99(f32[1])", "this build knows opsets up to 27");
  check_error("vendor.Mystery@1(f32[1])", "node 0 (vendor.Mystery, opset 1): unknown op");
}

TEST_CASE("graphs are read as exporters write them") {
  check_run("{ z = Neg(y) y = Relu(f32[2]{-1, 2}) return z }", "f32[2]{0, -2}");
  check_run("{ x = f32[1]{4} return x, x }", "f32[1]{4}; f32[1]{4}");

  Graph graph = parse_graph(
      "(x: f32[-1, ?, batch size, past + seq]) { return Squeeze<axes=[0]>(Unsqueeze<axes=[0]>(x)) }");
  graph.opsets = {{"", 9}, {"ai.onnx", 11}};
  graph.value(graph.outputs[0]).type = {DType::i8, {7}};  // stale
  CHECK(output_type(graph) == "f32[x_dim0, x_dim1, batch size, past + seq]");

  Graph listed = parse_graph("(x: f32[6], shape: i64[2]) { return Reshape(x, shape) }");
  listed.add_initializer("shape", Tensor::vector<std::int64_t>({2, 3}));
  CHECK(output_type(listed) == "f32[2, 3]");
}

TEST_CASE("an unknown op costs only what depends on it") {
  Graph graph = parse_graph("(x: f32[n, 2]) { y = Mystery(x) return Flatten<axis=0>(y) }");
  CHECK(output_type(graph).starts_with("?[_"));
  graph.value("y").type = {DType::f16, {"n", 3}};
  CHECK(output_type(graph) == "f16[1, 3 * n]");
}

TEST_CASE("a caller can fix sizes") {
  const Graph graph = parse_graph("(x: f32[batch, past + seq]) { return Relu(x) }");
  CHECK(output_type(graph, {.dims = {{"batch", 2}, {"seq", 1}}}) == "f32[2, past + 1]");
  CHECK(output_type(graph, {.shapes = {{"x", {4, 5}}}}) == "f32[4, 5]");
  CHECK(output_type(graph, {.dims = {{"bath", 2}}}) ==
        "no input has a dimension named \"bath\"; the names are [batch, seq, past]");
  CHECK(output_type(graph, {.shapes = {{"x", {4}}}}) ==
        "input \"x\" is f32[batch, past + seq], so its shape cannot be [4]");
  CHECK(output_type(graph, {.shapes = {{"y", {4}}}}) == "no input is named \"y\"; the inputs are [x]");
}

TEST_CASE("a long chain, written backwards, needs no deep recursion") {
  constexpr int length = 50'000;
  Graph graph;
  graph.add_input("0", {DType::f32, {"n"}});
  for (int k = length; k > 0; --k) graph.add_node("Neg", {std::to_string(k - 1)}, {std::to_string(k)});
  graph.add_output(std::to_string(length));
  CHECK(output_type(graph) == "f32[n]");
}

TEST_CASE("no built-in op hides another") {
  std::set<std::pair<std::string_view, std::string_view>> taken;
  for (const OpDef* op : compiled::all_ops().ops()) {
    INFO(op->name);
    CHECK(!taken.contains({op->domain.name, op->name}));
    if (op->claims == nullptr) taken.insert({op->domain.name, op->name});
  }
}

}  // namespace opkit::test::analysis
