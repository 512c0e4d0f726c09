#include "rewrite/conversions.hpp"

namespace opkit::test::conversions {

TEST_CASE("Untouched nodes, names, annotations and weights survive") {
  Graph graph = parse_graph("(x: f32[n, 2]) { y = Unsqueeze@13(Mul(x, f32[2]{1, 2}), i64[1]{0})  return y }");
  for (Graph::Node& node : graph.nodes) {
    node.name = node.op + " of mine";
    node.other_fields =
        "\x32\x03"
        "doc";
  }
  const Graph result = converted(graph, 11);
  REQUIRE(ops_of(result) == "Mul Unsqueeze");
  for (const std::size_t k : {0U, 1U}) {
    CHECK(result.nodes[k].name == graph.nodes[k].name);
    CHECK(result.nodes[k].outputs == graph.nodes[k].outputs);
    CHECK(result.nodes[k].other_fields == graph.nodes[k].other_fields);
  }
  const std::string& weights = graph.nodes[0].inputs[1];
  CHECK(result.find(weights)->initializer->data == graph.find(weights)->initializer->data);
  CHECK(result.opsets.at(0).version == 11);
  CHECK(result.ir_version == 6);
}

TEST_CASE("A constant goes, with its graph input, only if nothing else reads it") {
  Graph graph = parse_graph("Unsqueeze@13(f32[n], i64[1]{0})");
  const std::string axes = graph.nodes[0].inputs[1];
  graph.inputs.push_back(axes);
  CHECK(converted(graph, 12).inputs.size() == 1);
  CHECK(!converted(graph, 12).find(axes)->initializer);

  graph.add_node("Neg", {axes}, {"echo"});
  CHECK(converted(graph, 12).inputs.size() == 2);
  CHECK(ops_of(converted(graph, 12)) == "Unsqueeze Neg");
}

TEST_CASE("A constant may be a node, computed, or a static shape") {
  check_converts("Unsqueeze@13(f32[n], Constant<value_ints=[-1]>())", 11, "Unsqueeze");
  check_converts("Clip@15(f32[n], CastLike(Sqrt(f64[]{0.25}), f32[1]{0}))", 10, "Clip");
  check_converts("(x: f32[n, 2]) { return ReduceSum@15(x, Sub(Shape<start=1>(x), i64[1]{1})) }", 11,
                 "ReduceSum");
}

TEST_CASE("An absent operand that is listed last is dropped") {
  const Graph graph = converted(parse_graph("ReduceSum@13(f32[n], _)"), 11);
  CHECK(graph.nodes.at(0).inputs.size() == 1);
}

TEST_CASE("Two axes of one name may differ") {
  const Graph graph = parse_graph("(x: f32[n, 1], y: f32[n, 1]) { return Sum@13(x, y) }");
  CHECK(ops_of(converted(graph, 7)) == "Add");
}

TEST_CASE("New names are free in every scope") {
  Graph graph = parse_graph("(x: f32[n]) { y = Unsqueeze@11<axes=[0]>(x)  y_const = Neg(y)  return y_const }");
  graph.add_initializer("y_const_2", Tensor::scalar(1.0F));
  const Graph result = converted(graph, 13);
  CHECK(result.nodes[0].inputs.at(1) == "y_const_3");
  check_same_results(graph, result);
}

TEST_CASE("Subgraphs are converted, with constants of enclosing graphs") {
  const char* loop = R"((x: f32[n, 3]) {
    axes = Constant<value_ints=[1]>()
    y, sums = Loop@13<body=(i, go, v) { s = ReduceSum(v, axes)  return Identity(go), Sub(v, s), Squeeze(s, axes) }>(
        i64[]{2}, bool[]{1}, x)
    return y, sums
  })";
  check_converts(loop, 11, "Loop");
  check_same_results(parse_graph(loop), converted(converted(parse_graph(loop), 11), 18));

  // The first branch is invalid for this input, and never runs.
  check_converts(R"((x: f32[n, 3]) {
    return If@13<then_branch=() { return Unsqueeze(Squeeze(x, i64[1]{1}), i64[1]{1}) }, else_branch=() { return Neg(x) }>(bool[]{0})
  })",
                 11, "If");
}

TEST_CASE("Each call of a function gets the body that is right for it") {
  Graph body = parse_graph("(x) { return Softmax@13(x) }");
  body.nodes[0].attributes.push_back({"axis", Graph::Reference{"along"}});
  Graph model = parse_graph("(x: f32[n, 2, 3]) { return Neg@13(local.F<along=1>(x)), local.F<along=2>(x) }");
  model.functions.push_back({"local", "F", "", {"along"}, {}, std::make_shared<const Graph>(body)});

  const Graph result = converted(model, 12);
  REQUIRE(result.functions.size() == 2);
  CHECK(ops_of(*result.functions[0].body) == "Softmax");
  CHECK(ops_of(*result.functions[1].body) == "Transpose Softmax Transpose");
  for (const Graph::Function& function : result.functions) CHECK(function.body->opsets.at(0).version == 12);
  check_same_results(model, result);
}

