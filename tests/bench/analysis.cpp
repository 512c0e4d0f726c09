// Times analysis, from a graph in memory to every inferred type.
//
//   bench_analysis MODEL...     prints the node count and the least time, in microseconds, of each
//   bench_analysis NODES        does so for a made-up graph of about that many nodes
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

#include "compiled/compiled.hpp"
#include "opkit/io/onnx_file.hpp"

namespace {

using namespace opkit;
using Clock = std::chrono::steady_clock;

/// Residual blocks that compute their own target shapes, as traced exports do.
Graph made_up_graph(long node_count) {
  Graph graph;
  graph.add_input("x0", {DType::f32, {"batch", "seq", 8}});
  graph.add_initializer("weights", Tensor::of<float>({8, 8}, std::vector<float>(64)));
  long block = 0;
  for (; std::ssize(graph.nodes) < node_count; ++block) {
    const auto named = [&](const char* stem) { return stem + std::to_string(block); };
    graph.add_node("MatMul", {named("x"), "weights"}, {named("product")});
    graph.add_node("Shape", {named("x")}, {named("shape")});
    graph.add_node("Reshape", {named("product"), named("shape")}, {named("reshaped")});
    graph.add_node("Add", {named("x"), named("reshaped")}, {format("x{}", block + 1)});
  }
  graph.add_output(format("x{}", block));
  return graph;
}

Status time_analysis(const char* argument) {
  const long node_count = std::atol(argument);
  OPKIT_TRY_ASSIGN(Graph read, node_count > 0 ? Result<Graph>(made_up_graph(node_count)) : read_onnx(argument));
  const auto graph = std::make_shared<const Graph>(std::move(read));

  Clock::duration least = Clock::duration::max();
  const Clock::time_point end = Clock::now() + std::chrono::milliseconds(100);
  for (int runs = 0; runs < 3 || Clock::now() < end; ++runs) {
    const Clock::time_point start = Clock::now();
    OPKIT_TRY(compiled::analyze(graph).status());
    least = std::min(least, Clock::now() - start);
  }
  std::printf("%zu %.1f\n", graph->nodes.size(), std::chrono::duration<double, std::micro>(least).count());
  return {};
}

}  // namespace

int main(int argc, char** argv) {
  for (int k = 1; k < argc; ++k) {
    if (const Status outcome = time_analysis(argv[k]); !outcome) {
      std::fputs(format("{}: {}\n", argv[k], outcome.message()).c_str(), stderr);
      return 1;
    }
  }
}
