// Parts, their order, their models, and what stands in their way.
#include <algorithm>
#include <map>
#include <random>

#include "opkit/support/blockers.hpp"
#include "opkit/support/builtin_profiles.hpp"
#include "opkit/support/extract.hpp"
#include "support_rules/running.hpp"

namespace opkit::test::parts {

void check_steps_give_the_whole(const Analyzed& whole, const Partitioning<Graph>& partitioning) {
  Values expected = random_inputs(whole);
  Values got = expected;
  run_into(*whole.graph, expected);
  for (const Part<Graph>& step : partitioning.steps) run_into(extract(*whole.graph, whole.model, step), got);
  check_same_outputs(*whole.graph, got, expected);
}

/// `0(Relu Abs) host(Neg)`, with a star on a repeated node.
std::string outline(const Partitioning<Graph>& partitioning) {
  std::string text;
  for (const Part<Graph>& step : partitioning.steps) {
    text += (text.empty() ? "" : " ") + (step.backend == host_backend ? "host" : std::to_string(step.backend));
    for (const Graph::Node* node : step.nodes) {
      text += (node == step.nodes.front() ? "(" : " ") + node->op;
      if (Span<const Graph::Node*>(step.repeated).contains(node)) text += '*';
    }
    text += ')';
  }
  return text;
}

std::string split(const Profile& profile, std::string_view text, Platform platform = {}) {
  const Analyzed model(text);
  const Partitioning<Graph> partitioning = partition(model.model, model.check(profile, platform));
  check_steps_give_the_whole(model, partitioning);
  return outline(partitioning);
}

Graph random_graph(std::mt19937& random) {
  constexpr std::array ops{"Neg", "Abs", "Relu", "Add", "Sub", "Max", "Constant"};
  Graph graph;
  graph.add_input("v0", {DType::f32, {3}});
  const std::size_t count = 2 + random() % 24;
  for (std::size_t k = 1; k <= count; ++k) {
    const std::size_t op = random() % ops.size();
    const auto earlier = [&] { return format("v{}", k - 1 - random() % std::min<std::size_t>(k, 6)); };
    Graph::Node& node = graph.add_node(ops[op], {}, {format("v{}", k)});
    if (node.op == "Constant") node.attributes.push_back({"value", random_tensor(DType::f32, {3}, 2)});
    if (node.op != "Constant")
      node.inputs = op < 3 ? std::vector{earlier()} : std::vector{earlier(), earlier()};
    if (k == count || random() % 4 == 0) graph.add_output(node.outputs[0]);
  }
  return graph;
}

/// No partitioning has fewer parts than a path has stretches of supported nodes.
std::int64_t most_stretches(const Graph& graph, const AnyReport& report) {
  std::map<std::string, std::int64_t> changes;  // odd within a stretch
  std::int64_t most = 0;
  for (const NodeVerdict& verdict : report.nodes()) {
    const Graph::Node& node = graph.nodes[to_size(verdict.node->position)];
    if (node.op == "Constant") continue;
    std::int64_t& own = changes[node.outputs[0]];
    for (const std::string& input : node.inputs) own = std::max(own, changes[input]);
    if ((own % 2 == 1) != (verdict.verdict == Verdict::supported)) ++own;
    most = std::max(most, (own + 1) / 2);
  }
  return most;
}

void check_cover(const Analyzed& model, const Partitioning<Graph>& partitioning, const Report<Graph>& first,
                 const Report<Graph>* second) {
  std::vector<const Graph::Node*> owned;
  for (const Part<Graph>& step : partitioning.steps) {
    for (const Graph::Node* node : step.nodes) {
      if (!Span<const Graph::Node*>(step.repeated).contains(node)) owned.push_back(node);
      const auto takes = [&](const Report<Graph>* report) {
        return report != nullptr && report->of(node).verdict == Verdict::supported;
      };
      if (node->op != "Constant") CHECK(step.backend == (takes(&first) ? 0 : takes(second) ? 1 : host_backend));
    }
  }
  std::sort(owned.begin(), owned.end());
  CHECK(owned == graph_traits<Graph>::nodes(*model.graph));
}

TEST_CASE("on random graphs, parts are the fewest, cover the supported nodes, and run to the same result") {
  const Profile npu = profile_of("accept Neg, Add, Relu");
  const Profile connected = profile_of("parts connected\naccept Neg, Add, Relu");
  const Profile gpu = profile_of("parts connected\naccept Add, Sub, Abs");
  std::mt19937 random(6);
  for (int round = 0; round < 100; ++round) {
    CAPTURE(round);
    const Analyzed model(random_graph(random));
    const Report<Graph> first = model.check(round % 2 == 0 ? npu : connected);
    const Report<Graph> second = model.check(gpu);
    const Partitioning<Graph> alone = partition(model.model, first);
    const Partitioning<Graph> together = partition(model.model, {&first, &second});
    if (round % 2 == 0) CHECK(alone.part_count() == most_stretches(*model.graph, first));
    check_cover(model, alone, first, nullptr);
    check_cover(model, together, first, &second);
    check_steps_give_the_whole(model, alone);
    check_steps_give_the_whole(model, together);
  }
}

TEST_CASE("a part is cut only where it would form a cycle") {
  const Profile connected = profile_of("parts connected\naccept Relu, Abs, Add");
  CHECK(split(connected, "(x: f32[2]) { a = Relu(x)  return Add(a, Neg(a)) }") == "0(Relu) host(Neg) 0(Add)");
  CHECK(split(connected, "Add(Abs(f32[2]), Neg(Relu(f32[2])))") == "0(Relu) host(Neg) 0(Abs Add)");
  CHECK(split(connected, "(x: f32[2]) { return Relu(x), Abs(x) }") == "0(Relu Abs)");
}

TEST_CASE("a Constant goes with each step that reads it, and a subgraph's reads are inputs") {
  const Profile npu = profile_of("accept Add, Relu");
  CHECK(split(npu, "(x: f32[1]) { c = Constant<value=f32[1]{2}>()  return Sub(Add(x, c), c) }") ==
        "0(Constant Add) host(Constant* Sub)");
  CHECK(split(npu,
              "(c: bool[1], x: f32[1]) { a = Relu(x)  w = f32[1]{3}"
              "  return If<then_branch=() { return Mul(a, w) }, else_branch=() { return Neg(a) }>(c) }") ==
        "0(Relu) host(If)");
}

TEST_CASE("a conditional node joins a part only on request") {
  const Analyzed model("Relu(f32[seq])");
  const Report<Graph> report = model.check(profile_of("accept Relu: dim(in0, 0) <= 8"));
  CHECK(outline(partition(model.model, report)) == "host(Relu)");
  CHECK(outline(partition(model.model, report, {.takes_conditional = true})) == "0(Relu)");
}

TEST_CASE("openvino: the rules on whole parts") {
  const Profile openvino = must(builtin_profile("openvino"));
  CHECK(split(openvino, "Exp(f32[2])") == "host(Exp)");
  CHECK(split(openvino, "Exp(Relu(f32[2]))") == "0(Relu Exp)");
  CHECK(split(openvino, "Reshape(f32[4], Constant<value=i64[2]{2, 2}>())") == "0(Constant Reshape)");
  CHECK(split(openvino, "Reshape(f32[1], i64[1])", {}) == "host(Reshape)");
  CHECK(split(openvino, "Less(f32[2], f32[2])") == "0(Less)");
  CHECK(split(openvino, "Less(f32[2], f32[2])", {.device = "MYRIAD"}) == "host(Less)");
  CHECK(split(openvino, "Where(bool[2], f32[2], f32[2])", {.device = "MYRIAD"}) == "host(Where)");
  CHECK(split(openvino, "Where(bool[2], i32[2], i32[2])", {.device = "MYRIAD"}) == "0(Where)");
  CHECK(split(openvino, "MaxPool<kernel_shape=[1, 1]>(u8[1, 1, 2, 2])", {.device = "MYRIAD"}) ==
        "host(MaxPool)");
  CHECK(split(openvino, "MaxPool<kernel_shape=[1, 1]>(f32[1, 1, 2, 2])", {.device = "MYRIAD"}) == "0(MaxPool)");

  CHECK(split(openvino, "Softplus(Relu(Neg(f32[2])))") == "host(Neg Relu Softplus)");
  CHECK(split(openvino, "Softplus(Relu(Transpose(Neg(f32[2]))))") == "0(Neg Transpose Relu) host(Softplus)");
  CHECK(split(openvino, "Softplus(Relu(Neg(Transpose(f32[2]))))") == "host(Transpose Neg Relu Softplus)");
  const std::string_view difference = "Softplus(Relu(Neg(Sub(f32[2], f32[2]{1}))))";
  CHECK(split(openvino, difference, {"2020.4", "CPU"}) == "0(Sub Neg Relu) host(Softplus)");
  CHECK(split(openvino, difference, {"2021.1", "CPU"}) == "host(Sub Neg Relu Softplus)");
  CHECK(split(openvino, difference, {"2020.4", "MYRIAD"}) == "host(Sub Neg Relu Softplus)");
}

TEST_CASE("a declined part goes to the next back end") {
  const Analyzed model("Abs(Neg(Relu(f32[2])))");
  const Report<Graph> npu = model.check(profile_of("accept Relu\n[small] decline *: part_size < 2"));
  const Report<Graph> gpu = model.check(profile_of("accept Relu, Neg"));
  const Partitioning<Graph> partitioning = partition(model.model, {&npu, &gpu});
  CHECK(outline(partitioning) == "1(Relu Neg) host(Abs)");
  REQUIRE(partitioning.declined.size() == 1);
  CHECK(to_string(partitioning.declined[0].reason) == "small: part_size is 1, needs at least 2");
}

TEST_CASE("quantized units are judged on their integers, and stay whole") {
  const std::string_view model = R"((x: i8[2]) {
      s = f32[]{0.5}  z = i8[]{0}  real = DequantizeLinear(x, s, z)
      a = QuantizeLinear(Relu(real), s, z)
      b = QuantizeLinear(Neg(DequantizeLinear(a, s, z)), s, i8[]{3})
      return QuantizeLinear(Add(real, DequantizeLinear(b, s, i8[]{3})), s, z) })";
  const Profile npu = profile_of("units quantized\naccept Relu, Add: dtype(in0) == i8, quantized(out0)");
  CHECK(split(npu, model) ==
        "0(DequantizeLinear Relu QuantizeLinear) host(DequantizeLinear Neg QuantizeLinear) "
        "0(DequantizeLinear* DequantizeLinear Add QuantizeLinear)");
  CHECK(objections(profile_of("units quantized\naccept Add: all(zero_points(in1), it == 0)"), model) ==
        "zero_points(in1)[0] is 3, needs 0");
  CHECK(split(npu,
              "(x: i8[2]) { r = DequantizeLinear(x, f32[]{1})  return QuantizeLinear(Relu(r), f32[]{1}), r }")
            .find("0(DequantizeLinear* Relu QuantizeLinear)") != std::string::npos);
}

TEST_CASE("blockers are ranked by gain, not by count") {
  const Analyzed model("Abs(Floor(Abs(Floor(Relu(Neg(Relu(f32[2])))))))");
  const Report<Graph> report = model.check(profile_of("accept Relu\nreject Abs, Floor: rank(in0) == 1"));
  const std::vector<SupportBlocker> blockers = rank_blockers(report);
  REQUIRE(blockers.size() == 5);
  CHECK(blockers[0].reason->op == "Neg");
  CHECK(blockers[0].nodes_gained == 1);
  CHECK(blockers[0].parts_saved == 1);
  CHECK(blockers[1].nodes.size() == 2);
  CHECK(blockers[1].gain() == 0);
}

}  // namespace opkit::test::parts