TEST_CASE("A function that nothing calls is converted too, or else dropped by name") {
  Graph model = parse_graph("Neg@13(f32[n])");
  const auto define = [&](const char* name, const Graph& body) {
    model.functions.push_back({"local", name, "", {}, {}, std::make_shared<const Graph>(body)});
  };
  Graph open = parse_graph("(x) { return Softmax@13(x) }");
  open.nodes[0].attributes.push_back({"axis", Graph::Reference{"along"}});
  define("Open", open);
  define("Spare", parse_graph("(x) { return Unsqueeze@13(x, Constant<value_ints=[0]>()) }"));
  define("CallsOpen", parse_graph("(x) { return Neg@13(local.Open@1(x)) }"));
  define("CallsSpare", parse_graph("(x) { return Neg@13(local.Spare@1(x)) }"));

  CHECK(converted(model, 13).functions.size() == 4);
  const Result<Conversion> outcome = compiled::convert(model, 12);
  REQUIRE(outcome.ok());
  CHECK(outcome->dropped_functions == std::vector<std::string>{"local.Open", "local.CallsOpen"});
  REQUIRE(model.functions.size() == 2);
  CHECK(ops_of(*model.functions[0].body) == "Unsqueeze");
  CHECK(model.functions[0].body->opsets.at(0).version == 12);
  CHECK(model.functions[1].name == "CallsSpare");
}

TEST_CASE("Other domains stay, unless they are to be expanded") {
  const Graph graph = parse_graph("Neg@17(com.microsoft.QuickGelu@1(f32[n]))");
  CHECK(ops_of(converted(graph, 11)) == "QuickGelu Neg");
  const Graph expanded = converted(graph, 11, {.expanded_domains = {"com.microsoft"}});
  CHECK(ops_of(expanded) == "Mul Sigmoid Mul Neg");
  check_same_results(graph, expanded);
}

TEST_CASE("Channels that are last are moved for the standard op") {
  for (const char* op : {"QLinearGlobalAveragePool<", "QLinearAveragePool<kernel_shape=[2], "}) {
    const Graph graph = parse_graph(
        format("com.microsoft.{}channels_last=1>(u8[1, n, 3], f32[]{1}, u8[]{0}, f32[]{0.125}, u8[]{0})", op));
    check_same_results(graph, converted(graph, 17, {.expanded_domains = {"com.microsoft"}}));
  }
  const Graph graph = parse_graph(
      "com.microsoft.QLinearConv<channels_last=1>(u8[1, n, 2], f32[]{1}, u8[]{0}, i8[3, 2, 2]{random}, "
      "f32[]{1}, i8[]{0}, f32[]{1}, u8[]{0})");
  check_same_results(graph, converted(graph, 17, {.expanded_domains = {"com.microsoft"}}));
}

TEST_CASE("Adapters do not act on attributes that no rule has checked") {
  check_refused("GatherND<batch_dims=4000000000>(f32[...], i64[2, 1])", 11, "batch_dims is 4000000000");
  check_refused("Resize<axes=[4000]>(f32[2, 2], _, _, i64[...])", 13, "is not known");
  check_refused("MaxPool<kernel_shape=[2, 2], strides=[0], ceil_mode=1>(f32[...])", 9, "strides");
  check_refused("QuantizeLinear<axis=7>(f32[2], f32[n])", 10, "axis 7");
}

TEST_CASE("An output without a name still has its type") {
  for (const char* text : {"Cast<to=i4>(f32[2])", R"(Pad<mode="wrap">(f32[2]{1, 2}, i64[2]{9, 9}))"}) {
    Graph graph = parse_graph(text);
    graph.nodes.back().outputs.clear();
    graph.outputs.clear();
    if (compiled::convert(graph, 13)->is_done()) CHECK(results_of(graph, {}, 1).ok());
  }
}

TEST_CASE("A refusal lists every blocking node, and the opsets that would work") {
  Graph graph = parse_graph("(x: f64[n], s: string[n]) { return Erf@20(Gelu(x)), Equal(s, s), Neg(x) }");
  const Result<Conversion> outcome = compiled::convert(graph, 8);
  REQUIRE(outcome.ok());
  REQUIRE(outcome->blockers.size() == 3);
  CHECK(outcome->blockers[0].reason == "in its decomposition: Erf: the op needs opset 9");
  CHECK(outcome->blockers[1].node == "node 1 (Erf, opset 20)");
  CHECK(outcome->blockers[1].lowest_opset == 9);
  CHECK(outcome->blockers[2].lowest_opset == 11);
  CHECK(outcome->lowest_opset == 11);

  check_refused("Mystery@13(f32[n])", 11, "the op is unknown");
  check_refused("Neg@13(f32[n])", 6, "expected 7 to 27");
  check_refused("Flatten@13<axis=5>(f32[n])", 11, "out of range");
}

}  // namespace opkit::test::conversions
