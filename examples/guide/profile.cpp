// States what a back end takes, checks a model against that, and partitions it. See docs/profiles.md.
#include <cstdio>
#include <string>

#include "opkit/analysis/analyze.hpp"
#include "opkit/graph/graph_adapter.hpp"
#include "opkit/ops/activation.hpp"
#include "opkit/ops/binary.hpp"
#include "opkit/ops/conv.hpp"
#include "opkit/support/partition.hpp"
#include "opkit/support/rules.hpp"

using namespace opkit;

void print(const std::string& line) { std::puts(line.c_str()); }

Profile npu_profile() {
  using namespace opkit::rules;
  using namespace opkit::dtypes;
  return profile(accept<ops::Relu, ops::Add>(dtype_in(f32, f16)),
                 accept<ops::Conv>(rank(0) == 4, constant(1)).since("2.0").on("NPU"),
                 require<ops::Conv>(attr(&ops::Conv::group) == 1).through("2.0"),
                 require<ops::Add>(dim(0, -1) <= 2048));
}

Status offload(const Graph& graph) {
  OPKIT_TRY_ASSIGN(const auto model, analyze<registry<ops::Conv, ops::Relu, ops::Add>>(graph));
  OPKIT_TRY_ASSIGN(const auto report, check(model, npu_profile(), {.sdk = "2.0", .device = "NPU"}));
  for (const NodeVerdict& node : report.nodes())
    print(format("{}: {} {}", report.handle(node)->op, node.verdict, node.reasons));

  for (const auto& step : partition(model, report, {.takes_conditional = true}).steps)
    print(format("{}: {} -> {}", step.backend == host_backend ? "CPU" : "NPU", step.inputs, step.outputs));
  return {};
}

int main() {
  Graph graph;
  graph.add_input("x", {DType::f32, {1, 4, 8, "width"}});
  graph.add_initializer("w", Tensor::of<float>({4, 1, 1, 1}, {1, 2, 3, 4}));
  graph.add_node("Relu", {"x"}, {"a"});
  graph.add_node("Conv", {"a", "w"}, {"b"}, {{"group", 4}});
  graph.add_node("Add", {"a", "b"}, {"y"});
  graph.add_output("y");
  const Status outcome = offload(graph);
  if (!outcome) print(std::string(outcome.message()));
  return outcome ? 0 : 1;
}
