#include "opkit/rewrite/adapters/subgraphs.hpp"
#include "opkit/rewrite/rewrite.hpp"
#include "rewrite/conversions.hpp"

namespace opkit::test::conversions {

TEST_CASE("Any rewrite may add a subgraph, which reads values from outside") {
  struct : Evaluator {
    std::optional<std::vector<Tensor>> evaluate(const Node&) override { return std::nullopt; }
  } no_folding;
  const auto stack_thrice = [](const Node& node, Builder& b) {
    using namespace adapters;
    if (node.as<Abs>() == nullptr) return Status();
    const Term x(b, 0);
    return replace(b, repeat(integer(b, 3), {}, 1, [&](Term, Span<Term>) -> Terms { return {x + x}; })[0]);
  };
  const auto model = compiled::analyze(std::make_shared<Graph>(parse_graph("Abs(f32[2])")));
  const auto module = rewrite(*model->module(), std::make_shared<Module::Shared>(), stack_thrice, no_folding);
  REQUIRE(module.ok());
  const Block& main = *(*module)->main;
  REQUIRE(main.nodes.size() == 1);
  CHECK(to_string(main.outputs[0]->type) == "f32[3, 2]");
  CHECK(main.nodes[0]->bodies[0]->nodes[0]->op_name() == "Add");
  CHECK((main.nodes[0]->captures == main.inputs));
}

TEST_CASE("A Scan of opset 8 becomes a Scan of Scans") {
  const char* whole = R"((w: f32[2], s: f32[n, 2], x: f32[n, 4, 2]) {
    last, all = Scan@8<num_scan_inputs=1, directions=[1], body=(a, b) { c = Add(Mul(a, w), b)  return c, Mul(c, f32[]{3}) }>(_, s, x)
    return last, all
  })";
  check_converts(whole, 13, "Scan", {1, 3});
  check_converts(whole, 7, {}, {1, 3});
  check_converts_fed(
      R"(Scan@8<num_scan_inputs=1, directions=[1], body=(a, b) { c = Add(a, b)  return c, Neg(c) }>(
                          i64[3]{2, 4, 1}, f32[3, 2], f32[3, 4, 2])*2)",
      11);
  check_refused(
      "Scan@8<num_scan_inputs=1, body=(a, b) { c = Add(a, b)  return c, c }>(_, f32[...], f32[0, 3])*2", 11,
      "is not known");
}

TEST_CASE("A Scan becomes a Loop") {
  const char* scan =
      R"(Scan@11<num_scan_inputs=2, scan_input_axes=[-1, 0], scan_input_directions=[0, 1], scan_output_axes=[-1],
                                scan_output_directions=[1], body=(a, b, c) { d = Add(Mul(a, b), c)  return d, Neg(d) }>(
                          f32[2], f32[2, n], f32[n, 2])*2)";
  for (const int opset : {7, 10}) check_converts(scan, opset, {}, {1, 4});
  check_converts("Scan@9<num_scan_inputs=1, body=(a) { return Neg(a) }>(f32[3, n])", 8, "Loop");
}

TEST_CASE("SequenceMap becomes a Loop, which collects tensors where it cannot carry a sequence") {
  const char* map = R"((x: f32[n, 2], w: f32[2]) {
    rows = SplitToSequence@17(x, i64[]{2})
    sums, shapes = SequenceMap<body=(row, bias) { return Unsqueeze(Add(Mul(row, w), bias), i64[1]{0}), Shape(row) }>(rows, w)
    return sums, shapes
  })";
  for (const int opset : {11, 13, 16}) check_converts(map, opset, {}, {0, 1, 5});
}

TEST_CASE("A rebuilt subgraph keeps those inside it, and what they read from outside") {
  check_converts(R"((x: f32[n, 2], c: bool[]) {
    return SequenceMap@17<body=(row) {
      return If<then_branch=() { return Softmax<axis=0>(row) }, else_branch=() { return Add(row, ReduceSum(x)) }>(c)
    }>(SplitToSequence(x))
  })",
                 11);
  check_refused("SequenceMap@17<body=(a) { return custom.Mystery@1(a) }>(sequence<f32[2]>)", 13,
                "unknown op Mystery");
}

TEST_CASE("Sequences leave a subgraph as tensors before opset 13") {
  check_converts(R"((x: f32[n, 3]) {
    items, last = Loop@13<body=(i, go, list, v) { next = Add(v, x)  return Identity(go), SequenceInsert(list, next), next }>(
        i64[]{3}, bool[]{1}, SequenceEmpty(), x)
    return items, last
  })",
                 11);
  check_converts_fed(R"((x: f32[n]) {
    return If@13<then_branch=() { return SequenceConstruct(x, Neg(x)) }, else_branch=() { return SequenceConstruct(Abs(x), x) }>(
        Less(ReduceSum(x), f32[1]{0}))
  })",
                     11, {1, 2, 3});
  check_converts("OptionalGetElement@18(SplitToSequence(f32[n]))", 11);
  check_refused(
      R"(Loop@13<body=(i, go, list) { return Identity(go), SequenceInsert(list, f32[1]{0}) }>(i64[], bool[]{1}, sequence<f32[...]>))",
      11, "passing on a sequence needs opset 13");
}

TEST_CASE("Before opset 11, items are taken from where they were put in") {
  check_converts(R"((x: f32[n, 2], y: f32[3, 2]) {
    list = SequenceErase@11(SequenceInsert(SequenceInsert(SequenceConstruct(x, Neg(x)), y, i64[]{1}), Abs(y)), i64[]{0})
    return SequenceAt(list, i64[]{-2}), SequenceLength(list), ConcatFromSequence<axis=0>(list)
  })",
                 9);
  check_converts("SequenceAt@11(SplitToSequence<axis=1>(f32[n, 5], i64[2]{2, 3}), i64[]{1})", 9, "Slice");
  check_converts("SequenceAt@11(SplitToSequence(f32[n, 5], i64[]{2}), i64[]{2})", 10, "Slice");
  check_converts("ConcatFromSequence@11<axis=-1, new_axis=1>(SplitToSequence<keepdims=0>(f32[2, n]))", 7);
  check_refused("SequenceAt@11(sequence<f32[2]>, i64[]{0})", 10, "needs opset 11");
}

TEST_CASE("LinearAttention over any number of tokens") {
  check_converts(R"(LinearAttention@27<q_num_heads=4, kv_num_heads=2>(
                      f32[2, n, 8], f32[2, n, 4], f32[2, n, 6], _, f32[2, n, 2], f32[2, n, 1])*2)",
                 13, {}, {1, 4});
}

}  // namespace opkit::test::conversions
